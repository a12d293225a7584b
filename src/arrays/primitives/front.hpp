// What the primitives' fronts share.
#pragma once

#include "arrays/primitives/numbers.hpp"
#include "certa/primitives.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::primitives {

using runtime::is_integer;

inline AnyArray any_array(const Array& array) { return {array.data(), array.dtype()}; }

void require_numeric(std::string_view operation, DType dtype);
/// Also refuses complex numbers.
void require_ordered(std::string_view operation, DType dtype);
/// Throws unless the two have one shape.
void require_same_shape(std::string_view operation, const Array& a, const Array& b);

/// The axis counted from 0. Throws if the shape has none such.
int axis_within(std::string_view operation, const Shape& shape, int axis);
Lines lines_of(std::string_view operation, const Shape& shape, Axis axis);

/// Throws for an integer overflow, unless the check failed too. A floating-point one is inconclusive, with a warning.
void add_judgement(std::string_view operation, runtime::AttemptReport& verdict, const Judgement& judgement);

/// Runs `compute` on row-major operands on the queue's device, and leaves what it returns where they were.
using Compute =
    std::function<std::vector<Array>(const runtime::Queue&, const std::vector<Array>&, runtime::AttemptReport&)>;
std::pair<std::vector<Array>, Report> run_primitive(Context& context, std::string_view operation, const char* method,
                                                    const char* check, const std::vector<Array>& operands,
                                                    const Compute& compute);

inline Result first_of(std::pair<std::vector<Array>, Report> done) { return {done.first[0], std::move(done.second)}; }

/// An integer array as the other integer type, which holds its values.
Array as_integers(const runtime::Queue& queue, const Array& array, DType dtype);

}  // namespace certa::arrays::primitives
