// libFuzzer's entry points. CERTA_FUZZ names the reader; without it, they are listed.
#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.hpp"

namespace {

certa::fuzz::Target chosen;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.

/// Writes the seeds in the folder corpus.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* const name = std::getenv("CERTA_FUZZ");
  for (const certa::fuzz::Target& target : certa::fuzz::all_targets(std::getenv("CERTA_EXAMPLES"))) {
    if (name == nullptr) {
      fmt::print("{}\n", target.name);
    } else if (target.name == name) {
      chosen = target;
    }
  }
  if (chosen.name.empty()) {
    std::exit(name == nullptr ? 0 : 2);
  }
  for (std::size_t i = 0; i < chosen.seeds.size(); ++i) {
    certa::fuzz::put(fmt::format("corpus/seed-{}", i), chosen.seeds[i]);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::filesystem::path folder = std::filesystem::temp_directory_path() / "case";
  certa::fuzz::refusal_of(chosen, {reinterpret_cast<const char*>(data), size}, folder);
  return 0;
}

// NOLINTEND(readability-identifier-naming)
