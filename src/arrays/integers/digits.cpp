// Splits integers into digits, which are groups of bits few enough that their products are exact in float64. See
// integer_product.hpp for the method.
#include <bit>

#include "arrays/integers/integer_product.hpp"
#include "math/atomics.hpp"
#include "runtime/queue.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::integers {
namespace {

/// Calls `visit` with the elements from `begin` up to `end`, as a span of their own type.
template <class Visit>
void visit_integers(const Array& integers, std::int64_t begin, std::int64_t end, const Visit& visit) {
  if (integers.dtype() == DType::int32) {
    visit(integers.values<const std::int32_t>().subspan(begin, end - begin));
  } else {
    visit(integers.values<const std::int64_t>().subspan(begin, end - begin));
  }
}

/// The absolute value, which for the lowest int64 only an unsigned type holds.
std::uint64_t magnitude_of(std::int64_t value) {
  return value < 0 ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

/// The bitwise OR of the magnitudes, which has the same bit length as the largest of them.
std::uint64_t combined_magnitudes(const Array& integers, std::int64_t begin, std::int64_t end) {
  std::uint64_t bits = 0;
  visit_integers(integers, begin, end, [&](const auto& values) {
    for (const std::int64_t value : values) {
      bits |= magnitude_of(value);
    }
  });
  return bits;
}

void store_digits(const Array& integers, Digit digit, const Array& digits, std::int64_t begin, std::int64_t end) {
  const std::uint64_t mask = (std::uint64_t{1} << digit.width) - 1;
  visit_integers(integers, begin, end, [&](const auto& values) {
    std::ranges::transform(values, runtime::elements<double>(digits) + begin, [&](std::int64_t value) {
      const auto magnitude = static_cast<std::int64_t>((magnitude_of(value) >> digit.shift) & mask);
      return static_cast<double>(value < 0 ? -magnitude : magnitude);
    });
  });
}

}  // namespace

int bit_length(Context& context, std::string_view operation, const Array& integers) {
  const runtime::Queue host(context.executor(), Device::cpu(), operation);
  std::uint64_t bits = 0;
  host.for_ranges(integers.size(), 1, [&](std::int64_t begin, std::int64_t end) {
    math::atomic_or(bits, combined_magnitudes(integers, begin, end));
  });
  return static_cast<int>(std::bit_width(bits));
}

Array digit_of(Context& context, std::string_view operation, const Array& integers, Digit digit) {
  const runtime::Queue host(context.executor(), Device::cpu(), operation);
  Array digits = Array::empty(DType::float64, integers.shape());
  runtime::run_checked_step(context.executor(), operation, [&] {
    runtime::write_twice(host, digits, [&] {
      host.for_ranges(integers.size(), 1,
                      [&](std::int64_t begin, std::int64_t end) { store_digits(integers, digit, digits, begin, end); });
    });
  });
  return digits;
}

}  // namespace certa::arrays::integers
