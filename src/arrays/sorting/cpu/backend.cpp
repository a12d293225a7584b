// Sorting's backend for the CPU: a radix sort of pairs, a sample sort of numbers, and a serial prefix sum.
#include "arrays/sorting/backend.hpp"

#include <utility>

#include "arrays/sorting/cpu/radix_passes.hpp"
#include "arrays/sorting/cpu/sample_sort.hpp"

namespace certa::arrays::sorting {
namespace {

void exclusive_sum_on_one_thread(const runtime::Queue& queue, std::int64_t* data, std::int64_t count) {
  constexpr std::int64_t elements_between_polls = 1 << 20;
  std::int64_t total = 0;
  for (std::int64_t begin = 0; begin < count; begin += elements_between_polls) {
    queue.throw_if_cancelled();
    const std::int64_t end = std::min(count, begin + elements_between_polls);
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t element = std::exchange(data[i], total);
      total += element;
    }
  }
}

}  // namespace

const Backend cpu_backend{
    .sort_pairs = run_radix_passes, .sort_numbers = sample_sort, .exclusive_sum = exclusive_sum_on_one_thread};

}  // namespace certa::arrays::sorting
