// Which kernels serve a transform length on a GPU. The transform is a four-step FFT of a matrix
// (arithmetic/passes.hpp), and shapes.hpp lists the kernels' shapes by family, member and index.
#pragma once

#include "mersenne/arithmetic/passes.hpp"
#include "mersenne/cuda/shapes.hpp"
#include "runtime/queue.hpp"

namespace certa::mersenne {

/// A choice of kernels, which sets the matrix's height and width and so the transform's length.
struct GpuPlan {
  int column_family;
  int column_member;
  /// The radix of the middle stage, which cuts a row that is too long for a block into shorter ones and costs two more
  /// passes. It is 1 if there is no such stage.
  int middle;
  int row_index;

  BlockShape columns() const { return column_shape(column_family, column_member); }
  BlockShape rows() const { return row_shape(row_index); }
  /// Rows 0 to height / 2 are stored, each with its mirror.
  int row_pairs() const { return columns().length() / 2 + 1; }
  int width() const { return middle * rows().length(); }
  /// The transform's length in words, two of which make an element of the matrix.
  std::int64_t length() const { return std::int64_t{2} * columns().length() * width(); }
};

/// Every plan whose blocks fit in `shared_memory` bytes. They are sorted by length, and within a length the fastest is
/// first.
std::vector<GpuPlan> gpu_plans(std::int64_t shared_memory);
/// The first of those for each length.
std::vector<GpuPlan> best_gpu_plans(std::int64_t shared_memory);

std::unique_ptr<Passes> make_gpu_passes(const runtime::Queue& queue, const Layout& layout, int registers,
                                        const GpuPlan& plan);

}  // namespace certa::mersenne
