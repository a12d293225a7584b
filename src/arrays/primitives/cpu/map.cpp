// The CPU's loop for maps. It loads, computes and stores a block at a time. The choices of type and of operation are
// then made once for a block, and each of the three steps is a plain loop that the compiler can vectorise.
#include "arrays/primitives/cpu/loops.hpp"
#include "cpu/without_avx512.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/primitives/cpu/map.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::primitives::HWY_NAMESPACE {
namespace {

/// The blocks of both operands and of the result fit in the first-level cache together.
constexpr int block_length = 256;

template <class To, class From>
CERTA_INLINE void convert(const From* from, int count, To* to) {
  for (int i = 0; i < count; ++i) {
    to[i] = cast<To>(from[i]);
  }
}

/// An operand that is a single number, or absent, has a stride of 0. Its block keeps what `map_blocks` filled in.
template <class Number>
void load_block(const MapOperand& operand, std::int64_t first, int count, Number* block) {
  if (operand.stride != 0) {
    visit_numeric(operand.array.dtype,
                  [&]<class T>(T) { convert(static_cast<const T*>(operand.array.data) + first, count, block); });
  }
}

template <class Number>
void store_block(const Number* block, int count, const AnyArray& y, std::int64_t first) {
  visit_numeric(y.dtype, [&]<class T>(T) {
    T* const to = static_cast<T*>(y.data) + first;
    for (int i = 0; i < count; ++i) {
      to[i] = canonical(cast<T>(block[i]));
    }
  });
}

/// `operation` is a Function or an Arithmetic. Where the caller passes a constant, the inlined loop has no branch on
/// it.
template <class T, class Operation, class Number, class... Operands>
CERTA_INLINE void evaluate_block(const Map<T>& task, Operation operation, int count, Number* y,
                                 const Operands*... operands) {
  bool overflows = false;
  for (int i = 0; i < count; ++i) {
    const auto result = evaluate(operation, typename Map<T>::Intermediate(operands[i])...);
    overflows |= task.is_overflow(result);
    y[i] = static_cast<Number>(result);
  }
  if (overflows) {
    math::atomic_increment(*task.overflows);
  }
}

/// Does `complex::multiply` for a block. Its rare second attempt has a loop of its own, so that the first is
/// vectorised.
inline void multiply_complex_block(const Complex<double>* a, const Complex<double>* b, int count, Complex<double>* y) {
  std::int64_t not_finite = 0;
  for (int i = 0; i < count; ++i) {
    y[i] = a[i] * b[i];
    not_finite += magnitude(y[i]) < HUGE_VAL ? 0 : 1;
  }
  if (not_finite > 0) {
    for (int i = 0; i < count; ++i) {
      y[i] = complex::multiply(a[i], b[i]);
    }
  }
}

template <class T, class Number>
void apply_arithmetic(const Map<T>& task, const Number* a, const Number* b, int count, Number* y) {
  switch (task.operation) {
    case Arithmetic::add: return evaluate_block(task, Arithmetic::add, count, y, a, b);
    case Arithmetic::subtract: return evaluate_block(task, Arithmetic::subtract, count, y, a, b);
    case Arithmetic::multiply:
      if constexpr (is_complex_type<T>) {
        return multiply_complex_block(a, b, count, y);
      } else {
        return evaluate_block(task, Arithmetic::multiply, count, y, a, b);
      }
    case Arithmetic::divide: return evaluate_block(task, Arithmetic::divide, count, y, a, b);
    case Arithmetic::minimum: return evaluate_block(task, Arithmetic::minimum, count, y, a, b);
    case Arithmetic::maximum: return evaluate_block(task, Arithmetic::maximum, count, y, a, b);
  }
}

/// This is not inlined, because its caller's variables would be saved and restored around each call of the library.
template <class T, class Number>
HWY_NOINLINE HWY_FLATTEN void apply_library_function(const Map<T> task, const Number* x, int count, Number* y) {
  evaluate_block(task, task.function, count, y, x);
}

/// The functions that take only a few instructions have loops of their own. The others call the mathematical library,
/// beside which a branch for each element costs little.
template <class T, class Number>
void apply_function(const Map<T>& task, const Number* x, int count, Number* y) {
  switch (task.function) {
    case Function::negative: return evaluate_block(task, Function::negative, count, y, x);
    case Function::abs: return evaluate_block(task, Function::abs, count, y, x);
    default: break;
  }
  if constexpr (!is_complex_type<T>) {
    switch (task.function) {
      case Function::ceil: return evaluate_block(task, Function::ceil, count, y, x);
      case Function::floor: return evaluate_block(task, Function::floor, count, y, x);
      case Function::sqrt: return evaluate_block(task, Function::sqrt, count, y, x);
      default: break;
    }
  }
  apply_library_function(task, x, count, y);
}

/// The task is a copy, so the compiler knows that no store changes it.
template <class T>
HWY_FLATTEN void map_blocks(const Map<T> task, std::int64_t begin, std::int64_t end) {
  using Number = typename Map<T>::Number;
  Number a[block_length];
  Number b[block_length];
  Number y[block_length];
  // An operand that is one number is filled in only here.
  const std::int64_t longest_block = std::min<std::int64_t>(block_length, end - begin);
  std::fill_n(a, longest_block, task.load(task.a, begin));
  std::fill_n(b, longest_block, task.load(task.b, begin));
  for (std::int64_t first = begin; first < end; first += block_length) {
    const int count = static_cast<int>(std::min<std::int64_t>(block_length, end - first));
    load_block(task.a, first, count, a);
    load_block(task.b, first, count, b);
    if (task.is_unary()) {
      apply_function(task, a, count, y);
    } else {
      apply_arithmetic(task, a, b, count, y);
    }
    store_block(y, count, task.y, first);
  }
}

void map_range(const AnyMap& any_map, std::int64_t begin, std::int64_t end) {
  std::visit([&](const auto& task) { map_blocks(task, begin, end); }, any_map);
}

}  // namespace
}  // namespace certa::arrays::primitives::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::primitives {

HWY_EXPORT(map_range);

void map_on_cpu(const runtime::Queue& queue, const AnyMap& any_map, std::int64_t count) {
  queue.for_ranges(count, map_cost,
                   [&](std::int64_t begin, std::int64_t end) { HWY_DYNAMIC_DISPATCH(map_range)(any_map, begin, end); });
}

}  // namespace certa::arrays::primitives
#endif
