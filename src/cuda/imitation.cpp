// See imitation.hpp.
#include "cuda/imitation.hpp"

#include <fmt/core.h>

#include <fstream>
#include <sstream>
#include <vector>

#include "certa/detail/architecture.hpp"
#include "certa/error.hpp"
#include "platform/fork.hpp"
#include "platform/system.hpp"

namespace certa::cuda {
namespace {

struct Imitation {
  /// It is 0 if certa is not imitating.
  int capability = 0;
  std::vector<std::string> modules;
};

Imitation read_imitation() {
  const std::string setting = platform::environment("CERTA_IMITATE").value_or("");
  if (setting.empty()) {
    return {};
  }
  Imitation imitation;
  std::istringstream(setting) >> imitation.capability;
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(setting.substr(setting.find(':') + 1), unreadable)) {
    if (entry.path().string().ends_with(fmt::format(".compute_{}.ptx", imitation.capability))) {
      imitation.modules.push_back((std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str());
    }
  }
  if (imitation.modules.empty()) {
    throw Error(ErrorCode::invalid_argument, fmt::format("CERTA_IMITATE is '{}', which leads to no PTX", setting),
                "Unset it, or set it to CAPABILITY:FOLDER with the kernels folder of a build for that and other "
                "architectures.");
  }
  return imitation;
}

const Imitation& imitation() {
  return platform::made_once([] { return read_imitation(); });
}

}  // namespace

bool is_imitating() { return imitation().capability != 0; }

std::optional<int> imitated_attribute(Attribute which) {
  if (!is_imitating()) {
    return std::nullopt;
  }
  const int capability = imitation().capability;
  switch (which) {
    case Attribute::capability_major: return capability / 10;
    case Attribute::capability_minor: return capability % 10;
    case Attribute::shared_memory_opt_in: return detail::features_of(capability).shared_bytes_per_block;
    // Such cards often drive a display, and the oldest lack the driver's memory pools.
    case Attribute::watchdog: return 1;
    case Attribute::memory_pools: return capability >= 60 ? 1 : 0;
    default: return std::nullopt;
  }
}

std::string imitated_ptx(const char* symbol) {
  const std::string definition = fmt::format(".entry {}(", symbol);
  for (const std::string& module : imitation().modules) {
    if (module.find(definition) != std::string::npos) {
      return module;
    }
  }
  return "";
}

}  // namespace certa::cuda
