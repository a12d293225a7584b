#pragma once

namespace certa::math {

/// A cooperative group of one thread. The CPU runs with it the code that several threads share on a GPU.
struct OneThread {
  static constexpr int size = 1;
  static int rank() { return 0; }
  static void wait() {}
};

}  // namespace certa::math
