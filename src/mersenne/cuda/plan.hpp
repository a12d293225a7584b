// Which kernels serve a transform length on a GPU.
#pragma once

#include "mersenne/cuda/shapes.hpp"
#include "mersenne/passes.hpp"

namespace certa::mersenne {

struct GpuPlan {
  int column_family;
  int column_member;
  /// 1 for two passes an iteration; otherwise the radix of two more.
  int middle;
  int row_index;

  BlockShape columns() const { return column_shape(column_family, column_member); }
  BlockShape rows() const { return row_shape(row_index); }
  int row_pairs() const { return columns().length() / 2 + 1; }
  int width() const { return middle * rows().length(); }
  /// In words.
  std::int64_t length() const { return std::int64_t{2} * columns().length() * width(); }
};

/// Every plan whose blocks fit in `shared_memory` bytes: by rising length, and the fastest first.
std::vector<GpuPlan> gpu_plans(std::int64_t shared_memory);
/// The first of those for each length.
std::vector<GpuPlan> best_gpu_plans(std::int64_t shared_memory);

std::unique_ptr<Passes> make_gpu_passes(runtime::Executor& executor, const Layout& layout, int registers,
                                        const GpuPlan& plan);

}  // namespace certa::mersenne
