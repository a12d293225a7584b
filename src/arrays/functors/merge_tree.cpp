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
  const std::int64_t accumulators = std::min(sweep.input != nullptr ? max_accumulators_for_array : max_accumulators,
                                             max_first_level_bytes / sweep.value_bytes);
  return std::clamp<std::int64_t>(accumulators / sweep.space.items, 1, sweep.space.paths);
}

std::int64_t sample_size(const detail::Sweep& sweep) {
  constexpr std::int64_t accumulators_per_repeat = 64;
  return divide_up(sweep.space.items * first_level_width(sweep), accumulators_per_repeat);
}

const std::uint8_t* place_mask(runtime::Arena& arena, const detail::Sweep& sweep) {
  return std::ranges::count(sweep.value_mask, 0xff) == std::ssize(sweep.value_mask) ? nullptr
                                                                                    : arena.place(sweep.value_mask);
}

MergeTree::MergeTree(const runtime::Queue& queue, const detail::Sweep& sweep, std::int64_t repeats,
                     std::int64_t trailer_bytes)
    : value_bytes_(sweep.value_bytes) {
  std::vector<std::int64_t> widths{first_level_width(sweep)};
  while (widths.back() > 1) {
    widths.push_back(divide_up(widths.back(), merge_fan_in));
  }
  const auto bytes_of_level = [&](std::int64_t width) { return sweep.space.items * width * value_bytes_; };
  // A result keeps the alignment of new memory.
  constexpr std::int64_t level_alignment = 256;
  const std::int64_t repeat_bytes = divide_up(repeats * value_bytes_, level_alignment) * level_alignment;
  std::int64_t level_bytes = repeat_bytes;
  for (const std::int64_t width : widths) {
    level_bytes += bytes_of_level(width);
  }
  const std::int64_t trailer_offset = divide_up(level_bytes, trailer_alignment) * trailer_alignment;
  memory_ = queue.array(DType::uint8, {trailer_offset + trailer_bytes});

  char* start = runtime::elements<char>(memory_) + repeat_bytes;
  trailer_ = runtime::elements<char>(memory_) + trailer_offset;

  // Each accumulator has a call in every full step, and the first slots of each item have one more.
  const std::int64_t width = widths.front();
  const auto calls_before = [&](std::int64_t accumulator) {
    const std::int64_t longer_slots = sweep.space.paths % width;
    return accumulator * (sweep.space.paths / width) + accumulator / width * longer_slots +
           std::min(accumulator % width, longer_slots);
  };
  const auto first_repeated =
      static_cast<std::int64_t>(runtime::fresh_seed() % (sweep.space.items * width - repeats + 1));
  const std::int64_t total_calls =
      sweep.space.items * sweep.space.paths + calls_before(first_repeated + repeats) - calls_before(first_repeated);
  for (std::size_t k = 0; k < widths.size(); ++k) {
    const bool is_last = k + 1 == widths.size();
    char* const end = start + bytes_of_level(widths[k]);
    levels_.push_back({.space = sweep.space,
                       .width = widths[k],
                       .accumulators = start,
                       .next_width = is_last ? 0 : widths[k + 1],
                       .next_accumulators = is_last ? nullptr : end,
                       .first_repeated = first_repeated,
                       .repeat_count = repeats,
                       .repeats = memory_.address(),
                       .total_calls = total_calls});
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

double MergeTree::repeated_share() const {
  const detail::SweepLevel& level = levels_.front();
  const std::int64_t calls = level.space.items * level.space.paths;
  return static_cast<double>(level.total_calls - calls) / static_cast<double>(calls);
}

CompareValues MergeTree::comparison(const std::uint8_t* mask, detail::SweepCounters* counters) const {
  const detail::SweepLevel& level = levels_.front();
  return {.first = static_cast<const std::uint8_t*>(level.accumulators) + level.first_repeated * value_bytes_,
          .second = static_cast<const std::uint8_t*>(level.repeats),
          .mask = mask,
          .value_bytes = value_bytes_,
          .counters = counters,
          .total_calls = level.total_calls};
}

Array MergeTree::view(const detail::SweepLevel& level, Shape shape) const {
  return Array::borrow(level.accumulators, DType::uint8, std::move(shape), {}, memory_.device(), [owner = memory_] {});
}

}  // namespace certa::arrays::functors
