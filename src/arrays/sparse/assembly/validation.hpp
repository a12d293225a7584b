// Validates a caller's entries before any index is used as an address.
#pragma once

#include "arrays/sparse/assembly/input.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::sparse {

/// Throws for a mistake in the shape, the base, or the arrays' types or lengths. It reads none of their elements.
void validate_types_and_lengths(const MatrixInput& input);

/// Brings an input that has passed `validate_types_and_lengths` to the queue's device, as triplets. Throws for bad
/// offsets or an entry outside the shape, and names the mistake if it is a usual one.
ValidatedEntries validate_entries(Context& context, const runtime::Queue& queue, const MatrixInput& input);

/// For each of `count` entries, the int32 number of the segment (the run between two offsets) that holds it, counted
/// from the offsets' base. For CSR these are the row indices of COO.
Array expand_offsets(const runtime::Queue& queue, IndexView offsets, std::int64_t segments, std::int64_t count);

}  // namespace certa::arrays::sparse
