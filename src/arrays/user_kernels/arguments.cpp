// Matches a caller's arguments to the types of a kernel's parameters.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "arrays/user_kernels/compiled.hpp"
#include "certa/error.hpp"
#include "io/text.hpp"

namespace certa::arrays::user_kernels {
namespace {

struct KnownType {
  std::string_view name;
  /// The array that a pointer to it takes.
  std::optional<DType> dtype;
  /// For an integer: the bits of its magnitude.
  int bits = 0;
  bool is_signed = false;
};

constexpr KnownType known_types[]{{"bool", DType::uint8, 1},
                                  {"char", DType::uint8, 7, true},
                                  {"signed char", DType::uint8, 7, true},
                                  {"unsigned char", DType::uint8, 8},
                                  {"short", {}, 15, true},
                                  {"unsigned short", {}, 16},
                                  {"int", DType::int32, 31, true},
                                  {"unsigned int", DType::int32, 32},
                                  {"long", DType::int64, 63, true},
                                  {"unsigned long", DType::int64, 63},
                                  {"long long", DType::int64, 63, true},
                                  {"unsigned long long", DType::int64, 63},
                                  {"float", DType::float32},
                                  {"double", DType::float64},
                                  {"float2", DType::complex64},
                                  {"double2", DType::complex128},
                                  {"float3", DType::float32},
                                  {"float4", DType::float32}};

KnownType type_of(std::string_view parameter) {
  parameter.remove_suffix(parameter.ends_with('*') ? 1 : 0);
  for (const std::string_view qualifier : {" volatile", " const"}) {
    parameter.remove_suffix(parameter.ends_with(qualifier) ? qualifier.size() : 0);
  }
  const auto* const found = std::ranges::find(known_types, parameter, &KnownType::name);
  return found != std::end(known_types) ? *found : KnownType{parameter, {}};
}

}  // namespace

bool is_written(const std::string& parameter) { return !parameter.ends_with(" const*"); }

std::uint64_t convert_argument(const Compiled& kernel, std::size_t index, const KernelArgument& argument) {
  const std::string& parameter = kernel.parameters[index];
  const KnownType type = type_of(parameter);
  const Array* const array = std::get_if<Array>(&argument);
  const std::int64_t* const whole = std::get_if<std::int64_t>(&argument);
  const double real = whole != nullptr   ? static_cast<double>(*whole)
                      : array == nullptr ? std::get<double>(argument)
                                         : 0;
  const auto refusal = [&](const std::string& remedy) {
    const std::string given = array != nullptr   ? fmt::format("an array of {}", name(array->dtype()))
                              : whole != nullptr ? fmt::format("the integer {}", *whole)
                                                 : fmt::format("the real number {}", real);
    return Error(ErrorCode::invalid_argument,
                 fmt::format("kernel {}: argument {} of {} is {}, but its parameter is {}", io::quoted(kernel.name),
                             index + 1, kernel.parameters.size(), given, parameter),
                 remedy);
  };
  if (parameter.ends_with('*')) {
    const DType wanted = type.dtype.value_or(DType::uint8);
    if (array == nullptr || (array->dtype() != wanted && type.name != "void")) {
      throw refusal(fmt::format("Pass an array of {}.", name(wanted)));
    }
    return 0;
  }
  if (type.bits > 0) {
    if (whole == nullptr || (*whole >> type.bits != 0 && !(type.is_signed && *whole >> type.bits == -1))) {
      throw refusal("Pass an integer in that type's range, or widen the parameter.");
    }
    return *whole;
  }
  if (type.name != "float" && type.name != "double") {
    throw refusal("Give the kernel pointers and plain numbers, and pass a struct by its fields.");
  }
  if (array != nullptr ||
      (type.name == "float" && std::isfinite(real) && std::abs(real) > std::numeric_limits<float>::max())) {
    throw refusal("Pass a number in that type's range.");
  }
  return type.name == "float" ? std::bit_cast<std::uint32_t>(static_cast<float>(real))
                              : std::bit_cast<std::uint64_t>(real);
}

}  // namespace certa::arrays::user_kernels
