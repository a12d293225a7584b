#pragma once

#include <string>

#include "base/stopwatch.hpp"

namespace certa::cli {

/// As "4:05", "3:04:05" or "2d 03:04:05".
std::string duration_text(double seconds);

/// A bar with an ETA on standard error. It appears only on a terminal, and only for slow work.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(double fraction);
  /// Call it before printing anything else.
  void clear();

 private:
  base::Stopwatch watch_;
  double first_fraction_ = -1;
  double last_fraction_ = 0;
  double next_draw_ = 0.5;
  bool drawn_ = false;
};

}  // namespace certa::cli
