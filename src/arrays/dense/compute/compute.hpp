// Computes a Problem in tiles, and checks each tile.
#pragma once

#include "arrays/dense/backend.hpp"
#include "arrays/dense/compute/tile.hpp"

namespace certa::arrays::dense {

/// What tests may replace.
struct ComputeOptions {
  Library library = call_vendor;
  /// In place of the backend's limit on the operations in one tile.
  std::optional<double> max_tile_operations{};
};

Report compute(runtime::Executor& executor, std::string_view operation, const Problem& problem,
               const ComputeOptions& options = {});

}  // namespace certa::arrays::dense
