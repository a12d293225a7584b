// The benchmark table's rows for sums, maxima, scans and sorts. See array_rows.hpp.
#include <fmt/core.h>

#include "certa/certa.hpp"
#include "cli/bench/array_rows.hpp"
#include "cli/bench/data.hpp"
#include "cuda/build.hpp"
#include "cuda/vendor.hpp"
#include "platform/target.hpp"

namespace certa::cli {
namespace {

double key_at(Keys keys, std::int64_t i, std::int64_t count) {
  constexpr int clusters = 1000;
  switch (keys) {
    case Keys::equal: return 1;
    case Keys::sorted: return normal_quantile((static_cast<double>(i) + 0.5) / static_cast<double>(count));
    case Keys::clustered: return uniform(1, math::random_word(2, i) % clusters) + 1e-9 * uniform(3, i);
    case Keys::normal: break;
  }
  return normal_quantile(uniform(-1, i) - 0x1p-54);
}

Array make_keys(Keys keys, DType dtype, std::int64_t count) {
  Array array = Array::empty(dtype, {count});
  const auto fill = [&]<class Real>(Real* to) {
    for_each_index(count, [=](std::int64_t i) { to[i] = static_cast<Real>(key_at(keys, i, count)); });
  };
  dtype == DType::float32 ? fill(runtime::elements<float>(array)) : fill(runtime::elements<double>(array));
  return array;
}

std::function<void()> by_cub(Table& table, Primitive primitive, const Array& x) {
  // CUB's host code needs Microsoft's compiler on Windows.
  if constexpr (cuda::built_with_cuda && !platform::is_windows) {
    Context& context = table.context();
    const Array y = Array::empty(context, x.dtype(), x.shape());
    // The values of the positions make no difference to the time.
    const std::int64_t count = primitive == Primitive::argsort ? x.size() : 1;
    const Array positions = Array::empty(context, DType::int64, {2, count});
    const auto call = [=](void* scratch, std::size_t& bytes, cuda::Stream& stream) {
      const CubCall described{.primitive = primitive,
                              .is_single = x.dtype() == DType::float32,
                              .from = x.address(),
                              .to = y.address(),
                              .positions = runtime::elements<std::int64_t>(positions),
                              .sorted_positions = runtime::elements<std::int64_t>(positions) + count,
                              .count = static_cast<int>(x.size())};
      if (const int status = call_cub(described, scratch, bytes, stream.handle()); status != 0) {
        cuda::fail_in_library(stream, "CUB", status, false);
      }
    };
    std::size_t bytes = 0;
    table.bare([&](const runtime::Queue& queue) { call(nullptr, bytes, queue.stream()); })();
    const Array scratch = Array::empty(context, DType::uint8, {static_cast<std::int64_t>(bytes)});
    return table.bare([=](const runtime::Queue& queue) mutable { call(scratch.address(), bytes, queue.stream()); });
  }
  return {};
}

std::function<void()> by_standard_library(Primitive primitive, const Array& x) {
  return [primitive, from = x.values<double>(), to = std::vector<double>(x.size()),
          order = std::vector<std::int64_t>()]() mutable {
    switch (primitive) {
      case Primitive::sum: to[0] = std::reduce(from.begin(), from.end()); break;
      case Primitive::max: to[0] = std::ranges::max(from); break;
      case Primitive::scan: std::inclusive_scan(from.begin(), from.end(), to.begin()); break;
      case Primitive::sort:
        std::ranges::copy(from, to.begin());
        std::ranges::sort(to);
        break;
      case Primitive::argsort:
        order.resize(from.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return from[i]; });
    }
  };
}

Result by_certa(Context& context, Primitive primitive, const Array& x) {
  switch (primitive) {
    case Primitive::sum: return sum(context, x);
    case Primitive::max: return max(context, x);
    case Primitive::scan: return scan(context, Scan::sum, x);
    case Primitive::sort: return sort(context, x);
    case Primitive::argsort: break;
  }
  return argsort(context, x);
}

}  // namespace

void add_primitive_row(Table& table, Primitive primitive, DType dtype, std::int64_t count, Keys keys) {
  constexpr std::array primitive_names{"Sum", "Maximum", "Scan", "Sort", "Argsort"};
  constexpr std::array key_names{"", " equal keys", " sorted keys", " clustered keys"};
  const std::string work = fmt::format("{} of {}{}{}", primitive_names.at(static_cast<std::size_t>(primitive)), count,
                                       key_names.at(static_cast<std::size_t>(keys)), in_precision(dtype));
  if (!table.wants(work)) {
    return;
  }
  const Array x = make_keys(keys, dtype, count).to_device(table.context());
  const std::int64_t result_bytes = primitive == Primitive::sum || primitive == Primitive::max ? 0
                                    : primitive == Primitive::argsort ? count * item_size(DType::int64)
                                                                      : x.bytes();
  table.compare(
      work, [&](Context& on) { by_certa(on, primitive, x); }, table.on_gpu() ? "CUB" : "C++ library, one thread",
      table.on_gpu() ? by_cub(table, primitive, x) : by_standard_library(primitive, x),
      table.memory_floor(static_cast<double>(x.bytes() + result_bytes)));
}

}  // namespace certa::cli
