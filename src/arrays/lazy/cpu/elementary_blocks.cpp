// See elementary_blocks.hpp.
#include "arrays/lazy/cpu/elementary_blocks.hpp"

#include "arrays/lazy/formulas/formula.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/lazy/cpu/elementary_blocks.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::lazy::HWY_NAMESPACE {
namespace {

template <Operation Op, class T>
HWY_NOINLINE void apply_to_values(const T* __restrict arguments, int count, T* __restrict results) {
  // The rare arguments that need the C library would keep the loop from being vectorised, so they have a second one.
  Signed has_rare = 0;
  for (int i = 0; i < count; ++i) {
    results[i] = static_cast<T>(moderate_form<Op>(arguments[i]));
    has_rare |= is_moderate<Op>(arguments[i]) ? 0 : 1;
  }
  for (int i = 0; has_rare != 0 && i < count; ++i) {
    results[i] = is_moderate<Op>(arguments[i]) ? results[i] : library_formula<Op>(arguments[i], arguments[i]);
  }
}

HWY_FLATTEN void apply_on_target(Operation operation, DType dtype, const void* arguments, int count, void* results) {
  visit_operation(operation, dtype, [&]<Operation Op, class T> {
    if constexpr (has_moderate_form<Op, T>) {
      apply_to_values<Op>(static_cast<const T*>(arguments), count, static_cast<T*>(results));
    }
  });
}

}  // namespace
}  // namespace certa::arrays::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::lazy {

HWY_EXPORT(apply_on_target);

void apply_elementary(Operation operation, DType dtype, const void* arguments, int count, void* results) {
  HWY_DYNAMIC_DISPATCH(apply_on_target)(operation, dtype, arguments, count, results);
}

}  // namespace certa::arrays::lazy
#endif
