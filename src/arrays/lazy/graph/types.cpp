// NumPy's promotion of types, as its proposal NEP 50 has it. It extends that of the array API standard.
#include "arrays/lazy/graph/types.hpp"

#include <fmt/core.h>

#include "certa/error.hpp"
#include "runtime/arrays.hpp"

namespace certa::arrays::lazy {
namespace {

/// Whether float32, or complex64, holds every value of the type.
bool fits_single_precision(DType dtype) {
  return category_of(dtype) <= Category::integer ? item_size(dtype) <= 2 : runtime::real_type(dtype) == DType::float32;
}

DType common_integer(DType a, DType b) {
  if (is_unsigned(a) == is_unsigned(b)) {
    return item_size(a) >= item_size(b) ? a : b;
  }
  // The signed type must be wider than the unsigned one.
  switch (is_unsigned(a) ? std::max(2 * item_size(a), item_size(b)) : std::max(item_size(a), 2 * item_size(b))) {
    case 2: return DType::int16;
    case 4: return DType::int32;
    case 8: return DType::int64;
    default: return DType::float64;
  }
}

bool takes(Takes kind, Category category) {
  switch (kind) {
    case Takes::numbers: return category != Category::boolean;
    case Takes::real_numbers: return category == Category::integer || category == Category::real;
    case Takes::ordered:
    case Takes::real_floating: return category != Category::complex;
    case Takes::integers: return category == Category::integer;
    case Takes::bits: return category <= Category::integer;
    default: return true;
  }
}

}  // namespace

Category category_of(DType dtype) {
  if (dtype == DType::boolean) {
    return Category::boolean;
  }
  if (runtime::is_complex(dtype)) {
    return Category::complex;
  }
  return dtype == DType::float32 || dtype == DType::float64 ? Category::real : Category::integer;
}

bool is_unsigned(DType dtype) {
  return dtype == DType::uint8 || dtype == DType::uint16 || dtype == DType::uint32 || dtype == DType::uint64;
}

DType computed_type(DType dtype) {
  if (category_of(dtype) <= Category::integer) {
    return dtype == DType::uint64 ? dtype : DType::int64;
  }
  return dtype == DType::complex64 ? DType::complex128 : dtype;
}

DType default_type(const LazyScalar& scalar) {
  return std::visit([]<class T>(const T&) { return dtype_of<T>(); }, scalar);
}

DType type_beside(DType dtype, const LazyScalar& scalar) {
  const DType own = default_type(scalar);
  if (category_of(own) <= category_of(dtype)) {
    return dtype;
  }
  return dtype == DType::float32 ? DType::complex64 : own;
}

DType operand_type(const OperationEntry& entry, DType promoted) {
  const Category category = category_of(promoted);
  if (!takes(entry.takes, category)) {
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("{}: the operands promote to {}, which this function does not take", entry.name, name(promoted)),
        category == Category::complex   ? "Pass the absolute values or the real parts."
        : category == Category::boolean ? "Use the logical functions, or convert the booleans with astype."
                                        : "Convert them to one integer type with astype.");
  }
  if (entry.takes == Takes::truths) {
    return DType::boolean;
  }
  if ((entry.takes == Takes::floating || entry.takes == Takes::real_floating) && category <= Category::integer) {
    // NumPy would give float16 or float32 for the shortest integers, but not in a division.
    return fits_single_precision(promoted) && entry.value != Operation::divide ? DType::float32 : DType::float64;
  }
  return promoted;
}

DType result_type_of(const OperationEntry& entry, DType operands) {
  switch (entry.gives) {
    case Gives::truth: return DType::boolean;
    case Gives::real: return runtime::real_type(operands);
    case Gives::complex: return result_type(operands, DType::complex64);
    default: return operands;
  }
}

std::optional<Number> number_of(const LazyScalar& scalar, DType dtype) {
  bool fault = false;
  const auto convert = [&]<class From>(From from) {
    return math::visit_any(dtype, [&]<class To>(To) { return Number::of(converted<To>(from, fault)); });
  };
  const Number number = std::visit(
      [&]<class T>(T given) {
        if constexpr (std::is_class_v<T>) {
          return convert(Complex{given.real(), given.imag()});
        } else {
          return convert(Computed<T>{given});
        }
      },
      scalar);
  return fault ? std::nullopt : std::optional(number);
}

std::string text_of(Number number, DType dtype) {
  return visit_computed(dtype, [&]<class T>(T) -> std::string {
    if constexpr (math::is_complex_type<T>) {
      return fmt::format("({}{:+}j)", number.as<T>().re, number.as<T>().im);
    } else {
      // The sign of a NaN means nothing, and differs between devices.
      return math::is_nan(number.as<T>()) ? "nan" : fmt::format("{}", number.as<T>());
    }
  });
}

}  // namespace certa::arrays::lazy

certa::DType certa::result_type(DType a, DType b) {
  using namespace arrays::lazy;
  if (a == b || a == DType::boolean || b == DType::boolean) {
    return a == DType::boolean ? b : a;
  }
  const bool is_single = fits_single_precision(a) && fits_single_precision(b);
  switch (std::max(category_of(a), category_of(b))) {
    case Category::complex: return is_single ? DType::complex64 : DType::complex128;
    case Category::real: return is_single ? DType::float32 : DType::float64;
    default: return common_integer(a, b);
  }
}
