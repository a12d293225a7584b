// A device's transforms, and the arithmetic that they give.
#pragma once

#include <functional>

#include "mersenne/arithmetic.hpp"

namespace certa::mersenne {

struct Backend {
  std::vector<std::int64_t> lengths;
  std::function<std::unique_ptr<Passes>(const Layout&, int registers)> make_passes;
  bool is_polite = false;

  /// As `choose_lengths`, or a single 0 where exact integers serve.
  std::vector<std::int64_t> lengths_for(std::int64_t exponent, std::int64_t wanted) const;
  std::unique_ptr<Arithmetic> make_arithmetic(std::int64_t exponent, std::int64_t length, int registers,
                                              bool checksum) const;
};

Backend backend_for(runtime::Executor& executor, Device device, std::int64_t shared_memory_limit,
                    bool is_polite = false);

}  // namespace certa::mersenne
