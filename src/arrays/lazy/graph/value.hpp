// The graph of recorded operations.
//
// A Value is one version of an array's elements. It is *pending* while it is only an operation on other values, and
// *ready* once it has memory. A Storage is what the user's array and all its views share, and it points to their
// current value. Assigning to the whole of a storage gives it a new value, so the pending operations on the old one are
// not disturbed.
#pragma once

#include "arrays/lazy/graph/layout.hpp"
#include "arrays/lazy/program/reducers.hpp"
#include "certa/detail/lazy_routine.hpp"

namespace certa::arrays::lazy {

using detail::Provenance;

struct Value;

/// A strided view of a value, which lies in memory in row-major order.
struct View {
  std::shared_ptr<Value> value;
  Layout layout;

  DType dtype() const;
  const PerAxis& shape() const { return layout.shape; }
  /// Whether it shows all of the value, in its own order.
  bool is_whole() const;
};

/// How a pending value is computed. Its operands have its own shape, unless this says otherwise.
enum class Kind : std::uint8_t {
  ready,
  constant,
  /// Each element is its offset in the value's one operand, which is a layout with no value.
  positions,
  /// `operation` of one operand or two.
  apply,
  /// Its operand, converted to this value's type.
  convert,
  /// The second operand where the first is true, and otherwise the third.
  select,
  /// The elements of the second operand's value, at the offsets in the first from that view's own offset.
  gather,
  /// `reducer` of the lines of its operand, which `lines` describes.
  reduce,
  /// `routine` of its operands, which may have any shapes.
  call,
};

struct Value {
  Kind kind = Kind::ready;
  DType dtype{};
  PerAxis shape{};
  std::int64_t size = 0;
  std::vector<View> operands{};
  Operation operation{};
  Number constant{};
  Reducer reducer{};
  math::AxisLayout lines{};
  std::shared_ptr<const detail::LazyRoutine> routine{};

  /// The user's name for the operation, and where it was recorded.
  const char* name = "";
  Provenance provenance{};
  /// Whether it only rounds or narrows its operand, and so is part of that operand's operation.
  bool is_narrowing = false;
  /// The longest chain of pending values that ends here, and about the bytes of the ready values that it keeps alive
  /// and of the calls that it has still to make.
  int depth = 0;
  std::int64_t held_bytes = 0;
  bool reads_shared_memory = false;
  /// Whether its evaluation could be refused, because a pending value in it can fault or must not give NaN.
  bool can_fail = false;
  /// Whether the search for NaNs has passed this call, and so may keep its result when it has to compute it again.
  bool is_examined = false;

  /// The first element of a ready value. It is null if the value is empty.
  std::shared_ptr<void> memory{};
  /// The checksum of the buffer that the memory lies in, or null.
  std::shared_ptr<runtime::Seal> seal{};
  /// Whether another library owns the memory. Such a value has no layout of its own: only its views know where it lies.
  bool is_foreign = false;
  /// It is alive while the memory is lent to another library.
  std::weak_ptr<void> loan{};
  /// The pending values that have this one as an operand, among others that no longer do.
  boost::container::small_vector<std::weak_ptr<Value>, 2> readers{};
  /// Whether it is the current value of a user's array.
  bool has_storage = false;
  /// The number of the latest search that came by.
  std::uint64_t last_walk = 0;

  bool is_ready() const { return kind == Kind::ready; }
  /// Whether code outside certa can see or change its memory at any time.
  bool is_shared() const { return is_foreign || !loan.expired(); }
  std::int64_t bytes() const { return size * item_size(dtype); }
};

inline DType View::dtype() const { return value->dtype; }
inline bool View::is_whole() const {
  return !value->is_foreign && layout.offset == 0 && layout.size() == value->size && layout.is_contiguous();
}

/// Adds a pending value to the graph, and returns the view of all of it. It fills in the value's size and depth.
View record(Value&& value);

/// Whether computing the value from its operands can give the error of an overflow or a bad index.
bool can_fault(const Value& value);

/// A ready value of the given shape.
View ready_view(std::shared_ptr<void> memory, DType dtype, PerAxis shape);

/// The elements of `memory` that a layout shows, as an Array that keeps the memory alive.
Array array_in(const std::shared_ptr<void>& memory, std::shared_ptr<runtime::Seal> seal, DType dtype,
               const Layout& layout, Device device);

/// Such as " (model.py, line 7)", or nothing if the place is unknown.
std::string place_in_source(const Provenance& where);

/// The pending values of users' arrays that depend on `value`, as far as no other such value lies between.
std::vector<std::shared_ptr<Value>> dependent_arrays(Value& value);

/// Whether the pending `value` depends on `other`.
bool depends_on(const Value& value, const Value& other);

/// Whether a newly recorded value should be evaluated at once: it reads shared memory, or its graph has grown so deep
/// or holds so much memory that it would otherwise do so without limit.
bool is_due(Value& value);

}  // namespace certa::arrays::lazy
