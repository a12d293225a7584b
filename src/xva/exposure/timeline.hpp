// The host's description of one basis expansion: its time buckets, its Hermite terms and its sparse columns.
// basis_expansion.hpp defines those.
#pragma once

#include "xva/exposure/collapse_tasks.hpp"
#include "xva/simulation/exposure_grid.hpp"

namespace certa::xva {

/// A chunk of netting sets has one timeline for its valuations. With collateral it has another for the margin calls
/// before them.
struct Timeline {
  /// No set has a flow after `maturity`. That bounds how many terms of the bonds' series are needed.
  Timeline(const RunInputs& inputs, const ExposureGrid& exposure_grid, const MarketView& market,
           std::vector<TimeBucket> time_buckets, double maturity);

  /// The results of these two point to the host's memory, and have no storage for weights, columns or snapshots.
  BasisExpansion expansion() const;
  SimulatedPaths paths(const States& states) const;
  /// The table that `SimulatedPaths::covariances` describes.
  const std::vector<double>& covariances() const { return grid.has_spans() ? grid.day_covariances : date_covariances; }

  /// Up to `count` buckets from `first` on.
  BucketRange range(int first, int count) const;
  /// The most columns of any range, if the buckets are taken `count` at a time.
  std::int64_t max_columns(int count) const;

  const ExposureGrid& grid;
  std::vector<TimeBucket> buckets;
  std::vector<double> date_covariances;
  /// By bucket and currency, at the bucket's last time. The deviations are those of the rates.
  std::vector<StateMoments> moments;
  std::vector<double> deviations;
  /// Where each currency's Hermite columns begin, and then their total.
  std::vector<int> offsets;

  /// The cash flows that have a column at some bucket, in order.
  std::vector<CashFlowKey> keys;
  /// Chunk fills in `keys` and the lists below. The sparse columns are in order of bucket and then of key, and
  /// `first_columns` is where each bucket's begin.
  std::vector<SparseColumn> sparse;
  std::vector<int> first_columns;
  /// The places in `sparse` of those that hold the value of a set.
  std::vector<int> base_columns;
};

}  // namespace certa::xva
