// The validated inputs that every valuation in a run shares.
#pragma once

#include "xva/instruments/book.hpp"
#include "xva/model/model.hpp"

namespace certa::xva {

class TwinRuns;

struct RunInputs {
  const CvaRun& run;
  const Market& market;
  const Model& model;
  const Credits& credits;
  const Book& book;
  /// The Sobol points in each scramble (model/path_pack.hpp).
  std::int64_t points;
  /// A queue on the CPU, for the work that the host does whatever the device.
  const runtime::Queue& host;
  /// It chooses the paths that the host revalues. A retry keeps it, so a failure that is no accident repeats exactly.
  std::uint64_t check_seed = runtime::fresh_seed();
  /// Null unless the run is one of a checked pair (engine/twin_runs.hpp).
  TwinRuns* twins = nullptr;
  bool is_repeat = false;
};

}  // namespace certa::xva
