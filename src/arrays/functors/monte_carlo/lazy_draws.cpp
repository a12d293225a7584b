// The draws of certa/monte_carlo.hpp as operations on lazy arrays, so that they are fused with the payoff. The packing
// of several numbers into one operand is described in certa/operation.hpp.
#include <fmt/core.h>

#include <bit>

#include "certa/detail/lazy_payoff.hpp"
#include "runtime/arrays.hpp"

namespace certa::detail {
namespace {

constexpr std::uint64_t max_draws = 1 << 20;

LazyArray as_unsigned(const LazyArray& x) { return x.astype(DType::uint64); }

LazyArray shifted_left(const LazyArray& x, int bits) { return apply(Operation::bitwise_left_shift, x, bits); }

/// The midpoints of the 2^bits equal parts of the interval from 0 to 1 that the words number.
LazyArray midpoints(const LazyArray& words, int bits) {
  return (words.astype(DType::float64) + 0.5) * std::ldexp(1, -bits);
}

}  // namespace

LazyDraws::LazyDraws(std::shared_ptr<LazyRunner> runner, Device device, std::shared_ptr<DrawSource> source,
                     std::int64_t first_point, std::int64_t points)
    : runner_(std::move(runner)),
      device_(device),
      source_(std::move(source)),
      scrambles_(split_into_scrambles(source_->options)),
      first_point_(first_point),
      points_(points),
      scramble_(positions(runner_, device_, {scrambles_.count * points})),
      point_(scramble_),
      path_(point_ + first_point) {
  if (scrambles_.count > 1) {
    scramble_ = apply(Operation::floor_divide, point_, points);
    point_ = point_ - scramble_ * points;
    path_ = scramble_ * scrambles_.points_in_each + point_ + first_point;
  }
}

/// A coordinate is the xor of the directions that the bits of its point's number select. Two small tables hold that for
/// the low bits and for the high ones.
LazyArray LazyDraws::sobol_digits(int dimension) const {
  constexpr int low_bits = 11;
  constexpr std::int64_t low_size = 1 << low_bits;
  const std::int64_t first_high = first_point_ >> low_bits;
  std::vector<std::uint32_t> table(low_size + ((first_point_ + points_ - 1) >> low_bits) - first_high + 1);
  for (std::int64_t i = 0; i < std::ssize(table); ++i) {
    for (std::uint64_t bits = i < low_size ? i : (i - low_size + first_high) << low_bits; bits != 0; bits &= bits - 1) {
      table[i] ^= source_->directions[32 * dimension + std::countr_zero(bits)];
    }
  }
  Array placed = Array::empty(DType::uint32, {std::ssize(table)});
  std::ranges::copy(table, static_cast<std::uint32_t*>(placed.address()));
  runner_->run(device_, [&](Context& context) { placed = runtime::placed_on(context, device_, placed); });
  const LazyArray entries = adopt(runner_, placed, /*is_private=*/true);
  const LazyArray number = point_ + first_point_ % low_size;
  const LazyArray low = entries.take({{number & (low_size - 1)}});
  const LazyArray high =
      entries(Slice{.start = low_size}).take({{apply(Operation::bitwise_right_shift, number, low_bits)}});
  return as_unsigned(apply(Operation::bitwise_xor, low, high));
}

LazyArray LazyDraws::uniform(std::int64_t k) const {
  if (static_cast<std::uint64_t>(k) >= max_draws) {
    throw Error(ErrorCode::invalid_argument, fmt::format("monte_carlo: draw {} was asked for", k),
                fmt::format("Number a path's draws from 0 to {}.", max_draws - 1));
  }
  ++source_->requests;
  if (k < source_->options.sobol_dimensions) {
    const LazyArray fields = sobol_digits(static_cast<int>(k)) | shifted_left(as_unsigned(scramble_), 44) | k << 32;
    return midpoints(apply(Operation::sobol_word, source_->options.seed, fields), 32);
  }
  const LazyArray words = apply(Operation::path_word, source_->options.seed, shifted_left(as_unsigned(path_), 20) | k);
  return midpoints(apply(Operation::bitwise_right_shift, words, 12), 52);
}

}  // namespace certa::detail
