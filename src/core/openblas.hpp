#pragma once

#include "platform/library.hpp"

namespace certa::core {

/// Loaded on first use. Calls go through its own handle, so that libcerta_blas never calls itself.
const platform::Library& openblas();

/// An entry point of a vendor's library. Throws library_wrong_version if it has none of that name.
void* require_symbol(const platform::Library& library, const std::string& name);

/// Calls it with exactly these argument types.
template <class Result, class... Arguments>
Result call_symbol(void* symbol, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(symbol)(arguments...);
}

}  // namespace certa::core
