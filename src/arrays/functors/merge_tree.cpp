// Sizes the levels of a sweep's accumulators, and lays them out in one allocation. merge_tree.hpp defines the terms.
#include "arrays/functors/merge_tree.hpp"

namespace certa::arrays::functors {
namespace {

// These constants fix the order of the merges, so a change in any of them changes the bits of users' results.

constexpr std::int64_t merge_fan_in = 64;
/// A GPU runs a thread for each accumulator of the first level, and this many fill the largest several times over.
constexpr std::int64_t max_accumulators = 1 << 20;
/// A sweep that streams an array from memory gains more from having few accumulators to write and merge.
constexpr std::int64_t max_accumulators_for_array = 1 << 18;
constexpr std::int64_t max_first_level_bytes = 128 << 20;

constexpr std::int64_t trailer_alignment = 16;

}  // namespace

std::int64_t first_level_width(const detail::Sweep& sweep) {
  const std::int64_t accumulators = std::min(sweep.reads_array ? max_accumulators_for_array : max_accumulators,
                                             max_first_level_bytes / sweep.value_bytes);
  return std::clamp<std::int64_t>(accumulators / sweep.space.items, 1, sweep.space.paths);
}

MergeTree::MergeTree(const runtime::Queue& queue, const detail::Sweep& sweep, std::int64_t trailer_bytes)
    : value_bytes_(sweep.value_bytes) {
  std::vector<std::int64_t> widths{first_level_width(sweep)};
  while (widths.back() > 1) {
    widths.push_back(divide_up(widths.back(), merge_fan_in));
  }
  const auto bytes_of_level = [&](std::int64_t width) { return sweep.space.items * width * value_bytes_; };
  std::int64_t level_bytes = 0;
  for (const std::int64_t width : widths) {
    level_bytes += bytes_of_level(width);
  }
  const std::int64_t trailer_offset = divide_up(level_bytes, trailer_alignment) * trailer_alignment;
  memory_ = queue.array(DType::uint8, {trailer_offset + trailer_bytes});

  char* start = runtime::elements<char>(memory_);
  trailer_ = start + trailer_offset;
  for (std::size_t k = 0; k < widths.size(); ++k) {
    const bool is_last = k + 1 == widths.size();
    char* const end = start + bytes_of_level(widths[k]);
    levels_.push_back({.space = sweep.space,
                       .width = widths[k],
                       .accumulators = start,
                       .next_width = is_last ? 0 : widths[k + 1],
                       .next_accumulators = is_last ? nullptr : end,
                       .steps_done = nullptr,
                       .counters = nullptr,
                       .slice_ns = 0});
    start = end;
  }
}

std::vector<Array> MergeTree::level_arrays() const {
  std::vector<Array> arrays;
  arrays.reserve(levels_.size());
  for (const detail::SweepLevel& level : levels_) {
    arrays.push_back(view(level, {level.space.items, level.width, value_bytes_}));
  }
  return arrays;
}

Array MergeTree::values() const { return view(levels_.back(), {levels_.back().space.items, value_bytes_}); }

Array MergeTree::view(const detail::SweepLevel& level, Shape shape) const {
  return Array::borrow(level.accumulators, DType::uint8, std::move(shape), {}, memory_.device(), [owner = memory_] {});
}

}  // namespace certa::arrays::functors
