// The CPU's plan and tables. They depend on the number of SIMD lanes, but on no instruction set.
//
// A residue's words (arithmetic/layout.hpp) are packed in pairs as complex numbers, and those form a row-major matrix
// for a four-step FFT: transforms of the columns, twiddle factors, and transforms of the rows. A register is the memory
// that holds one residue between passes (arithmetic/passes.hpp).
//
// The column pass gives each lane a column, and the row pass gives each lane a row, so the butterflies of both use
// scalar twiddle factors and no shuffles. A column group is `lanes` neighbouring columns. A row group is `lanes`
// neighbouring rows k with their mirrors, the conjugates of the rows -k (arithmetic/spectrum.hpp). A register is a
// sequence of row groups, each of which holds, for each column, a vector of the rows and a vector of the mirrors. The
// column pass transposes that a tile at a time.
#pragma once

#include <algorithm>
#include <vector>

#include "mersenne/arithmetic/layout.hpp"

namespace certa::mersenne {

/// The transform lengths in words, in rising order: 8 to 15 times each power of two from 64 on.
std::vector<std::int64_t> cpu_lengths();

/// The stages of an in-place FFT by decimation in frequency.
struct StagePlan {
  struct Stage {
    int radix;
    /// The length of the sub-transforms that this stage begins.
    int span;
    /// The twiddle factors of each butterfly in turn, for all its outputs but the first.
    std::vector<Complex<double>> roots;
  };
  std::vector<Stage> stages;
  /// The frequency that ends up at each position.
  std::vector<int> frequency;

  explicit StagePlan(const std::vector<int>& radices);
};

/// The row pass ends with this radix, on a row and its mirror at once.
inline constexpr int leaf_radix = 4;

/// The number of members of WordFactors (arithmetic/carry.hpp).
inline constexpr int word_factor_fields = 5;

struct CpuTables {
  CpuTables(const Layout& layout, int lane_count);

  /// The doubles in a vector of complex numbers, in a row group and in a register. Row groups are padded, so that the
  /// tiles of one column group do not all fall into one set of the cache.
  int vector_size() const { return 2 * lanes; }
  std::int64_t group_size() const { return std::int64_t{2} * (width + 3) * vector_size(); }
  std::int64_t register_size() const { return row_groups * group_size(); }

  int lanes;
  /// The matrix's size in pairs of words.
  int width;
  int height;
  int row_groups;
  int column_groups;
  WordSizes sizes;
  /// The FFT of one column has the length `height`, and that of one row has the length `width`.
  StagePlan columns;
  StagePlan rows;
  /// For each row group, where its rows lie in a transformed column, and then where their mirrors do.
  std::vector<int> positions;

  // These three hold vectors over the rows of a group, with w = exp(-2 pi i / (width height)). The four-step twiddle
  // factor w^(row column) is the product of the first two: that of a group's first column, and that of the column's
  // lane.
  std::vector<double> roots_by_column_group;
  std::vector<double> roots_by_lane;
  /// w^row / 4. Times one of `leaf_roots`, it is the `root` of arithmetic/spectrum.hpp.
  std::vector<double> squaring_roots;
  /// One for each butterfly of a row's last stage.
  std::vector<Complex<double>> leaf_roots;

  /// For each column group, the fields of the WordFactors of its first row, as vectors.
  std::vector<double> column_origins;
  /// The steps from there to both words of each row. A `read` job has its own, as its words have been through fewer
  /// FFTs.
  std::vector<WordFactors<double, int>> steps;
  std::vector<WordFactors<double, int>> reading_steps;

 private:
  void tabulate_positions();
  void tabulate_roots();
  void tabulate_word_factors(const Layout& layout);
  /// Lanes past the middle row repeat it, so they compute and store the same values.
  std::int64_t row_of(int group, int lane) const { return std::min(group * lanes + lane, height / 2); }
};

}  // namespace certa::mersenne
