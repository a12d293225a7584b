// The CPU's loop for the upper levels of a reduction, which merge the partial results of the level below, chunk by
// chunk. They have only a small fraction of the terms, so the loop is a plain form of the order in reduce/tree.hpp.
#include "arrays/primitives/cpu/loops.hpp"

namespace certa::arrays::primitives {
namespace {

template <class Partial>
Partial merge_chunk(const LevelShape& shape, const Partial* below, std::int64_t chunk) {
  if (shape.accumulators == 1) {
    return merge_partials(below, shape.terms_of(chunk, 0));
  }
  Partial totals[max_accumulators];
  for (int accumulator = 0; accumulator < max_accumulators; ++accumulator) {
    totals[accumulator] = merge_partials(below, shape.terms_of(chunk, accumulator));
  }
  for (int half = max_accumulators / 2; half > 0; half /= 2) {
    for (int accumulator = 0; accumulator < half; ++accumulator) {
      totals[accumulator].merge(totals[accumulator + half]);
    }
  }
  return totals[0];
}

/// This depends only on the type of the partial results, which many operators share.
template <class Partial>
void merge_chunks(const runtime::Queue& queue, const LevelShape& shape, const Partial* below, Partial* partials) {
  queue.for_each(shape.chunks(), shape.terms_per_chunk(),
                 [&](std::int64_t chunk) { partials[chunk] = merge_chunk(shape, below, chunk).as_stored(); });
}

}  // namespace

void reduce_partials_on_cpu(const runtime::Queue& queue, const AnyReduceLevel& any_level) {
  std::visit([&](const auto& level) { merge_chunks(queue, level.shape, level.below, level.partials); }, any_level);
}

}  // namespace certa::arrays::primitives
