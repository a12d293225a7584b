// The exact product of integer matrices. It splits the operands into digits (groups of bits), multiplies each pair of
// digits exactly in float64, and adds the shifted partial products. See integer_product.hpp for the method.
#include "arrays/integers/integer_product.hpp"

#include <fmt/core.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include "base/stopwatch.hpp"
#include "math/hash.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::integers {
namespace {

/// A float64 holds every integer of up to this many bits (53) exactly.
constexpr int exact_bits = std::numeric_limits<double>::digits;
constexpr auto max_exact_integer = static_cast<double>(std::int64_t{1} << exact_bits);

[[noreturn]] void refuse_overflow(std::string_view operation, DType dtype) {
  throw Error(ErrorCode::invalid_input,
              fmt::format("{}: integer overflow: a result does not fit in {}", operation, name(dtype)),
              dtype == DType::int32 ? "Convert the integers to int64."
                                    : "Convert the integers to float64, if rounding is acceptable.");
}

struct DigitWidths {
  int left;
  int right;
};

/// Shares out the bits that a product of two digits may have, if a sum of `terms` such products is to stay exact.
DigitWidths choose_digit_widths(int left_bits, int right_bits, std::int64_t terms) {
  // Only an operand with no elements can have so many terms that fewer than two bits are left.
  const int available = std::max(exact_bits - static_cast<int>(std::bit_width<std::uint64_t>(terms)), 2);
  // A sparse matrix must be built again for each of its digits. So the left operand stays whole if that leaves the
  // right one all its bits, or at least a useful number.
  constexpr int useful_width = 8;
  const bool left_stays_whole = left_bits + std::min(right_bits, useful_width) <= available;
  const int left = left_stays_whole ? left_bits : available / 2;
  return {.left = left, .right = available - left};
}

/// The sum of the digits' products, each shifted to its place.
class PartialProductSum {
 public:
  /// A product that has only one part is stored at once, with no 128-bit sums.
  PartialProductSum(const runtime::Queue& host, DType dtype, bool has_one_part)
      : host_(host), dtype_(dtype), has_one_part_(has_one_part) {}

  /// Adds `part` times 2^shift. The first part must be the only one with a shift of 0.
  void add(const Result& part, int shift) {
    const std::span<const double> values = part.array.values<const double>();
    const bool is_first = shift == 0;
    if (is_first) {
      result_ = Array::empty(dtype_, part.array.shape());
    }
    add_to_checksum(std::uint64_t{shift < 64} << shift % 64, values.size(),
                    [&](std::int64_t i) { return exact_integer(values[i], part.report.device); });
    if (has_one_part_) {
      host_.for_each(std::ssize(values), cost_of_entry, [&](std::int64_t i) {
        store_integer(host_.operation(), result_, i, exact_integer(values[i], part.report.device));
      });
      return;
    }
    if (is_first) {
      sums_ = std::static_pointer_cast<WideSum[]>(host_.allocate(std::ssize(values) * sizeof(WideSum)));
    }
    const double weight = std::ldexp(1.0, shift);
    host_.for_each(std::ssize(values), cost_of_entry, [&](std::int64_t i) {
      WideSum sum = is_first ? WideSum{} : sums_[i];
      sum.wrapped += static_cast<unsigned __int128>(exact_integer(values[i], part.report.device)) << shift;
      sum.estimate += values[i] * weight;
      sums_[i] = sum;
    });
  }

  /// Throws if an entry does not fit the result's type.
  Array finish() {
    host_.for_each(has_one_part_ ? 0 : result_.size(), cost_of_entry, [&](std::int64_t i) {
      // The estimate is off by far less than 2^126, so below that the sum modulo 2^128 is the true one.
      if (std::fabs(sums_[i].estimate) >= 0x1p126) {
        refuse_overflow(host_.operation(), dtype_);
      }
      store_integer(host_.operation(), result_, i, static_cast<__int128>(sums_[i].wrapped));
    });
    add_to_checksum(~std::uint64_t{0}, result_.size(), [&](std::int64_t i) -> std::int64_t {
      return dtype_ == DType::int32 ? runtime::elements<std::int32_t>(result_)[i]
                                    : runtime::elements<std::int64_t>(result_)[i];
    });
    host_.require_that(checksum_ == 0, "the products of the digits do not add up to the result");
    return result_;
  }

 private:
  struct WideSum {
    /// The sum modulo 2^128.
    unsigned __int128 wrapped;
    /// The sum in floating point, which shows whether `wrapped` has overflowed.
    double estimate;
  };

  /// The rough number of operations for one entry, by which the queue shares a loop among its threads.
  static constexpr std::int64_t cost_of_entry = 2;

  /// An exact product of digits is a whole number, so anything else shows a fault of the device that computed it.
  std::int64_t exact_integer(double value, Device device) const {
    const auto integer = static_cast<std::int64_t>(std::fabs(value) <= max_exact_integer ? value : 0);
    if (static_cast<double>(integer) != value) {
      throw base::failed_check(host_.operation(), device, "a product of integers is not a whole number");
    }
    return integer;
  }

  /// Adds `factor` times a weighted sum of the entries, modulo 2^64. The parts add to it, and the result is subtracted.
  template <class Entry>
  void add_to_checksum(std::uint64_t factor, std::int64_t count, const Entry& entry) {
    host_.for_ranges(host_.checks() ? count : 0, cost_of_entry, [&](std::int64_t begin, std::int64_t end) {
      std::uint64_t sum = 0;
      for (std::int64_t i = begin; i < end; ++i) {
        sum += static_cast<std::uint64_t>(entry(i)) * (math::random_word(0, i) | 1);
      }
      checksum_ += factor * sum;
    });
  }

  const runtime::Queue& host_;
  std::atomic<std::uint64_t> checksum_ = 0;
  DType dtype_;
  bool has_one_part_;
  Array result_;
  std::shared_ptr<WideSum[]> sums_;
};

/// Adds the report of one more partial product to `total`.
void merge_into(Report& total, const Report& part) {
  if (part.outcome == Outcome::inconclusive) {
    total.outcome = Outcome::inconclusive;
  }
  total.residual = std::max(total.residual, part.residual);
  total.retries += part.retries;
  for (const std::string& warning : part.warnings) {
    if (std::ranges::find(total.warnings, warning) == total.warnings.end()) {
      total.warnings.push_back(warning);
    }
  }
}

}  // namespace

DType product_type(DType a, DType b) {
  if (runtime::is_integer(a) && runtime::is_integer(b)) {
    return a == b ? a : DType::int64;
  }
  return runtime::common_floating(a, b);
}

void store_integer(std::string_view operation, const Array& array, std::int64_t index, __int128 value) {
  if (array.dtype() == DType::int32 && value == static_cast<std::int32_t>(value)) {
    runtime::elements<std::int32_t>(array)[index] = static_cast<std::int32_t>(value);
  } else if (array.dtype() == DType::int64 && value == static_cast<std::int64_t>(value)) {
    runtime::elements<std::int64_t>(array)[index] = static_cast<std::int64_t>(value);
  } else {
    refuse_overflow(operation, array.dtype());
  }
}

Result integer_product(Context& context, std::string_view operation, const IntegerOperator& left, const Array& right,
                       DType dtype) {
  const base::Stopwatch watch;
  const runtime::Queue host(context.executor(), Device::cpu(), operation);
  const Array integers = right.to_host(context);
  const int left_bits = std::max(left.bit_length, 1);
  const int right_bits = std::max(bit_length(context, operation, integers), 1);
  const DigitWidths widths = choose_digit_widths(left_bits, right_bits, left.terms);

  PartialProductSum sum(host, dtype, /*has_one_part=*/left_bits <= widths.left && right_bits <= widths.right);
  Report report;
  int parts = 0;
  for (int left_shift = 0; left_shift < left_bits; left_shift += widths.left) {
    const DigitProduct multiply = left.product_by({.shift = left_shift, .width = widths.left});
    for (int right_shift = 0; right_shift < right_bits; right_shift += widths.right) {
      const Result part =
          multiply(digit_of(context, operation, integers, {.shift = right_shift, .width = widths.right}));
      sum.add(part, left_shift + right_shift);
      if (parts == 0) {
        report = part.report;
      } else {
        merge_into(report, part.report);
      }
      ++parts;
    }
  }
  Array product = sum.finish();
  report.method += fmt::format(", as {} exact float64 product{}", parts, parts == 1 ? "" : "s");
  report.seconds = watch.seconds();
  return {.array = std::move(product), .report = std::move(report)};
}

}  // namespace certa::arrays::integers
