// The rows of the benchmark table for operations on arrays, whose operands are already on the device. table.hpp defines
// a row's baseline and floor.
#include <fmt/core.h>

#include "arrays/dense/backend.hpp"
#include "arrays/fft/backend.hpp"
#include "arrays/sorting/cuda/cub_calls.hpp"
#include "certa/certa.hpp"
#include "cli/bench/cub.hpp"
#include "cli/bench/cusparse.hpp"
#include "cli/bench/data.hpp"
#include "cli/bench/table.hpp"
#include "cuda/build.hpp"

namespace certa::cli {
namespace {

using runtime::elements;

/// The floor of work that reads or writes all of `x` that many times.
NamedTime passes_over(const Table& table, const Array& x, int passes) {
  return table.memory_floor(static_cast<double>(passes * x.bytes()));
}

void add_product_row(Table& table) {
  const std::int64_t order = std::llround(8192 / std::sqrt(table.shrink()));
  const Array a = random_array(DType::float64, {order, order}).to_device(table.context());
  const Array b = random_array(DType::float64, {order, order}).to_device(table.context());
  table.compare(
      fmt::format("Product of order {}", order), [&](Context& on) { matmul(on, a, b); },
      table.on_gpu() ? "cuBLAS" : "OpenBLAS", bare_product(table, a, b),
      table.arithmetic_floor(2 * std::pow(order, 3)));
}

void add_fft_row(Table& table, std::int64_t length) {
  const Shape shape{std::max<std::int64_t>(table.shrunk(1 << 24) / length, 1), length};
  const Array x = random_array(DType::complex128, shape).to_device(table.context());
  const Array y = Array::empty(table.context(), x.dtype(), shape);
  const arrays::fft::Batch batch{.kind = arrays::fft::Kind::complex_to_complex,
                                 .is_single = false,
                                 .sign = -1,
                                 .lengths = {1, 1, length},
                                 .members = shape[0],
                                 .scale = 1,
                                 .input = x.address(),
                                 .output = y.address()};
  table.compare(
      shape[0] == 1 ? fmt::format("FFT of {}", length) : fmt::format("{} FFTs of {}", shape[0], length),
      [&](Context& on) { fft(on, x); }, table.on_gpu() ? "cuFFT" : "pocketfft",
      table.bare([&](const runtime::Queue& queue) { arrays::fft::call_vendor(queue, batch); }),
      passes_over(table, x, 2));
}

std::function<void()> by_csr_loop(Table& table, const Compressed& csr, const Array& x, const Array& y) {
  return table.bare([=](const runtime::Queue& queue) {
    const auto* const offsets = elements<std::int32_t>(csr.offsets);
    const auto* const indices = elements<std::int32_t>(csr.indices);
    const auto* const values = elements<double>(csr.values);
    const auto* const from = elements<double>(x);
    queue.for_each(y.size(), csr.values.size() / y.size(), [&](std::int64_t i) {
      double total = 0;
      for (std::int32_t k = offsets[i]; k < offsets[i + 1]; ++k) {
        total += values[k] * from[indices[k]];
      }
      elements<double>(y)[i] = total;
    });
  });
}

/// The faster of cuSPARSE's algorithms for this matrix. It is empty if cuSPARSE cannot be loaded.
std::function<void()> by_faster_cusparse(Table& table, const Shape& shape, const Compressed& csr, const Array& x,
                                         const Array& y) {
  try {
    cusparse::functions();
  } catch (const Error& error) {
    print_message("warning: the sparse product has no baseline, because {}\n  {}\n", error.message(), error.remedy());
    return {};
  }
  std::vector<std::function<void()>> contenders;
  contenders.reserve(CusparseProduct::algorithms.size());
  for (const int algorithm : CusparseProduct::algorithms) {
    contenders.emplace_back([product = CusparseProduct(table.context(), shape, csr, x, y, algorithm)] {
      product.queue();
      product.wait();
    });
  }
  const std::vector<double> times = table.time(contenders);
  return contenders[std::ranges::min_element(times) - times.begin()];
}

void add_sparse_row(Table& table) {
  Context& context = table.context();
  const Pattern pattern = tenth_full(table.shrunk(10'000));
  Compressed csr = structure_of(pattern);
  csr = {csr.offsets.to_device(context), csr.indices.to_device(context),
         random_array(DType::float64, csr.indices.shape()).to_device(context)};
  const Array x = random_array(DType::float64, {pattern.shape[1]}).to_device(context);
  const Array y = Array::empty(context, x.dtype(), {pattern.shape[0]});
  const SparseMatrix a = SparseMatrix::from_csr(context, pattern.shape, csr);
  table.compare(
      fmt::format("Sparse product, {:.1e} entries", static_cast<double>(a.entries())),
      [&](Context& on) { matmul(on, a, x); }, table.on_gpu() ? "cuSPARSE" : "a loop over CSR",
      table.on_gpu() ? by_faster_cusparse(table, pattern.shape, csr, x, y) : by_csr_loop(table, csr, x, y),
      table.memory_floor(static_cast<double>(a.bytes())));
}

enum class Primitive { sum, scan, sort };

std::function<void()> by_cub(Table& table, Primitive primitive, const Array& x, const Array& y) {
  if constexpr (cuda::built_with_cuda) {
    const auto call = [=](void* scratch, std::size_t& bytes, cuda::Stream& stream) {
      const int status = primitive == Primitive::sort
                             ? arrays::sorting::cub_sort_numbers(scratch, bytes, x.dtype(), x.address(), y.address(),
                                                                 x.size(), stream.handle())
                             : (primitive == Primitive::sum ? cub_sum : cub_scan)(
                                   scratch, bytes, elements<double>(x), elements<double>(y), static_cast<int>(x.size()),
                                   stream.handle());
      if (status != 0) {
        cuda::fail_in_library(stream, "CUB", status, false);
      }
    };
    // A call with no scratch memory only tells how much CUB needs.
    std::size_t bytes = 0;
    table.bare([&](const runtime::Queue& queue) { call(nullptr, bytes, queue.executor().stream()); })();
    const Array scratch = Array::empty(table.context(), DType::uint8, {static_cast<std::int64_t>(bytes)});
    return table.bare(
        [=](const runtime::Queue& queue) mutable { call(scratch.address(), bytes, queue.executor().stream()); });
  }
  return {};
}

std::function<void()> by_standard_library(Primitive primitive, const Array& x, const Array& y) {
  return [primitive, from = x.values<double>(), to = y.values<double>()] {
    switch (primitive) {
      case Primitive::sum: to[0] = std::reduce(from.begin(), from.end()); break;
      case Primitive::scan: std::inclusive_scan(from.begin(), from.end(), to.begin()); break;
      case Primitive::sort: std::ranges::copy(from, to.begin()); std::ranges::sort(to);
    }
  };
}

void add_primitive_rows(Table& table) {
  const Array x = random_array(DType::float64, {table.shrunk(1 << 28)}).to_device(table.context());
  const Array y = Array::empty(table.context(), x.dtype(), x.shape());
  const auto add = [&](std::string_view work, Primitive primitive, const std::function<void(Context&)>& call) {
    table.compare(fmt::format("{} of {}", work, x.size()), call, table.on_gpu() ? "CUB" : "C++ library, one thread",
                  table.on_gpu() ? by_cub(table, primitive, x, y) : by_standard_library(primitive, x, y),
                  passes_over(table, x, primitive == Primitive::sum ? 1 : 2));
  };
  add("Sum", Primitive::sum, [&](Context& on) { sum(on, x); });
  add("Scan", Primitive::scan, [&](Context& on) { scan(on, Scan::sum, x); });
  add("Sort", Primitive::sort, [&](Context& on) { sort(on, x); });
}

}  // namespace

std::function<void()> bare_product(Table& table, const Array& a, const Array& b) {
  const Array c = Array::empty(table.context(), a.dtype(), a.shape());
  // BLAS is column-major, so the row-major A B is asked for with the operands swapped.
  return table.bare([a, b, c, n = a.shape()[0]](const runtime::Queue& queue) {
    arrays::dense::call_vendor(queue, {.routine = arrays::dense::Routine::gemm,
                                       .dtype = a.dtype(),
                                       .m = n,
                                       .n = n,
                                       .k = n,
                                       .alpha = {1, 0},
                                       .a = {b.address(), n},
                                       .b = {a.address(), n},
                                       .c = {c.address(), n}});
  });
}

void add_array_rows(Table& table) {
  add_product_row(table);
  for (const std::int64_t length : Shape{table.shrunk(1 << 24), 16384, 1024}) {
    add_fft_row(table, length);
  }
  add_sparse_row(table);
  add_primitive_rows(table);
}

}  // namespace certa::cli
