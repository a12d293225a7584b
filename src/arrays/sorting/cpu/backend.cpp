// Sorting's backend for the CPU: a radix sort of pairs, a sample sort of numbers, and a serial prefix sum.
#include "arrays/sorting/backend.hpp"

#include <utility>

#include "arrays/sorting/cpu/radix_passes.hpp"
#include "arrays/sorting/cpu/sample_sort.hpp"

namespace certa::arrays::sorting {
const Backend cpu_backend{.sort_pairs = run_radix_passes, .sort_numbers = sample_sort};

}  // namespace certa::arrays::sorting
