// The times at which sets are valued, and how many terms of the bonds' series they need.
#pragma once

#include "cva/book.hpp"
#include "cva/collapse_tasks.hpp"
#include "cva/model.hpp"

namespace certa::xva {

/// What every valuation in a run shares.
struct Setting {
  const CvaRun& run;
  const Market& market;
  const Model& model;
  const Credits& credits;
  const Book& book;
  /// Of each scramble.
  std::int64_t points;
  int threads;
};

/// The run's dates, or the margin calls before them.
struct Timeline {
  Timeline(const Setting& setting, const MarketView& market, const std::vector<Stage>& stages);

  /// With no memory of a device yet.
  Sheet sheet() const;

  std::vector<Moment> moments;
  std::vector<SquareMatrix> covariances;
  std::vector<double> deviations;
  std::vector<int> offsets;

  std::vector<Period> periods;
  std::vector<int> period_columns;
  std::vector<SparseColumn> sparse;
};

std::vector<Stage> stages_of_dates(const Market& market);

}  // namespace certa::xva
