// The names of the enumerations that every capability and front end shares. See base/names.hpp.
#pragma once

#include "base/error_names.hpp"
#include "base/names.hpp"
#include "certa/array.hpp"
#include "certa/context.hpp"
#include "certa/error.hpp"
#include "certa/report.hpp"

namespace certa::runtime {

/// What one line of `doctor` says of its subject. Only what has computed a known answer is `usable`. A driver or a
/// library that merely loads is `found`.
enum class FindingState { usable, found, not_usable };

}  // namespace certa::runtime

template <>
inline constexpr auto certa::base::name_table<certa::Check> = std::to_array<Named<Check>>({
    {Check::on, "on"},
    {Check::off, "off"},
    {Check::strict, "strict"},
});

/// These are also NumPy's names.
template <>
inline constexpr auto certa::base::name_table<certa::DType> = std::to_array<Named<DType>>({
    {DType::uint8, "uint8"},
    {DType::int32, "int32"},
    {DType::int64, "int64"},
    {DType::float32, "float32"},
    {DType::float64, "float64"},
    {DType::complex64, "complex64"},
    {DType::complex128, "complex128"},
    {DType::boolean, "bool"},
    {DType::int8, "int8"},
    {DType::int16, "int16"},
    {DType::uint16, "uint16"},
    {DType::uint32, "uint32"},
    {DType::uint64, "uint64"},
});

template <>
inline constexpr auto certa::base::name_table<certa::Outcome> = std::to_array<Named<Outcome>>({
    {Outcome::passed, "passed"},
    {Outcome::inconclusive, "inconclusive"},
    {Outcome::off, "off"},
    {Outcome::none, "none"},
});

template <>
inline constexpr auto certa::base::name_table<certa::runtime::FindingState> =
    std::to_array<Named<runtime::FindingState>>({
        {runtime::FindingState::usable, "usable"},
        {runtime::FindingState::found, "found"},
        {runtime::FindingState::not_usable, "not usable"},
    });
