// PFE at its three levels: of each netting set, of each counterparty, and of the whole book.
//
// Above the netting set, exposure is the sum on each path of the sets' positive exposures, and PFE is a quantile of
// that sum.
//
// A counterparty that has several sets gets a row of such sums, by date and path. To bound the memory, the rows are
// taken one block at a time. A deflator is a path's discount factor, which is its weight in the quantile.
#pragma once

#include "xva/backend.hpp"

namespace certa::xva {

/// Holds the sums on a device while the chunks of a run are valued.
class PfeSums {
 public:
  /// It has room for the counterparties of one block at a time.
  PfeSums(const Backend& backend, int dates, std::int64_t points, double quantile, int rows_per_block);

  /// The distance between rows of exposures or of deflators, which are by date, row and path.
  static std::int64_t stride_for(std::int64_t points) { return (points + stratum_points) * scrambles; }
  /// The bytes for one counterparty that has several sets.
  static std::int64_t bytes_per_row(int dates, std::int64_t points) {
    return dates * stride_for(points) * static_cast<std::int64_t>(sizeof(ExactSum) + sizeof(float));
  }

  std::int64_t stride() const { return stride_for(points_); }
  /// Each chunk writes its paths' deflators here.
  float* deflators() const { return deflators_; }

  /// Takes a chunk's exposures, and writes its sets' PFE by set and date.
  void add_chunk(const BasisExpansion& expansion, int set_count, const float* exposures, Figure* figures);
  /// After the chunks of a block, writes the PFE of its first `rows` counterparties, by row and date.
  void finish_block(int rows, Figure* figures);
  /// After the last chunk: the whole book's exposure and the deflator, by date and path.
  void fetch_total(std::vector<std::uint64_t>& exposures, std::vector<float>& deflators) const;

 private:
  void select(const float* exposures, int rows, std::int64_t padded_rows, Figure* figures) const;

  const Backend& backend_;
  runtime::Arena arena_;
  int dates_;
  std::int64_t points_;
  double quantile_;
  int rows_per_block_;
  float* deflators_;
  double* deflator_sums_;
  ExactSum* total_;
  ExactSum* counterparties_;
};

}  // namespace certa::xva
