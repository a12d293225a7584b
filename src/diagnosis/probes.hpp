// The small computations with known answers by which `doctor` tests each capability.
#pragma once

#include <span>
#include <string_view>

#include "certa/context.hpp"

namespace certa::diagnosis {

/// Computes a known answer through a capability's public interface, and throws if it is wrong.
struct Probe {
  std::string_view capability;
  void (*run)(Context&);
  bool needs_gpu = false;
};

std::span<const Probe> probes();

}  // namespace certa::diagnosis
