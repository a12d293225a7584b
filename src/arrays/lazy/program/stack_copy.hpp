// Copies arrays of one size into the members of a batch, or back.
#pragma once

#include "runtime/check_result.hpp"

namespace certa::arrays::lazy {

/// An item is one 32-bit word of the batch.
struct StackCopy {
  std::uint32_t* const* arrays;
  std::uint32_t* batch;
  std::int64_t words_in_each;
  bool is_to_batch;
  /// If this is set, the words are only compared.
  runtime::CheckResult* comparison;

  CERTA_INLINE void operator()(std::int64_t item) const {
    std::uint32_t& in_array = arrays[item / words_in_each][item % words_in_each];
    if (comparison != nullptr) {
      if (in_array != batch[item]) {
        comparison->merge_atomically(runtime::CheckResult::exact(false));
      }
    } else if (is_to_batch) {
      batch[item] = in_array;
    } else {
      in_array = batch[item];
    }
  }
};

}  // namespace certa::arrays::lazy
