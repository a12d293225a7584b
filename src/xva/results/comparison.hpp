// Compares the results of two runs of one book.
#pragma once

#include "certa/cva.hpp"
#include "runtime/queue.hpp"

namespace certa::xva {

/// Whether every member has the same bits in both.
bool are_identical(const CvaResults& first, const CvaResults& second, const runtime::Queue& host);

}  // namespace certa::xva
