// The stages at which some sets are valued, and the columns that they need there.
#pragma once

#include "xva/collapse_tasks.hpp"
#include "xva/time_grid.hpp"

namespace certa::xva {

/// The valuations, or the margin calls before them.
struct Timeline {
  /// No set has a flow after `maturity`. That bounds how many terms of the bonds' series are needed.
  Timeline(const Setting& setting, const TimeGrid& own_grid, const MarketView& market, std::vector<Stage> own_stages,
           double maturity);

  /// These point to the host's memory, and have no room for paths.
  Sheet sheet() const;
  Paths paths(const States& states) const;
  /// The table that `Paths::covariances` describes.
  const std::vector<double>& covariances() const { return grid.has_spans() ? grid.day_covariances : date_covariances; }

  /// Up to `count` stages from `first` on.
  StageRange range(int first, int count) const;
  /// The most columns of any range, if the stages are taken `count` at a time.
  std::int64_t max_columns(int count) const;

  const TimeGrid& grid;
  std::vector<Stage> stages;
  std::vector<double> date_covariances;
  /// By stage and currency, at the stage's last time. The deviations are those of the rates.
  std::vector<Moments> moments;
  std::vector<double> deviations;
  std::vector<int> offsets;

  /// The claims that have a column at some stage, in order.
  std::vector<ClaimKey> keys;
  /// In order of stage and then of key, with where each stage's begin.
  std::vector<SparseColumn> sparse;
  std::vector<int> first_columns;
  /// The places in `sparse` of those that hold the value of a set.
  std::vector<int> base_columns;
};

}  // namespace certa::xva
