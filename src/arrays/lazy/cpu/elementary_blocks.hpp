// The functions that have a moderate form (formulas/real.hpp), on a block of values. They are bound by arithmetic and
// are few, so they are compiled for AVX-512 too, unlike the interpreter's other loops.
#pragma once

#include "certa/dtype.hpp"
#include "certa/operation.hpp"

namespace certa::arrays::lazy {

/// `arguments` and `results` are separate arrays of float32 or of float64.
void apply_elementary(Operation operation, DType dtype, const void* arguments, int count, void* results);

}  // namespace certa::arrays::lazy
