// Cancellation for the reading of tables and the writing of reports.
#pragma once

#include "certa/context.hpp"

namespace certa::xva {

/// Lets a long loop over rows be cancelled. Reading and writing also work without a context, and then never stop.
class CancellationPoll {
 public:
  static constexpr int rows_between_polls = 1024;

  CancellationPoll() = default;
  explicit CancellationPoll(Context& context) : context_(&context) {}

  /// Call it once for each row. It may throw `cancelled`.
  void count_row() {
    if (++rows_since_poll_ == rows_between_polls) {
      throw_if_cancelled();
    }
  }
  void throw_if_cancelled();

 private:
  Context* context_ = nullptr;
  int rows_since_poll_ = 0;
};

}  // namespace certa::xva
