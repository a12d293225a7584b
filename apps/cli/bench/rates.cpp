// The floors' rates. A GPU's come from its specification where that gives them, and the rest are measured.
#include "cli/bench/data.hpp"
#include "cli/bench/table.hpp"
#include "cpu/thread_pool.hpp"

namespace certa::cli {
namespace {

/// The fastest that the threads read: one word of each cache line, fetched ahead.
void read_lines(int threads, const Array& x) {
  constexpr std::int64_t piece = 1 << 16;
  constexpr std::int64_t ahead = 512;
  cpu::parallel_for(threads, x.size() / piece, [&](std::int64_t index) {
    const std::uint64_t* const words = runtime::elements<std::uint64_t>(x) + index * piece;
    for (std::int64_t i = 0; i < piece; i += 8) {
      __builtin_prefetch(words + std::min(i + ahead, piece));
      static_cast<void>(static_cast<const volatile std::uint64_t*>(words)[i]);
    }
  });
}

double product_rate(Table& table) {
  const std::int64_t order = table.shrink() > 16 ? 256 : 2048;
  const Array a = random_array(DType::float64, {order, order}).to_device(table.context());
  return 2 * std::pow(order, 3) / table.time({bare_product(table, a, a)})[0];
}

}  // namespace

Rates measure_rates(Table& table) {
  Context& context = table.context();
  const Array x = random_array(DType::float64, {table.shrink() > 16 ? 1 << 16 : 1 << 26});
  const auto rate_of = [&](const std::function<void()>& call) {
    return static_cast<double>(x.bytes()) / table.time({call})[0];
  };
  if (!table.on_gpu()) {
    const double memory = rate_of([&] { read_lines(context.threads(), x); });
    return {memory, memory, product_rate(table)};
  }
  const int gpu = context.executor().stream().gpu().index();
  const auto attribute = [gpu](cuda::Attribute which) { return static_cast<double>(cuda::attribute(gpu, which)); };
  // The tensor cores of an A100's multiprocessor do 128 FP64 operations a clock, and an H100's 256.
  const int capability = cuda::compute_capability(gpu);
  const int per_clock = capability == 80 ? 128 : capability == 90 ? 256 : 0;
  const Array there = Array::empty(context, x.dtype(), x.shape());
  return {2e3 * attribute(cuda::Attribute::memory_clock_khz) * attribute(cuda::Attribute::memory_bus_bits) / 8,
          rate_of(table.bare([&](const runtime::Queue& queue) { queue.upload(there.data(), x.data(), x.bytes()); })),
          per_clock == 0
              ? product_rate(table)
              : 1e3 * per_clock * attribute(cuda::Attribute::clock_khz) * attribute(cuda::Attribute::multiprocessors)};
}

}  // namespace certa::cli
