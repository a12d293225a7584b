// Sparse products against cuSPARSE or Eigen, then building from triplets or reading a file.
//
// usage: certa_sparse DEVICE [SCALE]
#include <fmt/core.h>

#include <Eigen/SparseCore>

#include "certa/certa.hpp"
#include "cli/bench/cusparse.hpp"
#include "cli/bench/timing.hpp"
#include "io/matrix_market/matrix_market.hpp"
#include "sparse_matrices.hpp"

namespace certa {
namespace {

using runtime::elements;
using Contender = std::function<void()>;

/// Calls are queued, and only each `together`th waits.
Contender queued(const cli::CusparseProduct& product, int together) {
  return [=, calls = 0]() mutable {
    product.queue();
    if (++calls % together == 0) {
      product.wait();
    }
  };
}

template <class Real>
Contender by_eigen(const Shape& shape, const Compressed& csr, const Array& x, const Array& y) {
  using Vector = Eigen::Map<Eigen::Vector<Real, Eigen::Dynamic>>;
  return [=] {
    const Eigen::Map<Eigen::SparseMatrix<Real, Eigen::RowMajor>> a(
        shape[0], shape[1], csr.values.size(), elements<std::int32_t>(csr.offsets), elements<std::int32_t>(csr.indices),
        elements<Real>(csr.values));
    Vector(elements<Real>(y), y.size()).noalias() = a * Vector(elements<Real>(x), x.size());
  };
}

template <class Real>
double largest_difference(const Array& a, const Array& b) {
  return std::transform_reduce(
      elements<Real>(a), elements<Real>(a) + a.size(), elements<Real>(b), 0.0,
      [](double p, double q) { return std::max(p, q); }, [](double p, double q) { return std::abs(p - q); });
}

template <class Real>
void compare_products(Device device, const Pattern& pattern, const Compressed& structure) {
  Context checked(device);
  Context unchecked({.device = device, .check = Check::off});
  const Compressed csr{structure.offsets.to_device(checked), structure.indices.to_device(checked),
                       cli::random_array(dtype_of<Real>(), {structure.indices.size()}).to_device(checked)};
  const Array x = cli::random_array(dtype_of<Real>(), {pattern.shape[1]}).to_device(checked);
  const Array y = Array::empty(checked, x.dtype(), {pattern.shape[0]});
  const SparseMatrix a = SparseMatrix::from_csr(checked, pattern.shape, csr);
  const int together = device.is_cuda() ? 10 : 4;
  std::vector<Contender> contenders{[&] { matmul(checked, a, x); }, [&] { matmul(unchecked, a, x); }};
  if (device.is_cuda()) {
    for (const int algorithm : cli::CusparseProduct::algorithms) {
      contenders.push_back(queued({checked, pattern.shape, csr, x, y, algorithm}, together));
    }
  } else {
    contenders.push_back(by_eigen<Real>(pattern.shape, csr, x, y));
  }
  const std::vector<double> times = cli::race(contenders, {.rounds = 7, .calls_together = together});
  const double peer = *std::min_element(times.begin() + 2, times.end());
  const Result result = matmul(checked, a, x);
  fmt::print("{:<14} {:<8} {:9.3g} {:9.3f} {:9.3f} {:9.3f} {:6.2f} {:6.2f} {:10.1e}  {}, {}\n", pattern.name,
             name(x.dtype()), static_cast<double>(a.entries()), 1e3 * peer, 1e3 * times[0], 1e3 * times[1],
             peer / times[0], peer / times[1],
             largest_difference<Real>(result.array.to_host(checked), y.to_host(checked)), name(result.report.outcome),
             result.report.method);
}

void measure_building(Device device, const Shape& shape, const Triplets& entries) {
  {
    Context context(device);
    const Triplets resident{entries.rows.to_device(context), entries.columns.to_device(context),
                            entries.values.to_device(context)};
    const double seconds =
        cli::race({[&] { SparseMatrix::from_triplets(context, shape, resident); }}, {.rounds = 5})[0];
    fmt::print("{} shuffled triplets on the device become a matrix in {:.1f} ms\n", entries.values.size(),
               1e3 * seconds);
  }
  for (const std::int64_t limit : {5'000'000'000L, 1'000'000'000L}) {
    Context context({.device = device, .memory_limit = limit});
    try {
      const SparseMatrix a = SparseMatrix::from_triplets(context, shape, entries);
      const Report product = matmul(context, a, cli::random_array(dtype_of<double>(), {shape[1]})).report;
      fmt::print("Within {} bytes: built in {:.1f} s by {}; {:.2f} bytes an entry; peak {}; product {}\n", limit,
                 a.report().seconds, a.report().method,
                 static_cast<double>(a.bytes()) / static_cast<double>(a.entries()), context.peak_memory(),
                 name(product.outcome));
    } catch (const Error& error) {
      fmt::print("Within {} bytes: {}\n", limit, error.message());
    }
  }
}

void measure_reader(Context& context, const Pattern& pattern) {
  Compressed csr = structure_of(pattern);
  csr.values = cli::random_array(dtype_of<double>(), {csr.indices.size()});
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("certa-{:x}.mtx", runtime::fresh_seed());
  SparseMatrix::from_csr(context, pattern.shape, csr).write(context, path);
  const double megabytes = 1e-6 * static_cast<double>(std::filesystem::file_size(path));
  for (const int threads : {1, std::max(context.threads() / 2, 2), context.threads()}) {
    const double seconds = cli::race({[&] {
                                       io::InputStream input(path);
                                       io::read_matrix_market(input, {threads});
                                     }},
                                     {.rounds = 3})[0];
    fmt::print("Reading {:.0f} MB on {} threads: {:.0f} MB/s for each\n", megabytes, threads,
               megabytes / seconds / threads);
  }
  std::filesystem::remove(path);
}

void measure(Device wanted, double scale) {
  Context context(wanted);
  const Device device = context.device();
  fmt::print("{}\n{:<23} {:>9} {:>9} {:>9} {:>9} {:>6} {:>6} {:>10}\n", context.device_name(), "", "entries", "peer ms",
             "on ms", "off ms", "on", "off", "difference");
  for (const Pattern& pattern : patterns(scale)) {
    Compressed csr = structure_of(pattern);
    compare_products<double>(device, pattern, csr);
    compare_products<float>(device, pattern, csr);
    if (device.is_cuda() && pattern.shape[0] != pattern.shape[1]) {
      csr.values = cli::random_array(dtype_of<double>(), {csr.indices.size()});
      measure_building(device, pattern.shape, shuffled(csr));
    }
    std::fflush(stdout);
  }
  if (!device.is_cuda()) {
    measure_reader(context, patterns(scale / 4)[1]);
  }
}

}  // namespace
}  // namespace certa

int main(int argc, char** argv) {
  certa::measure(certa::Device::parse(argc > 1 ? argv[1] : "auto"), argc > 2 ? std::stod(argv[2]) : 1);
}
