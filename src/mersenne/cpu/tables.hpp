// The CPU's plan and tables. They depend on the number of SIMD lanes, but on no instruction set.
//
// The column pass gives each lane a column, and the row pass gives each lane a row, so both use scalar
// roots and no shuffles. Memory is laid out for the rows; the column pass transposes a tile at a time.
// A row group is `lanes` rows with their conjugated mirrors: for each column, a vector of each.
#pragma once

#include <vector>

#include "mersenne/layout.hpp"

namespace certa::mersenne {

/// A transform by decimation in frequency, in place.
struct StagePlan {
  struct Stage {
    int radix;
    int span;
    /// By butterfly, then by output from 1.
    std::vector<Complex<double>> roots;
  };
  std::vector<Stage> stages;
  /// The frequency that ends up at each position.
  std::vector<int> frequency;

  explicit StagePlan(const std::vector<int>& radices);
};

/// The row pass ends with this radix, on a row and its mirror at once.
inline constexpr int leaf_radix = 4;

struct CpuTables {
  CpuTables(const Layout& layout, int lane_count);

  /// Doubles in a vector of complex numbers, in a row group with its padding, and in a register.
  int vector_size() const { return 2 * lanes; }
  std::int64_t group_size() const { return std::int64_t{2} * (width + 3) * vector_size(); }
  std::int64_t register_size() const { return row_groups * group_size(); }

  int lanes;
  int width;
  int height;
  int row_groups;
  int column_groups;
  WordSizes sizes;
  StagePlan columns;
  StagePlan rows;
  /// For each row of each group: its position in a transformed column, then its mirror's.
  std::vector<int> positions;

  // Vectors of roots, over the rows of a group. The first two multiply to join columns and rows.
  std::vector<double> roots_by_column_group;
  std::vector<double> roots_by_lane;
  std::vector<double> squaring_roots;
  /// For each last-stage butterfly of a row.
  std::vector<Complex<double>> leaf_roots;

  /// For each column group, the five fields of Place as vectors.
  std::vector<double> column_bases;
  /// For both words of each row: after a product, and for a residue at rest.
  std::vector<Place<double, int>> steps;
  std::vector<Place<double, int>> reading_steps;
};

}  // namespace certa::mersenne
