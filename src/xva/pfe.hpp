// PFE at its three levels: of each netting set, of each counterparty, and of the whole book.
//
// Above the netting set, exposure is the sum on each path of the sets' positive exposures, and PFE is a quantile of
// that sum.
#pragma once

#include "xva/pfe_tasks.hpp"
#include "xva/runner.hpp"

namespace certa::xva {

/// Holds the sums on a device while the chunks of a run are valued.
class PfeSums {
 public:
  /// It has room for the counterparties of one block at a time.
  PfeSums(const Runner& runner, int dates, std::int64_t points, double quantile, int rows_per_block);

  /// Of exposures and deflators, which are by date, row and path.
  static std::int64_t stride_for(std::int64_t points) { return (points + max_tile_points) * scrambles; }
  /// What one counterparty with several sets takes.
  static std::int64_t bytes_per_row(int dates, std::int64_t points) {
    return dates * stride_for(points) * static_cast<std::int64_t>(sizeof(ExactSum) + sizeof(float));
  }

  std::int64_t stride() const { return stride_for(points_); }
  /// For each chunk to fill.
  float* deflators() const { return deflators_; }

  /// Takes a chunk's exposures, and writes its sets' PFE by set and date.
  void add_chunk(const Sheet& dates, int sets, const float* exposures, Figure* figures);
  /// After the chunks of a block, writes the PFE of its first `rows` counterparties, by row and date.
  void finish_block(int rows, Figure* figures);
  /// After the last chunk: the whole book's exposure and the deflator, by date and path.
  void fetch_total(std::vector<std::uint64_t>& exposures, std::vector<float>& deflators) const;

 private:
  void select(const float* exposures, int rows, std::int64_t padded_rows, Figure* figures) const;

  const Runner& runner_;
  Arena arena_;
  int dates_;
  std::int64_t points_;
  double quantile_;
  int rows_per_block_;
  float* deflators_;
  double* deflator_sums_;
  ExactSum* total_;
  ExactSum* counterparties_;
};

/// The whole book's PFE at each date, from the `path_exposures` and `path_deflators` of `results`. It runs on the host,
/// so that merged parts give the same bits as the whole.
std::vector<Figure> total_pfe(const CvaResults& results);

}  // namespace certa::xva
