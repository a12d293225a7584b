// The readers of a run's five tables. Each fills its part of the run.
#pragma once

#include "xva/files/row_source.hpp"

namespace certa::xva {

void read_counterparties(CvaRun& run, const TableInput& input);
void read_collateral(CvaRun& run, const TableInput& input);
/// The counterparties and the collateral must have been read.
void read_trades(CvaRun& run, const TableInput& input);
void read_fixings(CvaRun& run, const TableInput& input);
/// The trades must have been read.
void read_flows(CvaRun& run, const TableInput& input);

}  // namespace certa::xva
