// See plan.hpp.
#include "arrays/fft/cuda/fused/plan.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numbers>
#include <span>

namespace certa::arrays::fft::fused {
namespace {

using Factors = std::vector<int>;

/// A block of threads has this many registers on every GPU.
constexpr int block_registers = 1 << 16;
constexpr int max_block_threads = 1024;
/// A tile's columns lie side by side in memory, and together they should fill at least the first, and best the second.
constexpr int min_run_bytes = 64;
constexpr int best_run_bytes = 128;

/// Calls `visit` with each way to write `length` as `count` factors that do not rise, and are at most `largest`.
void for_each_factoring(std::int64_t length, int count, int largest, const std::function<void(const Factors&)>& visit,
                        Factors chosen = {}) {
  if (count == 0) {
    return length == 1 ? visit(chosen) : void();
  }
  for (int factor = 2; factor <= std::min<std::int64_t>(largest, length); ++factor) {
    if (length % factor == 0) {
      chosen.push_back(factor);
      for_each_factoring(length / factor, count - 1, factor, visit, chosen);
      chosen.pop_back();
    }
  }
}

bool has_only_small_primes(std::int64_t length) {
  for (const int prime : {2, 3, 5, 7}) {
    while (length % prime == 0) {
      length /= prime;
    }
  }
  return length == 1;
}

class Planner {
 public:
  Planner(const Batch& batch, int shared_bytes)
      : batch_(batch), point_bytes_(point_bytes(batch)), shared_bytes_(shared_bytes) {}

  std::vector<Step> plan() && {
    const std::int64_t length = batch_.lengths[2];
    const bool is_real = batch_.kind != Kind::complex_to_complex;
    row_length_ = is_real ? length / 2 : length;
    if (!has_only_small_primes(batch_.size()) || (is_real && length % 2 == 1) || row_length_ < 2) {
      return {};
    }
    radices_[0] = split_into_passes(batch_.lengths[0], /*is_row=*/false);
    radices_[1] = split_into_passes(batch_.lengths[1], /*is_row=*/false);
    radices_[2] = split_into_passes(row_length_, /*is_row=*/true);
    if (batch_.kind == Kind::complex_to_real) {
      plan_inverse_real();
    } else {
      plan_rows_first();
    }
    return is_possible_ ? std::move(steps_) : std::vector<Step>();
  }

 private:
  /// The points in a row of the buffers that a pass loads and stores.
  struct Pitches {
    std::int64_t load;
    std::int64_t store;
  };

  void plan_rows_first() {
    const bool is_real = batch_.kind == Kind::real_to_complex;
    const std::int64_t pitch = is_real ? row_length_ + 1 : row_length_;
    add_passes(2, Buffer::input, Buffer::output, {row_length_, pitch}, /*reversed_axes=*/{0, 1, 2});
    if (is_real) {
      steps_.back().pass->is_scaled = true;
      if (radices_[2].size() > 1) {
        add_real_step(Buffer::output, Buffer::output);
      }
    }
    add_passes(1, Buffer::output, Buffer::output, {pitch, pitch});
    add_passes(0, Buffer::output, Buffer::output, {pitch, pitch});
    if (!is_real) {
      steps_.back().pass->is_scaled = batch_.scale != 1;
    }
  }

  void plan_inverse_real() {
    const std::int64_t pitch = row_length_ + 1;
    const auto source = [&] { return steps_.empty() ? Buffer::input : Buffer::scratch; };
    for (const int axis : {1, 0}) {
      add_passes(axis, source(), Buffer::scratch, {pitch, pitch}, steps_.empty() ? Factors{0, 1} : Factors{});
    }
    if (radices_[2].size() > 1) {
      add_real_step(source(), Buffer::scratch);
    }
    add_passes(2, source(), Buffer::output, {pitch, row_length_}, /*reversed_axes=*/{2});
    steps_.back().pass->is_scaled = batch_.scale != 1;
  }

  void add_real_step(Buffer from, Buffer to) {
    steps_.push_back({.from = from, .to = to, .pass = std::nullopt, .transforms_per_member = batch_.rows()});
  }

  /// The radices of the fewest passes whose tiles fit, as equal as they can be.
  Factors split_into_passes(std::int64_t length, bool is_row) {
    constexpr int max_passes = 3;
    // The rest of shared memory is for padding and the check.
    const int tile_bytes = std::min(shared_bytes_ / 3 * 2, 128 << 10);
    if (length == 1) {
      return {};
    }
    if (is_row && length * point_bytes_ <= tile_bytes) {
      PassShape row{};
      row.radix = static_cast<int>(length);
      row.load_stride = row.store_stride = 1;
      if (choose_tile(row)) {
        return {row.radix};
      }
    }
    Factors best;
    for (int passes = is_row ? 2 : 1; passes <= max_passes && best.empty(); ++passes) {
      // Runs of half the least length are slow, but one such pass still takes less time than two others.
      for_each_factoring(length, passes, tile_bytes / min_run_bytes * (passes == 1 ? 2 : 1),
                         [&](const Factors& radices) { best = best.empty() ? radices : best; });
    }
    is_possible_ = is_possible_ && !best.empty();
    return best.empty() ? Factors{2, 2} : best;
  }

  /// Adds the passes of one axis. The first goes from `from` to `to`, and reverses the digits of `reversed_axes`.
  void add_passes(int axis, Buffer from, Buffer to, Pitches pitches, const Factors& reversed_axes = {}) {
    for (int pass = 0; pass < std::ssize(radices_[axis]); ++pass) {
      PassShape shape = pass == 0 ? shape_of(axis, 0, pitches, reversed_axes)
                                  : shape_of(axis, pass, {pitches.store, pitches.store}, {});
      if (axis == 2 && radices_[2].size() == 1 && batch_.kind != Kind::complex_to_complex) {
        shape.real_step = batch_.kind == Kind::real_to_complex ? RealStep::after : RealStep::before;
      }
      shape.is_inverse = batch_.sign > 0;
      shape.goes_backwards = steps_.size() % 2 == 1;
      is_possible_ = is_possible_ && choose_tile(shape);
      const std::int64_t points = batch_.rows() * (axis == 2 ? row_length_ : pitches.store);
      steps_.push_back(
          {.from = pass == 0 ? from : to, .to = to, .pass = shape, .transforms_per_member = points / shape.radix});
    }
  }

  /// Finds the strides and digits of one of an axis's passes.
  PassShape shape_of(int own_axis, int pass, Pitches pitches, const Factors& reversed_axes) const {
    PassShape shape{};
    const auto add_digit = [&](std::int64_t extent, std::int64_t load, std::int64_t store, std::int64_t twiddle_step) {
      if (extent > 1) {
        shape.digits[shape.digit_count++] = {static_cast<unsigned>(extent), static_cast<unsigned>(load),
                                             static_cast<unsigned>(store), static_cast<unsigned>(twiddle_step)};
      }
    };
    Pitches strides{1, 1};
    for (int axis = 2; axis >= 0; --axis) {
      const bool is_reversed = std::ranges::count(reversed_axes, axis) > 0;
      const std::int64_t length = axis < 2 ? batch_.lengths[axis] : own_axis == 2 ? row_length_ : pitches.store;
      if (axis != own_axis && !is_reversed) {
        add_digit(length, strides.load, strides.store, 0);
      }
      // A digit's weight in the reversed order is the product of the radices before it, and in the natural order that
      // of those after it.
      std::int64_t weight = 1;
      for (int i = 0; (axis == own_axis || is_reversed) && i < std::ssize(radices_[axis]); ++i) {
        const int radix = radices_[axis][i];
        const std::int64_t load = strides.load * (is_reversed ? length / weight / radix : weight);
        if (axis == own_axis && i == pass) {
          shape.radix = radix;
          shape.load_stride = static_cast<unsigned>(load);
          shape.store_stride = static_cast<unsigned>(strides.store * weight);
          shape.twiddle_length = pass == 0 ? 0 : static_cast<unsigned>(weight * radix);
        } else {
          add_digit(radix, load, strides.store * weight, axis == own_axis && i < pass ? weight : 0);
        }
        weight *= radix;
      }
      strides = {strides.load * (axis == 2 ? pitches.load : length),
                 strides.store * (axis == 2 ? pitches.store : length)};
    }
    shape.member_load_stride = static_cast<unsigned>(strides.load);
    shape.member_store_stride = static_cast<unsigned>(strides.store);
    std::ranges::sort(std::span(shape.digits, shape.digit_count), {}, &Digit::load_stride);
    return shape;
  }

  /// Sets the shape's stages, threads and columns. Returns false if no tile fits in a block.
  bool choose_tile(PassShape& shape) const {
    constexpr int max_stage_radix = 16;
    constexpr int max_rounds = 4;
    std::optional<PassShape> best;
    const auto try_stages = [&](const Factors& radices) {
      PassShape candidate = shape;
      candidate.stages = static_cast<int>(radices.size());
      std::ranges::copy(radices, candidate.stage_radices);
      for (int stage = 0; stage < candidate.stages; ++stage) {
        for (int rounds = 1; rounds <= max_rounds; ++rounds) {
          candidate.threads_per_column = (candidate.butterflies(stage) + rounds - 1) / rounds;
          if (choose_columns(candidate) && (!best || cost_of(candidate) < cost_of(*best))) {
            best = candidate;
          }
        }
      }
    };
    for (int stages = 1; stages <= PassShape::max_stages; ++stages) {
      for_each_factoring(shape.radix, stages, max_stage_radix, try_stages);
    }
    shape = best.value_or(shape);
    return best.has_value();
  }

  bool choose_columns(PassShape& shape) const {
    // Two blocks with such tiles share a multiprocessor, so that one computes while the other waits for memory.
    constexpr int shareable_tile_bytes = 64 << 10;
    const int enough_threads = shape.real_step == RealStep::none ? 128 : 64;
    const auto fits = [&] {
      return shape.threads() <= max_block_threads &&
             shape.threads() * registers_of(shape, point_bytes_) <= block_registers &&
             shape.shared_bytes(point_bytes_) <= shared_bytes_;
    };
    if (shape.load_stride == 1) {
      // One more column is taken if the last warp would be too empty.
      shape.columns = std::max(enough_threads / shape.threads_per_column, 1);
      if (6 * shape.threads() > 7 * shape.columns * shape.threads_per_column && shape.threads() <= enough_threads) {
        ++shape.columns;
      }
    } else {
      const bool is_large = shape.radix * best_run_bytes > shareable_tile_bytes;
      shape.columns = (is_large ? min_run_bytes : best_run_bytes) / point_bytes_;
      while (shape.columns * shape.threads_per_column < enough_threads) {
        shape.columns *= 2;
      }
    }
    while (!fits() && shape.columns > 1) {
      shape.columns /= 2;
    }
    return fits();
  }

  /// A rough cost of a tile, in units of one stage with no idle thread.
  double cost_of(const PassShape& shape) const {
    // Short rows of other lengths than powers of two are faster with more threads, which each hold fewer points.
    constexpr int max_short_row = 2048;
    const bool wants_more_threads = shape.load_stride == 1 && shape.radix <= max_short_row &&
                                    !std::has_single_bit(static_cast<unsigned>(shape.radix));
    const int best_points_per_thread = wants_more_threads ? 10 : 16;
    constexpr double cost_of_other_point = 0.04;
    double cost = cost_of_other_point * std::abs(shape.points_per_thread() - best_points_per_thread);
    for (int stage = 0; stage < shape.stages; ++stage) {
      cost += static_cast<double>(shape.threads() * shape.rounds(stage) * shape.stage_radices[stage]) /
              (shape.columns * shape.radix);
    }
    for (const unsigned stride : {shape.load_stride, shape.store_stride}) {
      const int run_bytes = (stride == 1 ? shape.threads_per_column : shape.columns) * point_bytes_;
      cost += std::max(static_cast<double>(min_run_bytes) / run_bytes - 1, 0.0);
    }
    return cost;
  }

  const Batch& batch_;
  int point_bytes_;
  int shared_bytes_;
  /// The length of the complex transforms along the last axis.
  std::int64_t row_length_ = 0;
  Factors radices_[max_axes];
  std::vector<Step> steps_;
  bool is_possible_ = true;
};

}  // namespace

std::vector<Step> plan_steps(const Batch& batch, int shared_bytes) { return Planner(batch, shared_bytes).plan(); }

std::vector<double> table_of(const PassShape& shape) {
  constexpr long double pi = std::numbers::pi_v<long double>;
  const std::size_t cotangents = 2 * static_cast<std::size_t>(shape.cotangents_start());
  std::vector<double> table(cotangents + shape.radix);
  const auto set_root = [&](std::size_t place, int numerator, int denominator) {
    table[2 * place] = static_cast<double>(std::cos(2 * pi * numerator / denominator));
    table[2 * place + 1] = static_cast<double>(-std::sin(2 * pi * numerator / denominator));
  };
  for (int stage = 1; stage < shape.stages; ++stage) {
    const int span = shape.span(stage);
    for (int i = 0; i < (shape.stage_radices[stage] - 1) * span; ++i) {
      set_root(shape.twiddles_start(stage) + i, (i / span + 1) * (i % span), shape.span(stage + 1));
    }
  }
  for (int k = 0; k < shape.radix; ++k) {
    set_root(shape.half_roots_start(0) + k, k, 2 * shape.radix);
    set_root(shape.half_roots_start(1) + k, k, 2 * shape.radix);
    // Near pi an angle's rounding would spoil its cotangent, so those angles are counted back from pi.
    const int odd = 2 * k < shape.radix ? 2 * k + 1 : 2 * (k - shape.radix) + 1;
    table[cotangents + k] = static_cast<double>(1 / std::tan(pi * odd / (2 * shape.radix)));
  }
  return table;
}

}  // namespace certa::arrays::fft::fused
