// Lets the tests run an older card's code on a newer card. With CERTA_IMITATE=75:FOLDER, certa takes every GPU to have
// compute capability 7.5. It loads its kernels from the PTX for 7.5 that a build left in FOLDER, which is that build's
// kernels/, and compiles others for 7.5 too. It refuses a launch that needs more shared memory than such a card has.
//
// NVIDIA's libraries still run the real card's code, and warps are still scheduled as the real card does it.
#pragma once

#include <optional>
#include <string>

#include "cuda/driver.hpp"

namespace certa::cuda {

bool is_imitating();

/// The imitated card's value. It is empty if certa is not imitating, or if the real card's value stands.
std::optional<int> imitated_attribute(Attribute which);

/// The PTX that defines the kernel. It is empty if none does, as for one that was compiled at run time.
std::string imitated_ptx(const char* symbol);

}  // namespace certa::cuda
