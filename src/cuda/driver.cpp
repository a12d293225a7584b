// Loads the driver's library once in a process, and refuses its use in a child that was forked after that.
#include "cuda/driver.hpp"

#include <fmt/core.h>

#include "certa/error.hpp"
#include "cuda/failures.hpp"
#include "platform/advice.hpp"
#include "platform/fork.hpp"
#include "platform/library_search.hpp"

namespace certa::cuda {
namespace {

struct LoadedDriver {
  bool was_loaded_by_another_library;
  platform::Library library;
  std::uint64_t fork_generation;
};

platform::Library load_driver() {
  try {
    return platform::load_library(
        {"the NVIDIA driver", platform::library_names.driver, install_driver_advice(), platform::driver_folders()});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::library_wrong_bitness) {
      throw;
    }
    throw Error(ErrorCode::no_driver, error.message(),
                fmt::format("{} {} Without an NVIDIA GPU, use --device cpu.", install_driver_advice(),
                            platform::advice.driver_missing));
  }
}

/// It is never destroyed, as arrays in static storage may still be freed at exit.
const LoadedDriver& loaded_driver() {
  return platform::made_once([] {
    return LoadedDriver{.was_loaded_by_another_library = platform::is_library_loaded(platform::library_names.driver),
                        .library = load_driver(),
                        .fork_generation = platform::fork_generation()};
  });
}

}  // namespace

const platform::Library& driver_library() {
  const LoadedDriver& driver = loaded_driver();
  if (platform::fork_generation() != driver.fork_generation) {
    throw forked_process_error();
  }
  return driver.library;
}

bool inherited_the_driver() { return loaded_driver().was_loaded_by_another_library && platform::is_forked_child(); }

void* find_entry(const char* name) { return driver_library().symbol(name); }

int driver_version() {
  int version = 0;
  return api::driver_version.status(&version) == 0 ? version : 0;
}

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

}  // namespace certa::cuda
