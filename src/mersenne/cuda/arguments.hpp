// What the host passes to the Mersenne kernels.
//
// Memory holds row k beside the conjugate of its mirror, row -k, for k from 0 to half the height. The
// two alternate in runs of as many columns as a block of the column pass takes. So a block of the row
// pass reads one stretch, and one of the column pass reads pieces of twice its own breadth.
#pragma once

#include "cuda/kernel.hpp"
#include "mersenne/carry.hpp"
#include "mersenne/cuda/shapes.hpp"

namespace certa::mersenne {

using Value = Complex<double>;

struct ColumnArguments {
  Value* data;
  std::int32_t* digits;
  /// A column of carries for each block, each tagged in its lowest bit with the pass's parity.
  std::uint64_t* carries;
  const Value* roots;
  /// The places of the first pair of each of the first rows, and of each pair of the first row.
  const Place<double, int>* row_steps;
  const Place<double, int>* column_bases;
  PassRecord* record;
  int width;
  /// Prefetch for the block this far ahead, unless it is 0.
  int ahead;

  unsigned parity;
  ColumnJob job;
  WordSizes sizes;
  /// From a thread's first word to each of its others.
  Place<double, int> steps[32];
};

struct RowArguments {
  enum Kind { square, prepare_factor, multiply };
  const Value* from;
  Value* to;
  /// The factor's whole spectrum, in the order that the threads hold it.
  Value* factor;
  const Value* roots;
  /// For each row pair, the roots that join it to the columns: one for each thread of the outer stage,
  /// one for each of a thread's values, and one for the square.
  const Value* joining_roots;
  Kind kind;
  /// The length of the runs in which row and mirror alternate.
  int run;
  int ahead;
};

CERTA_INLINE constexpr int joining_roots_per_row(const BlockShape& shape) { return shape.part() + shape.outer + 2; }

struct MiddleArguments {
  const Value* from;
  Value* to;
  /// For each row of the matrix, a root for each of its pieces.
  const Value* roots;
  int piece;
  bool inverse;
};

}  // namespace certa::mersenne
