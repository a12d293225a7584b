// The interface through which price.cpp prices a batch of options (batch.hpp) on the CPU (cpu/) or on a GPU (cuda/).
#pragma once

#include "pricing/batch.hpp"
#include "runtime/seal.hpp"

namespace certa::pricing {

struct Backend {
  /// Fills in the outputs of every row. `location` says where all of the batch's columns are, inputs and outputs alike.
  BatchSummary (*solve)(const runtime::Queue& queue, const Batch& batch, runtime::Inputs location);
  /// The name of the check, for the report.
  std::string_view check_name;
};

/// Takes the results in memory away from the balance to which their rows were added.
inline void verify_results(const runtime::Queue& queue, const Batch& batch) {
  runtime::ChecksumPass pass(queue);
  batch.for_each_result(
      [&](const void* data, std::int64_t item_bytes) { pass.subtract_from_balance(data, batch.rows * item_bytes); });
  pass.run();
}

extern const Backend cpu_backend;
extern const Backend cuda_backend;

}  // namespace certa::pricing
