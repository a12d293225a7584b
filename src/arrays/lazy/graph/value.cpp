// Adds values to the graph, and searches it. See value.hpp.
#include "arrays/lazy/graph/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "arrays/lazy/graph/types.hpp"
#include "runtime/arrays.hpp"

namespace certa::arrays::lazy {
namespace {

/// This bounds the recursion of the planner and of the destructors.
constexpr int max_depth = 400;
/// A graph may keep this many bytes alive that the user has let go of, or else twice its own result.
constexpr std::int64_t max_orphaned_bytes = 256 << 20;
/// `held_bytes` counts a value once for each path to it, so it can grow exponentially.
constexpr std::int64_t max_counted_bytes = std::int64_t{1} << 60;

/// A search of the graph marks the values that it has seen with a number of its own, which is faster than a set.
class Walk {
 public:
  bool is_first_visit(Value& value) const { return std::exchange(value.last_walk, number_) != number_; }

 private:
  static inline std::atomic<std::uint64_t> walks = 0;
  std::uint64_t number_ = ++walks;
};

/// What a pending call holds now, and will need for its result.
std::int64_t bytes_of_call(const Value& value) {
  return value.kind == Kind::call ? value.routine->captured_bytes + value.bytes() : 0;
}

/// Throws if no array can have the value's shape. Shapes that are far from the limit skip that slower test.
std::int64_t size_of_new_array(const Value& value) {
  double size = 1;
  for (const std::int64_t length : value.shape) {
    size *= length > 0 ? static_cast<double>(length) : HUGE_VAL;
  }
  const bool is_usual = size < 0x1p40 && value.shape.size() <= PerAxis::static_capacity;
  return is_usual ? static_cast<std::int64_t>(size)
                  : runtime::bytes_of(value.dtype, value.shape) / item_size(value.dtype);
}

/// Calls `visit` for each pending value that has `value` as an operand, and forgets the other readers.
template <class Visit>
void for_each_reader(Value& value, const Visit& visit) {
  const auto is_finished = [&](const std::weak_ptr<Value>& weak) {
    const std::shared_ptr<Value> reader = weak.lock();
    if (!reader || reader->is_ready()) {
      return true;
    }
    visit(reader);
    return false;
  };
  value.readers.erase(std::remove_if(value.readers.begin(), value.readers.end(), is_finished), value.readers.end());
}

void add_reader(Value& value, const std::shared_ptr<Value>& reader) {
  // Pruning only when the list is full costs a constant time for each reader.
  if (value.readers.size() == value.readers.capacity()) {
    for_each_reader(value, [](const std::shared_ptr<Value>& /*pending*/) {});
    value.readers.reserve(2 * value.readers.size());
  }
  value.readers.push_back(reader);
}

/// Calls `visit` once for each value that the pending `root` depends on.
template <class Visit>
void for_each_input(const Value& root, const Visit& visit) {
  const Walk walk;
  for (std::vector<const Value*> stack{&root}; !stack.empty();) {
    const Value* const value = stack.back();
    stack.pop_back();
    for (const View& operand : value->operands) {
      if (operand.value && walk.is_first_visit(*operand.value)) {
        visit(*operand.value);
        stack.push_back(operand.value.get());
      }
    }
  }
}

}  // namespace

View record(Value&& value) {
  value.size = size_of_new_array(value);
  Layout layout = Layout::row_major(value.shape);
  auto added = std::make_shared<Value>(std::move(value));
  added->can_fail = can_fault(*added) || added->provenance.non_finite == detail::NonFinite::raise;
  added->held_bytes = bytes_of_call(*added);
  for (const View& view : added->operands) {
    if (Value* const operand = view.value.get()) {
      add_reader(*operand, added);
      const bool is_ready = operand->is_ready();
      added->depth = std::max(added->depth, is_ready ? 1 : operand->depth + 1);
      added->held_bytes =
          std::min(added->held_bytes + (is_ready ? operand->bytes() : operand->held_bytes), max_counted_bytes);
      added->reads_shared_memory |= is_ready ? operand->is_shared() : operand->reads_shared_memory;
      added->can_fail |= !is_ready && operand->can_fail;
    }
  }
  return {.value = std::move(added), .layout = std::move(layout)};
}

bool can_fault(const Value& value) {
  if (value.kind == Kind::call) {
    return value.routine->can_overflow;
  }
  if (value.provenance.wraps_integers || category_of(value.dtype) != Category::integer) {
    return false;
  }
  using enum Operation;
  switch (value.kind) {
    case Kind::convert: return result_type(value.operands[0].dtype(), value.dtype) != value.dtype;
    case Kind::reduce: return value.reducer != Reducer::signed_maximum;
    case Kind::apply:
      return std::ranges::count(
                 std::array{negative, abs, add, subtract, multiply, floor_divide, remainder, pow, checked_index},
                 value.operation) > 0;
    default: return false;
  }
}

View ready_view(std::shared_ptr<void> memory, DType dtype, PerAxis shape) {
  Layout layout = Layout::row_major(shape);
  return {.value = std::make_shared<Value>(
              Value{.dtype = dtype, .shape = std::move(shape), .size = layout.size(), .memory = std::move(memory)}),
          .layout = std::move(layout)};
}

Array array_in(const std::shared_ptr<void>& memory, std::shared_ptr<runtime::Seal> seal, DType dtype,
               const Layout& layout, Device device) {
  char* const first = static_cast<char*>(memory.get()) + (layout.size() > 0 ? layout.offset * item_size(dtype) : 0);
  Array array = Array::borrow(first, dtype, layout.shape, layout.is_contiguous() ? Shape() : Shape(layout.strides),
                              device, [memory] {});
  array.set_seal(std::move(seal));
  return array;
}

std::string place_in_source(const Provenance& where) {
  return where.file != nullptr ? fmt::format(" ({}, line {})", where.file, where.line) : "";
}

std::vector<std::shared_ptr<Value>> dependent_arrays(Value& value) {
  std::vector<std::shared_ptr<Value>> found;
  const Walk walk;
  for (std::vector<Value*> stack{&value}; !stack.empty();) {
    Value* const next = stack.back();
    stack.pop_back();
    for_each_reader(*next, [&](const std::shared_ptr<Value>& reader) {
      if (walk.is_first_visit(*reader)) {
        reader->has_storage ? found.push_back(reader) : stack.push_back(reader.get());
      }
    });
  }
  return found;
}

bool depends_on(const Value& value, const Value& other) {
  bool is_found = false;
  for_each_input(value, [&](const Value& input) { is_found = is_found || &input == &other; });
  return is_found;
}

bool is_due(Value& value) {
  const std::int64_t max_bytes = std::max(max_orphaned_bytes, 2 * value.bytes());
  if (value.held_bytes > max_bytes) {
    value.held_bytes = bytes_of_call(value);
    for_each_input(value, [&](const Value& input) {
      value.held_bytes += input.is_ready() && !input.has_storage ? input.bytes() : bytes_of_call(input);
    });
  }
  return value.depth > max_depth || value.held_bytes > max_bytes || value.reads_shared_memory;
}

}  // namespace certa::arrays::lazy
