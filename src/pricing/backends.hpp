#pragma once

#include "base/embedded.hpp"
#include "pricing/batch.hpp"
#include "runtime/executor.hpp"

namespace certa::pricing {

extern const base::Embedded asian_table_file;

inline AsianTable host_table() {
  const auto* const cells = reinterpret_cast<const TableCell*>(asian_table_file.begin);
  return {cells, cells + table_cells};
}

/// Europeans and fresh Asians by formula and table, on the calling thread. Other rows are left `pending`.
Tally price_fast_on_cpu(const Batch& batch);

Solution solve_on_cpu(const Option& option, const Request& request);

Tally price_on_cpu(runtime::Executor& executor, const Batch& batch);

/// The batch's columns are all on the device if `resident`, otherwise all on the host.
Tally price_on_gpu(runtime::Executor& executor, const Batch& batch, bool resident);

}  // namespace certa::pricing
