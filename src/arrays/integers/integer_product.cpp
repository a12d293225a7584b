#include "arrays/integers/integer_product.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <limits>

#include "base/stopwatch.hpp"
#include "runtime/arrays.hpp"
#include "runtime/checked_run.hpp"

namespace certa::arrays::integers {
namespace {

/// Every integer of up to this many bits is a float64.
constexpr int exact_bits = std::numeric_limits<double>::digits;

template <class Visit>
void visit_integers(const Array& integers, const Visit& visit) {
  if (integers.dtype() == DType::int32) {
    visit(integers.values<const std::int32_t>());
  } else {
    visit(integers.values<const std::int64_t>());
  }
}

std::uint64_t magnitude_of(std::int64_t value) {
  return value < 0 ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

[[noreturn]] void refuse_overflow(std::string_view operation, DType dtype) {
  throw Error(ErrorCode::invalid_input,
              fmt::format("{}: integer overflow: a result does not fit in {}", operation, name(dtype)),
              dtype == DType::int32 ? "Convert the integers to int64."
                                    : "Convert the integers to float64, if rounding is acceptable.");
}

/// The left operand's share of the `available` bits. It stays whole if that leaves the right one a useful width, since
/// a sparse matrix must be built again for each digit.
int left_width_for(int left_bits, int available) {
  constexpr int useful_width = 8;
  return left_bits + useful_width <= available ? left_bits : available / 2;
}

/// The digits' products, shifted and added.
class Total {
 public:
  Total(std::string_view operation, DType dtype, bool has_one_part)
      : operation_(operation), dtype_(dtype), has_one_part_(has_one_part) {}

  void add(const Result& part, int shift) {
    const std::span<const double> values = part.array.values<const double>();
    if (shift == 0) {
      result_ = Array::empty(dtype_, part.array.shape());
      sums_.resize(has_one_part_ ? 0 : values.size());
    }
    const double weight = std::ldexp(1.0, shift);
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      const auto whole = static_cast<std::int64_t>(std::fabs(values[i]) <= 0x1p53 ? values[i] : 0);
      if (static_cast<double>(whole) != values[i]) {
        throw base::failed_check(operation_, part.report.device, "a product of integers is not a whole number");
      }
      if (has_one_part_) {
        store_integer(operation_, result_, i, whole);
      } else {
        sums_[i].wrapped += static_cast<unsigned __int128>(whole) << shift;
        sums_[i].estimate += values[i] * weight;
      }
    }
  }

  Array finish() const {
    for (std::int64_t i = 0; i < std::ssize(sums_); ++i) {
      // The estimate is off by far less than 2^126, so below that the sum modulo 2^128 is the true one.
      if (std::fabs(sums_[i].estimate) >= 0x1p126) {
        refuse_overflow(operation_, dtype_);
      }
      store_integer(operation_, result_, i, static_cast<__int128>(sums_[i].wrapped));
    }
    return result_;
  }

 private:
  struct Sum {
    unsigned __int128 wrapped = 0;
    double estimate = 0;
  };

  std::string_view operation_;
  DType dtype_;
  bool has_one_part_;
  Array result_;
  std::vector<Sum> sums_;
};

/// Makes `whole` the report of one more product as well.
void merge_into(Report& whole, const Report& part) {
  whole.outcome = part.outcome == Outcome::inconclusive ? part.outcome : whole.outcome;
  whole.residual = std::max(whole.residual, part.residual);
  whole.retries += part.retries;
  for (const std::string& warning : part.warnings) {
    if (std::ranges::find(whole.warnings, warning) == whole.warnings.end()) {
      whole.warnings.push_back(warning);
    }
  }
}

}  // namespace

DType product_type(DType a, DType b) {
  return runtime::is_integer(a) && runtime::is_integer(b) ? std::max(a, b) : runtime::common_floating(a, b);
}

int bit_length(const Array& integers) {
  std::uint64_t all_bits = 0;
  visit_integers(integers, [&](const auto& values) {
    for (const std::int64_t value : values) {
      all_bits |= magnitude_of(value);
    }
  });
  return static_cast<int>(std::bit_width(all_bits));
}

Array digit_of(const Array& integers, Digit digit) {
  Array digits = Array::empty(DType::float64, integers.shape());
  const std::uint64_t mask = (std::uint64_t{1} << digit.width) - 1;
  visit_integers(integers, [&](const auto& values) {
    std::ranges::transform(values, runtime::elements<double>(digits), [&](std::int64_t value) {
      const auto size = static_cast<std::int64_t>((magnitude_of(value) >> digit.shift) & mask);
      return static_cast<double>(value < 0 ? -size : size);
    });
  });
  return digits;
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
  const Array integers = right.to_host(context);
  const int left_bits = std::max(left.bit_length, 1);
  const int right_bits = std::max(bit_length(integers), 1);
  // Only an operand with no runtime::elements can have so many terms that fewer than two bits are left.
  const int available = std::max(exact_bits - static_cast<int>(std::bit_width<std::uint64_t>(left.terms)), 2);
  const int left_width = left_bits + right_bits <= available ? left_bits : left_width_for(left_bits, available);
  const int right_width = available - left_width;

  Total total(operation, dtype, left_bits <= left_width && right_bits <= right_width);
  Report report;
  int parts = 0;
  for (int left_shift = 0; left_shift < left_bits; left_shift += left_width) {
    const DigitProduct multiply = left.product_by({.shift = left_shift, .width = left_width});
    for (int right_shift = 0; right_shift < right_bits; right_shift += right_width) {
      const Result part = multiply(digit_of(integers, {.shift = right_shift, .width = right_width}));
      total.add(part, left_shift + right_shift);
      if (++parts == 1) {
        report = part.report;
      } else {
        merge_into(report, part.report);
      }
    }
  }
  Array product = total.finish();
  report.method += fmt::format(", as {} exact float64 product{}", parts, parts == 1 ? "" : "s");
  report.seconds = watch.seconds();
  return {std::move(product), std::move(report)};
}

}  // namespace certa::arrays::integers
