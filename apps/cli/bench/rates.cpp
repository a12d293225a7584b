// The peak rates of memory, of the link to a GPU and of FP64 arithmetic, which give the benchmark table's floors
// (table.hpp). A GPU's come from its specification where that gives them, and the rest are measured.
#include "cli/bench/data.hpp"
#include "cli/bench/table.hpp"
#include "cpu/thread_pool.hpp"

namespace certa::cli {
namespace {

/// Brings all of `x` from memory as fast as the threads can, by reading one word of each cache line with prefetching.
void read_cache_lines(int threads, const Array& x) {
  constexpr std::int64_t words_per_piece = 1 << 16;
  constexpr std::int64_t words_per_line = 8;
  constexpr std::int64_t prefetch_distance = 512;
  cpu::parallel_for(threads, x.size() / words_per_piece, [&](std::int64_t piece) {
    const std::uint64_t* const words = runtime::elements<std::uint64_t>(x) + piece * words_per_piece;
    for (std::int64_t i = 0; i < words_per_piece; i += words_per_line) {
      __builtin_prefetch(words + std::min(i + prefetch_distance, words_per_piece));
      static_cast<void>(static_cast<const volatile std::uint64_t*>(words)[i]);
    }
  });
}

/// The FP64 operations a second of the vendor's matrix product.
double measure_gemm_rate(Table& table) {
  const std::int64_t order = table.size() == TableSize::tiny ? 256 : 2048;
  const Array a = random_array(DType::float64, {order, order}).to_device(table.context());
  return 2 * std::pow(order, 3) / table.time({bare_product(table, a, a)})[0];
}

/// The FP64 operations of one multiprocessor's tensor cores in a clock cycle. It is empty for a GPU that is not known.
std::optional<int> fp64_operations_per_cycle(int compute_capability) {
  switch (compute_capability) {
    case 80: return 128;  // A100
    case 90: return 256;  // H100 and H200
    default: return std::nullopt;
  }
}

}  // namespace

Rates measure_rates(Table& table) {
  Context& context = table.context();
  const Array x = random_array(DType::float64, {table.size() == TableSize::tiny ? 1 << 16 : 1 << 26});
  const auto bytes_per_second = [&](const std::function<void()>& move_x) {
    return static_cast<double>(x.bytes()) / table.time({move_x})[0];
  };
  if (!table.on_gpu()) {
    const double memory = bytes_per_second([&] { read_cache_lines(context.threads(), x); });
    return {.memory_bytes = memory, .link_bytes = memory, .fp64_operations = measure_gemm_rate(table)};
  }
  const int gpu = context.device().index;
  const auto attribute = [gpu](cuda::Attribute which) { return static_cast<double>(cuda::attribute(gpu, which)); };
  // The memory has a double data rate: it transfers the bus's width twice in each cycle.
  const double memory =
      2e3 * attribute(cuda::Attribute::memory_clock_khz) * attribute(cuda::Attribute::memory_bus_bits) / 8;
  const Array on_device = Array::empty(context, x.dtype(), x.shape());
  const double link = bytes_per_second(
      table.bare([&](const runtime::Queue& queue) { queue.upload(on_device.address(), x.address(), x.bytes()); }));
  const std::optional<int> per_cycle = fp64_operations_per_cycle(cuda::compute_capability(gpu));
  const double fp64 =
      per_cycle ? 1e3 * *per_cycle * attribute(cuda::Attribute::clock_khz) * attribute(cuda::Attribute::multiprocessors)
                : measure_gemm_rate(table);
  return {.memory_bytes = memory, .link_bytes = link, .fp64_operations = fp64};
}

}  // namespace certa::cli
