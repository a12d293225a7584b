#pragma once

#include "certa/context.hpp"
#include "runtime/queue.hpp"

namespace certa::testing {

/// The kind of queue that a Mersenne back end runs on. It must outlive that back end.
inline runtime::Queue mersenne_queue(const Context& context) {
  return {context.executor(), context.device(), "mersenne", runtime::Cancellation::ignored};
}

}  // namespace certa::testing
