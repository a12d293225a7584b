// The CPU's loop for CheckSorted (sort/tasks.hpp), in a form that the compiler vectorises.
#include "arrays/primitives/cpu/loops.hpp"
#include "cpu/checksum.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/primitives/cpu/check_sorted.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::primitives::HWY_NAMESPACE {
namespace {

template <class T>
HWY_FLATTEN SortFindings check_range(const CheckSorted<T> check, std::int64_t begin, std::int64_t end) {
  constexpr std::int64_t elements_in_cache = 1024;
  constexpr std::int64_t item = sizeof(T);
  SortFindings found{};
  for (std::int64_t first = begin; first < end; first += elements_in_cache) {
    const std::int64_t stop = std::min(first + elements_in_cache, end);
    found.operand_checksum += cpu::checksum(check.x, first * item, stop * item);
    found.result_checksum += cpu::checksum(check.y, first * item, stop * item);
    for (std::int64_t line = first - first % check.length; line < stop; line += check.length) {
      const std::int64_t line_stop = std::min(line + check.length, stop);
      std::uint64_t hashes = 0;
      for (std::int64_t i = std::max(first, line); i < line_stop; ++i) {
        hashes += check.hash_difference(i, line);
      }
      const auto count_descents = [&](bool descending) {
        Bits<T> descents = 0;
        for (std::int64_t i = std::max(first, line + 1); i < line_stop; ++i) {
          descents += comes_before(check.y[i], check.y[i - 1], descending) ? 1 : 0;
        }
        return descents;
      };
      found.hashes.value += hashes;
      // The loop is vectorised only if its direction is a constant.
      found.violations.count += check.descending ? count_descents(true) : count_descents(false);
    }
  }
  check.deposit(found);
  return found;
}

SortFindings check_sorted_range(const OfAnyOrderedType<CheckSorted>& any_check, std::int64_t begin, std::int64_t end) {
  return std::visit([&](const auto& check) { return check_range(check, begin, end); }, any_check);
}

}  // namespace
}  // namespace certa::arrays::primitives::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::primitives {

HWY_EXPORT(check_sorted_range);

CheckResult check_sorted_on_cpu(const runtime::Queue& queue, const OfAnyOrderedType<CheckSorted>& any_check) {
  const std::int64_t count = std::visit([](const auto& check) { return check.size; }, any_check);
  std::atomic<std::uint64_t> hashes = 0;
  std::atomic<std::uint64_t> descents = 0;
  queue.for_ranges(count, /*cost=*/1, [&](std::int64_t begin, std::int64_t end) {
    const SortFindings found = HWY_DYNAMIC_DISPATCH(check_sorted_range)(any_check, begin, end);
    hashes += found.hashes.value;
    descents += found.violations.count;
  });
  return SortFindings{.hashes = {hashes}, .violations = {descents}, .operand_checksum = 0, .result_checksum = 0}
      .as_check();
}

}  // namespace certa::arrays::primitives
#endif
