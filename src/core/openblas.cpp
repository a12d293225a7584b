#include "core/openblas.hpp"

#include <fmt/core.h>

#include "certa/error.hpp"
#include "core/shared_library.hpp"

namespace certa::core {

const platform::Library& openblas() {
  static const auto* const library = new platform::Library(
      load_library({"OpenBLAS", "libopenblas.so.0", "Install it: apt-get install libopenblas0-pthread.",
                    platform::folders_in("CERTA_LIBRARY_PATH")}));
  return *library;
}

void* require_symbol(const platform::Library& library, const std::string& name) {
  void* symbol = library.symbol(name.c_str());
  if (symbol == nullptr) {
    throw Error(ErrorCode::library_wrong_version, fmt::format("{} lacks the function {}", library.path.string(), name),
                "Remove that file, and install a current release of the library.");
  }
  return symbol;
}

}  // namespace certa::core
