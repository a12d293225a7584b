// The copy of the Asian table (table.hpp) that the build embeds in the library.
#pragma once

#include "base/embedded.hpp"
#include "pricing/methods/asian/table.hpp"

namespace certa::pricing {

/// The cells for continuous averages, followed by the terms for fixings.
extern const base::Embedded asian_table_file;

inline AsianTable embedded_table() {
  const auto* const cells = reinterpret_cast<const TableCell*>(asian_table_file.begin);
  return {.continuous = cells, .step_terms = cells + table_cells};
}

}  // namespace certa::pricing
