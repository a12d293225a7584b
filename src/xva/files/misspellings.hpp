// Finds names in a run's input that were meant to be the same, and are not.
#pragma once

#include "certa/cva_run.hpp"
#include "xva/files/cancellation.hpp"

namespace certa::xva {

/// Refuses two counterparties, netting sets, currencies or indices whose names differ only in letter case, spacing,
/// punctuation or leading zeros. The engine would take them for two, and so split a netting set or a credit curve, or
/// overlook a fixing. Also refuses a row of a credit curve whose counterparty seems misspelt, and adds a warning for
/// other credit curves that no trade uses.
void check_for_misspellings(CvaRun& run, CancellationPoll& cancellation);

}  // namespace certa::xva
