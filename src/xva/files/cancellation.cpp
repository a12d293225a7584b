// Asks a context whether its call was cancelled. See cancellation.hpp.
#include "xva/files/cancellation.hpp"

#include "runtime/executor.hpp"

namespace certa::xva {

void CancellationPoll::throw_if_cancelled() {
  rows_since_poll_ = 0;
  if (context_ != nullptr) {
    context_->executor().throw_if_cancelled("cva");
  }
}

}  // namespace certa::xva
