// The functions of radix_sort.hpp and sort_numbers.hpp, which pass their work to the queue's backend.
#include "arrays/sorting/backend.hpp"
#include "arrays/sorting/radix_sort.hpp"
#include "arrays/sorting/sort_numbers.hpp"

namespace certa::arrays::sorting {

void radix_sort(const Queue& queue, Array& keys, Array& values, int key_bits) {
  const Array other_keys = queue.array(keys.dtype(), keys.shape());
  const Array other_values = queue.array(values.dtype(), values.shape());
  SortBuffers buffers{.keys = {keys.address(), other_keys.address()},
                      .values = {values.address(), other_values.address()},
                      .count = keys.size(),
                      .key_bytes = static_cast<int>(item_size(keys.dtype())),
                      .value_bytes = static_cast<int>(item_size(values.dtype())),
                      .key_bits = key_bits};
  backend_for(queue).sort_pairs(queue, buffers);
  if (buffers.current == 1) {
    keys = other_keys;
    values = other_values;
  }
}

NumberSort sort_numbers(const Queue& queue, const Array& x, const Array& y) {
  return backend_for(queue).sort_numbers(queue, x, y);
}

}  // namespace certa::arrays::sorting
