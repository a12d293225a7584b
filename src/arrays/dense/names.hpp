// The names of the dense routines and of their options, for messages, for BLAS's symbols and for Python.
#pragma once

#include "arrays/dense/routine.hpp"
#include "base/names.hpp"
#include "certa/dense.hpp"

namespace certa {

template <>
inline constexpr auto base::name_table<arrays::dense::Routine> = std::to_array<base::Named<arrays::dense::Routine>>({
    {arrays::dense::Routine::gemm, "gemm"},
    {arrays::dense::Routine::symm, "symm"},
    {arrays::dense::Routine::hemm, "hemm"},
    {arrays::dense::Routine::syrk, "syrk"},
    {arrays::dense::Routine::herk, "herk"},
    {arrays::dense::Routine::syr2k, "syr2k"},
    {arrays::dense::Routine::her2k, "her2k"},
    {arrays::dense::Routine::trmm, "trmm"},
    {arrays::dense::Routine::trsm, "trsm"},
});

template <>
inline constexpr auto base::name_table<Op> =
    std::to_array<base::Named<Op>>({{Op::none, "none"}, {Op::transpose, "transpose"}, {Op::adjoint, "adjoint"}});

template <>
inline constexpr auto base::name_table<Side> =
    std::to_array<base::Named<Side>>({{Side::left, "left"}, {Side::right, "right"}});

template <>
inline constexpr auto base::name_table<Triangle> =
    std::to_array<base::Named<Triangle>>({{Triangle::lower, "lower"}, {Triangle::upper, "upper"}});

template <>
inline constexpr auto base::name_table<Diagonal> =
    std::to_array<base::Named<Diagonal>>({{Diagonal::stored, "stored"}, {Diagonal::unit, "unit"}});

}  // namespace certa
