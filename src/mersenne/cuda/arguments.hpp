// What the host passes to the Mersenne kernels.
//
// A residue's words are packed in pairs as complex numbers, which form the matrix of a four-step FFT. A register is the
// array in device memory that holds one residue, weighted and transformed down the columns (arithmetic/passes.hpp).
// shapes.hpp explains a block's outer stage and its parts.
//
// A register holds each row k of the matrix together with its mirror, the conjugate of row -k
// (arithmetic/spectrum.hpp), for k from 0 to half the height. The two are the "sides" of a pair of rows. They alternate
// in runs of as many columns as a block of the column pass takes. So a block of the row pass reads one contiguous
// stretch, and a block of the column pass reads two neighbouring runs from each pair of rows.
#pragma once

#include "mersenne/arithmetic/carry.hpp"
#include "mersenne/cuda/shapes.hpp"

namespace certa::mersenne {

using ComplexDouble = Complex<double>;

struct ColumnArguments {
  /// The register.
  ComplexDouble* data;
  /// The residue's words as integers, in order, through which the host loads and reads a register.
  std::int32_t* digits;
  /// Each block's carries out of its last column, one for each row. The lowest bit of each is the `parity` of its pass.
  std::uint64_t* carries;
  /// From `block_roots`.
  const ComplexDouble* roots;
  /// The factors of a thread's first word combine those of its column's origin and of the step to its first row
  /// (arithmetic/carry.hpp).
  const WordFactors<double, int>* row_steps;
  const WordFactors<double, int>* column_origins;
  PassRecord* record;
  /// The number of columns in the matrix.
  int width;
  /// Each block prefetches the data of the block this far ahead, unless it is 0.
  int prefetch_distance;
  /// It alternates from pass to pass, so that a block can tell a new carry from an old one.
  unsigned parity;
  ColumnJob job;
  WordSizes sizes;
  /// The steps from a thread's first word to each of its words: two for each point of the largest outer radix, 16.
  WordFactors<double, int> steps[32];
};

struct RowArguments {
  /// `prepare_factor` stops after the forward FFT, and writes `factor`, which `multiply` then reads.
  enum Kind { square, prepare_factor, multiply };
  const ComplexDouble* from;
  ComplexDouble* to;
  /// The second operand's whole spectrum, in the order that the threads hold it.
  ComplexDouble* factor;
  /// From `block_roots`.
  const ComplexDouble* roots;
  /// The twiddle factors between the columns' FFTs and the rows'. Each block has one for each butterfly of the outer
  /// stage and one for each point of a butterfly, whose products give them all, and then one for the pointwise product.
  const ComplexDouble* four_step_roots;
  Kind kind;
  /// The length of the runs in which row and mirror alternate.
  int run_length;
  int prefetch_distance;
};

/// The length of one block's entries in `RowArguments::four_step_roots`. Of the last two, the first is for the
/// pointwise product and the second is padding.
CERTA_INLINE constexpr int four_step_roots_per_row(const BlockShape& shape) {
  return shape.part_length() + shape.outer_radix + 2;
}

inline constexpr int middle_threads = 256;

/// The middle stage is one stage of the rows' FFT in a kernel of its own. It cuts a row that is too long for a block
/// into `GpuPlan::middle` short rows, and its inverse joins them again.
struct MiddleArguments {
  const ComplexDouble* from;
  ComplexDouble* to;
  /// For each row of the matrix, a twiddle factor for each of the short rows into which it is cut.
  const ComplexDouble* roots;
  /// The values in a short row and its mirror, which is the distance between the points of a butterfly.
  int stride;
  bool inverse;
};

}  // namespace certa::mersenne
