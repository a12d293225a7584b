// Checks each argument of a user's kernel against its parameter's type, which is known as the demangler's text, such as
// "double const*". Numbers are converted to the parameter's bits.
#include "arrays/user_kernels/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "certa/error.hpp"

namespace certa::arrays::user_kernels {
namespace {

/// A parameter's type, or the type that it points to.
struct ParameterType {
  std::string_view name;
  /// The array that a pointer to it takes. A type that no array has, such as a struct, takes raw bytes.
  DType dtype = DType::uint8;
  /// For an integer, the most bits that an argument's magnitude can have. It is 0 for any other type.
  int magnitude_bits = 0;
  bool is_signed = false;
};

/// NVRTC gives a `long` the size that it has on the host, which is 32 bits on Windows.
constexpr DType long_dtype = sizeof(long) == 4 ? DType::int32 : DType::int64;

// An integer argument is an int64, so it has at most 63 bits even for an unsigned parameter.
constexpr ParameterType known_types[]{
    {.name = "bool", .magnitude_bits = 1},
    {.name = "char", .magnitude_bits = 7, .is_signed = true},
    {.name = "signed char", .magnitude_bits = 7, .is_signed = true},
    {.name = "unsigned char", .magnitude_bits = 8},
    {.name = "short", .magnitude_bits = 15, .is_signed = true},
    {.name = "unsigned short", .magnitude_bits = 16},
    {.name = "int", .dtype = DType::int32, .magnitude_bits = 31, .is_signed = true},
    {.name = "unsigned int", .dtype = DType::int32, .magnitude_bits = 32},
    {.name = "long", .dtype = long_dtype, .magnitude_bits = std::numeric_limits<long>::digits, .is_signed = true},
    {.name = "unsigned long", .dtype = long_dtype, .magnitude_bits = sizeof(long) == 4 ? 32 : 63},
    {.name = "long long", .dtype = DType::int64, .magnitude_bits = 63, .is_signed = true},
    {.name = "unsigned long long", .dtype = DType::int64, .magnitude_bits = 63},
    {.name = "float", .dtype = DType::float32},
    {.name = "double", .dtype = DType::float64},
    {.name = "float2", .dtype = DType::complex64},
    {.name = "double2", .dtype = DType::complex128},
    {.name = "float3", .dtype = DType::float32},
    {.name = "float4", .dtype = DType::float32},
};

ParameterType underlying_type(std::string_view parameter) {
  for (const std::string_view suffix : {"*", " volatile", " const"}) {
    if (parameter.ends_with(suffix)) {
      parameter.remove_suffix(suffix.size());
    }
  }
  const auto* const known = std::ranges::find(known_types, parameter, &ParameterType::name);
  return known != std::end(known_types) ? *known : ParameterType{.name = parameter};
}

bool is_in_range(std::int64_t integer, const ParameterType& type) {
  // Only copies of the sign bit may lie above the magnitude.
  const std::int64_t high_bits = integer >> type.magnitude_bits;
  return high_bits == 0 || (type.is_signed && high_bits == -1);
}

/// Empty for an array.
std::optional<double> as_real(const KernelArgument& argument) {
  if (const auto* const integer = std::get_if<std::int64_t>(&argument)) {
    return static_cast<double>(*integer);
  }
  if (const auto* const real = std::get_if<double>(&argument)) {
    return *real;
  }
  return std::nullopt;
}

std::string description_of(const KernelArgument& argument) {
  if (const auto* const array = std::get_if<Array>(&argument)) {
    return fmt::format("an array of {}", name(array->dtype()));
  }
  if (const auto* const integer = std::get_if<std::int64_t>(&argument)) {
    return fmt::format("the integer {}", *integer);
  }
  return fmt::format("the real number {}", std::get<double>(argument));
}

BoundArgument bind_argument(std::string_view operation, const CompiledKernel& kernel, std::size_t index,
                            const KernelArgument& argument) {
  const std::string& parameter = kernel.parameters[index];
  const ParameterType type = underlying_type(parameter);
  const auto mismatch = [&](const std::string& remedy) {
    return Error(ErrorCode::invalid_argument,
                 fmt::format("{}: argument {} of {} is {}, but its parameter is {}", operation, index + 1,
                             kernel.parameters.size(), description_of(argument), parameter),
                 remedy);
  };

  if (parameter.ends_with('*')) {
    const auto* const array = std::get_if<Array>(&argument);
    if (array == nullptr || (array->dtype() != type.dtype && type.name != "void")) {
      throw mismatch(fmt::format("Pass an array of {}.", name(type.dtype)));
    }
    return {.array = array, .is_output = !parameter.ends_with(" const*")};
  }
  if (type.magnitude_bits > 0) {
    const auto* const integer = std::get_if<std::int64_t>(&argument);
    if (integer == nullptr || !is_in_range(*integer, type)) {
      throw mismatch("Pass an integer in that type's range, or widen the parameter.");
    }
    return {.bits = static_cast<std::uint64_t>(*integer)};
  }
  const std::optional<double> real = as_real(argument);
  if (type.name == "double") {
    if (!real) {
      throw mismatch("Pass a number.");
    }
    return {.bits = std::bit_cast<std::uint64_t>(*real)};
  }
  if (type.name == "float") {
    if (!real || (std::isfinite(*real) && std::abs(*real) > std::numeric_limits<float>::max())) {
      throw mismatch("Pass a number in that type's range.");
    }
    return {.bits = std::bit_cast<std::uint32_t>(static_cast<float>(*real))};
  }
  throw mismatch("Give the kernel pointers and plain numbers, and pass a struct by its fields.");
}

}  // namespace

std::vector<BoundArgument> bind_arguments(std::string_view operation, const CompiledKernel& kernel,
                                          const std::vector<KernelArgument>& arguments) {
  if (arguments.size() != kernel.parameters.size()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{} takes {} arguments ({}), and was given {}", operation, kernel.parameters.size(),
                            fmt::join(kernel.parameters, ", "), arguments.size()),
                "Pass one for each parameter.");
  }
  std::vector<BoundArgument> bound;
  bound.reserve(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    bound.push_back(bind_argument(operation, kernel, i, arguments[i]));
  }
  return bound;
}

}  // namespace certa::arrays::user_kernels
