// The host's loop for maps. It loads, computes and stores a block at a time, so that each step is a loop with no
// branch.
#pragma once

#include "arrays/primitives/map_tasks.hpp"
#include "cpu/vectorised.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::primitives {

inline constexpr int map_block = 256;

template <class Number>
void load_block(const Operand& operand, std::int64_t first, int count, Number* block) {
  if (operand.step == 0) {
    return;
  }
  visit_numeric(operand.array.dtype, [&]<class T>(T) {
    const T* const from = static_cast<const T*>(operand.array.data) + first;
    std::transform(from, from + count, block, [](T x) { return cast<Number>(x); });
  });
}

/// `complex::multiply` for a block. Its rare second attempt has a loop of its own, so that the first is vectorised.
inline void multiply_block(const Complex<double>* a, const Complex<double>* b, int count, Complex<double>* y) {
  std::int64_t doubtful = 0;
  for (int i = 0; i < count; ++i) {
    y[i] = a[i] * b[i];
    doubtful += magnitude(y[i]) < HUGE_VAL ? 0 : 1;
  }
  for (int i = 0; doubtful > 0 && i < count; ++i) {
    y[i] = complex::multiply(a[i], b[i]);
  }
}

template <class T>
void map_range(const Map<T> task, std::int64_t begin, std::int64_t end) {
  using Number = typename Map<T>::Number;
  Number a[map_block];
  Number b[map_block];
  Number y[map_block];
  std::fill_n(a, std::min<std::int64_t>(map_block, end - begin), task.load(task.a, begin));
  std::fill_n(b, std::min<std::int64_t>(map_block, end - begin), task.load(task.b, begin));
  for (std::int64_t first = begin; first < end; first += map_block) {
    const int count = static_cast<int>(std::min<std::int64_t>(map_block, end - first));
    load_block(task.a, first, count, a);
    load_block(task.b, first, count, b);
    const auto compute = [&](auto function, const auto*... operands) {
      for (int i = 0; i < count; ++i) {
        const auto result = evaluate(function, typename Map<T>::Exact(operands[i])...);
        task.note_overflow(result);
        y[i] = static_cast<Number>(result);
      }
    };
    const auto combine = [&](Arithmetic operation) {
      if constexpr (is_complex_type<T>) {
        if (operation == Arithmetic::multiply) {
          return multiply_block(a, b, count, y);
        }
      }
      compute(operation, a, b);
    };
    if (task.b.array.data != nullptr) {
      cpu::with_constant<Arithmetic::maximum>(task.operation, combine);
    } else {
      cpu::with_constant<is_complex_type<T> ? Function::abs : Function::sqrt>(
          task.function, [&](Function function) { compute(function, a); });
    }
    visit_numeric(task.y.dtype, [&]<class Y>(Y) {
      std::transform(y, y + count, static_cast<Y*>(task.y.data) + first,
                     [](Number x) { return canonical(cast<Y>(x)); });
    });
  }
}

template <class T>
void map_on_host(const runtime::Queue& queue, const Map<T>& task, std::int64_t size) {
  queue.for_ranges(
      size, 4, [&](std::int64_t begin, std::int64_t end) { cpu::vectorised([&] { map_range(task, begin, end); }); });
}

}  // namespace certa::arrays::primitives
