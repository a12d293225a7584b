// Records operations on views as pending values. Nothing here evaluates anything.
#pragma once

#include "arrays/lazy/graph/types.hpp"
#include "arrays/lazy/graph/value.hpp"

namespace certa::arrays::lazy {

/// An operand whose type is its own, or a plain number that takes the other operand's.
using Term = std::variant<View, LazyScalar>;

enum class Reduction { sum, min, max };

/// Records the values that one call of the user's makes. Its errors, and those that the values give later, name that
/// call.
class Recorder {
 public:
  Recorder(const char* name, Provenance provenance) : name_(name), provenance_(provenance) {}

  // elementwise.cpp
  View constant(const LazyScalar& scalar, DType dtype, PerAxis shape = {}) const;
  /// The offset of each element of `layout`.
  View positions(Layout layout) const;
  /// Always a new value, even if the type is the same.
  View convert(const View& x, DType dtype) const;
  View apply(Operation operation, const View& x) const;
  View apply(Operation operation, const Term& a, const Term& b) const;
  View select(const View& condition, const Term& a, const Term& b) const;
  View call(detail::LazyRoutine routine, std::vector<View> operands) const;
  /// `term` as a view of the given type and shape.
  View conformed(const Term& term, DType dtype, const PerAxis& shape) const;

  // indexing.cpp
  /// The offsets, from that of `array`, of the elements that `indices` select along its leading axes.
  View offsets_of(const Layout& array, std::span<const View> indices) const;
  View gather(const View& array, const View& offsets) const;

  // reductions.cpp
  View reduce(Reduction reduction, const View& x, const Axes& axes) const;
  /// The operand's lines must be those of `lines` in row-major order, and it must have the reducer's type.
  View reduce_lines(Reducer reducer, const View& x, math::AxisLayout lines, PerAxis shape) const;

  /// A recorder whose integer arithmetic wraps round, for the steps that cannot overflow or are meant to.
  Recorder wrapping() const;

 private:
  View add(Value&& value) const;
  View formula(Operation operation, DType result, std::vector<View> operands) const;
  View narrowed(View wide, DType dtype) const;
  std::optional<View> compare_mixed_signs(Operation operation, const Term& a, const Term& b) const;
  std::optional<View> simple_power(const View& base, const LazyScalar& exponent) const;
  View maximum(const View& x, math::AxisLayout lines, const PerAxis& shape) const;
  View sum(const View& x, math::AxisLayout lines, const PerAxis& shape) const;

  const char* name_;
  Provenance provenance_;
};

}  // namespace certa::arrays::lazy
