// Imports the checkpoints c<p> and t<p> of the Lucas-Lehmer program CUDALucas, versions 2.03 and 2.06.
#pragma once

#include "mersenne/run/background.hpp"
#include "mersenne/run/state.hpp"

namespace certa::mersenne {

/// The two files' paths, with the newer first.
std::array<std::filesystem::path, 2> cudalucas_checkpoints(const std::filesystem::path& directory,
                                                           std::int64_t exponent);

/// Returns the newest one that passes every check, if it is past the iteration `beyond`. It warns of each that fails,
/// and throws if all do and `beyond` is 0.
std::optional<State> import_cudalucas(const std::filesystem::path& directory, std::int64_t exponent,
                                      std::int64_t beyond, const std::function<void(const std::string&)>& notice,
                                      const CancellationPoint& throw_if_cancelled);

}  // namespace certa::mersenne
