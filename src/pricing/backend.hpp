// The interface through which price.cpp prices a batch of options (batch.hpp) on the CPU (cpu/) or on a GPU (cuda/).
#pragma once

#include "pricing/batch.hpp"
#include "runtime/queue.hpp"

namespace certa::pricing {

struct Backend {
  /// Fills in the outputs of every row. `location` says where all of the batch's columns are, inputs and outputs alike.
  BatchSummary (*solve)(const runtime::Queue& queue, const Batch& batch, runtime::Inputs location);
  /// The name of the check, for the report.
  std::string_view check_name;
};

extern const Backend cpu_backend;
extern const Backend cuda_backend;

}  // namespace certa::pricing
