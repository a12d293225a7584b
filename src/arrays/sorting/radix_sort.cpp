#include "arrays/sorting/radix_sort.hpp"

#include <numeric>
#include <utility>
#include <vector>

#include "arrays/sorting/cuda/cub_calls.hpp"
#include "cpu/thread_pool.hpp"
#include "cuda/build.hpp"

namespace certa::arrays::sorting {
namespace {

/// CUB is called twice: for the size of its scratch memory, and then with it.
template <class Call>
void call_cub(const Queue& queue, const char* name, const Call& call) {
  std::size_t bytes = 0;
  int status = call(nullptr, bytes);
  if (status == 0) {
    status = call(queue.allocate(static_cast<std::int64_t>(bytes) + 1).get(), bytes);
  }
  if (status != 0) {
    cuda::fail(status, name);
  }
}

/// One stable pass by a digit. Returns false, having moved nothing, if all keys share that digit.
template <class Key, class Value>
bool distribute(int threads, const SortBuffers& buffers, int shift, int digit_bits) {
  const auto* const keys = static_cast<const Key*>(buffers.keys[buffers.current]);
  const auto* const values = static_cast<const Value*>(buffers.values[buffers.current]);
  auto* const new_keys = static_cast<Key*>(buffers.keys[1 - buffers.current]);
  auto* const new_values = static_cast<Value*>(buffers.values[1 - buffers.current]);
  const std::int64_t digits = std::int64_t{1} << digit_bits;
  const std::int64_t pieces = std::clamp<std::int64_t>(buffers.count >> 16, 1, threads);
  std::vector<std::int64_t> places(pieces * digits);
  const auto for_each_key = [&](const auto& visit) {
    cpu::parallel_for(threads, pieces, [&, shift](std::int64_t piece) {
      std::int64_t* const mine = places.data() + piece * digits;
      const auto mask = static_cast<Key>(digits - 1);
      for (std::int64_t k = buffers.count * piece / pieces, end = buffers.count * (piece + 1) / pieces; k < end; ++k) {
        visit(k, mine[keys[k] >> shift & mask]);
      }
    });
  };
  for_each_key([](std::int64_t, std::int64_t& count) { ++count; });
  for (std::int64_t digit = 0, total = 0; digit < digits; ++digit) {
    const std::int64_t before = total;
    for (std::int64_t piece = 0; piece < pieces; ++piece) {
      total += std::exchange(places[piece * digits + digit], total);
    }
    if (total - before == buffers.count) {
      return false;
    }
  }
  for_each_key([=](std::int64_t k, std::int64_t& place) {
    const std::int64_t to = place++;
    new_keys[to] = keys[k];
    new_values[to] = values[k];
  });
  return true;
}

void sort_on_host(int threads, SortBuffers& buffers) {
  // More streams than this overflow the first-level cache.
  const int widest_digit = buffers.count < 4096 ? 6 : 9;
  const int passes = (buffers.key_bits + widest_digit - 1) / widest_digit;
  for (int shift = 0; shift < buffers.key_bits;) {
    const int bits = std::min((buffers.key_bits + passes - 1) / passes, buffers.key_bits - shift);
    buffers.current ^= visit_sort_types(buffers, [&]<class Key, class Value>(Key, Value) {
      return distribute<Key, Value>(threads, buffers, shift, bits);
    });
    shift += bits;
  }
}

}  // namespace

void radix_sort(const Queue& queue, Array& keys, Array& values, int key_bits) {
  const Array other_keys = queue.array(keys.dtype(), keys.shape());
  const Array other_values = queue.array(values.dtype(), values.shape());
  SortBuffers buffers{
      {keys.data(), other_keys.data()},          {values.data(), other_values.data()},        keys.size(),
      static_cast<int>(item_size(keys.dtype())), static_cast<int>(item_size(values.dtype())), key_bits};
  if (!queue.on_gpu()) {
    sort_on_host(queue.executor().threads(), buffers);
  } else if constexpr (cuda::built_with_cuda) {
    call_cub(queue, "CUB's radix sort", [&](void* scratch, std::size_t& bytes) {
      return cub_sort(scratch, bytes, buffers, queue.executor().stream().handle());
    });
  }
  if (buffers.current == 1) {
    keys = other_keys;
    values = other_values;
  }
}

void sort_on_gpu(const Queue& queue, const Array& x, const Array& y) {
  if constexpr (cuda::built_with_cuda) {
    call_cub(queue, "CUB's radix sort", [&](void* scratch, std::size_t& bytes) {
      return cub_sort_numbers(scratch, bytes, x.dtype(), x.data(), y.data(), x.size(),
                              queue.executor().stream().handle());
    });
  }
}

std::int64_t exclusive_sum(const Queue& queue, const Array& counts) {
  auto* const data = static_cast<std::int64_t*>(counts.data());
  if (!queue.on_gpu()) {
    std::exclusive_scan(data, data + counts.size(), data, std::int64_t{0});
  } else if constexpr (cuda::built_with_cuda) {
    call_cub(queue, "CUB's scan", [&](void* scratch, std::size_t& bytes) {
      return cub_exclusive_sum(scratch, bytes, data, counts.size(), queue.executor().stream().handle());
    });
  }
  return queue.read(data + counts.size() - 1);
}

}  // namespace certa::arrays::sorting
