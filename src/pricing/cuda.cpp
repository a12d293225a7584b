#include <algorithm>
#include <random>
#include <vector>

#include "cuda/stream.hpp"
#include "pricing/backends.hpp"
#include "pricing/kernels.hpp"

namespace certa::pricing {

extern const core::Embedded pricing_kernels;

namespace {

using cuda::Grid;
using Kernel = cuda::Kernel<KernelArguments>;

constexpr std::int64_t result_bytes = 2 * sizeof(double) + sizeof(Fate);
constexpr std::int64_t input_bytes = 6 * sizeof(double) + 2;

/// The largest disagreement between the GPU's samples and the CPU, over their joint bound. The general
/// method costs up to milliseconds a row, so it serves only the first sample that needs it.
double recompute(const Findings& findings) {
  double worst = 0;
  bool general_unused = true;
  for (const Sample& sample : findings.samples) {
    if (!is_valid(sample.row)) {
      continue;
    }
    Quote<double> expected = fast_quote(host_table(), sample.row);
    if (expected.error_bound > 1e3 * sample.error_bound && sample.row.asian > 0 && general_unused) {
      general_unused = false;
      expected = general_quote(sample.row);
    }
    worst =
        std::max(worst, excess_ratio(fabs(sample.value - expected.value), sample.error_bound + expected.error_bound));
  }
  return worst;
}

/// Prices a book slice by slice, through device memory of its own where the book is on the host.
class GpuPricer {
 public:
  GpuPricer(core::Executor& executor, bool resident)
      : executor_(executor), stream_(executor.stream()), resident_(resident) {}

  Tally run(const Batch& batch) {
    table_ = static_cast<const TableCell*>(stream_.constant(asian_table_file));
    findings_ = stream_.allocate(sizeof(Findings));

    const std::int64_t row_bytes =
        static_cast<std::int64_t>(sizeof(std::uint32_t)) + (resident_ ? 0 : input_bytes + result_bytes);
    const std::int64_t rows_that_fit = std::max<std::int64_t>((executor_.budget().available() - 64) / row_bytes, 1);
    const core::Slicing slicing{resident_ ? 1 << 22 : 1 << 20,
                                std::min<std::int64_t>(rows_that_fit, resident_ ? 1 << 26 : 1 << 21)};
    executor_.for_slices("price", batch.rows, slicing, [&](std::int64_t begin, std::int64_t count) {
      const Batch slice = batch.slice(begin, count);
      resident_ ? price_resident(slice) : price_from_host(slice);
      scratch_.clear();
    });
    return total_;
  }

 private:
  template <class T>
  T* scratch(std::int64_t count) {
    return static_cast<T*>(scratch_.emplace_back(stream_.allocate(count * static_cast<std::int64_t>(sizeof(T)))).get());
  }

  void price_from_host(const Batch& host) {
    Batch batch = host;
    batch.for_each_input([&]<class T>(Column<T>& column) {
      const std::int64_t count = column.step == 0 ? 1 : host.rows;
      T* copy = scratch<T>(count);
      stream_.upload(copy, column.data, count * static_cast<std::int64_t>(sizeof(T)));
      column.data = copy;
    });
    batch.value = scratch<double>(host.rows);
    batch.error_bound = scratch<double>(host.rows);
    batch.fate = scratch<Fate>(host.rows);
    price_resident(batch);
    const std::int64_t column_bytes = host.rows * static_cast<std::int64_t>(sizeof(double));
    stream_.download(host.value, batch.value, column_bytes);
    stream_.download(host.error_bound, batch.error_bound, column_bytes);
    stream_.download(host.fate, batch.fate, host.rows);
  }

  void price_resident(const Batch& batch) {
    thread_local std::mt19937_64 seeds(std::random_device{}());
    auto* on_device = static_cast<Findings*>(findings_.get());
    KernelArguments arguments{batch, table_, on_device, scratch<std::uint32_t>(batch.rows), 0, 0, seeds()};
    const bool checks = executor_.options().check != Check::off;
    const auto read_findings = [&] {
      if (checks) {
        stream_.launch(Kernel{&pricing_kernels, "certa_price_sample"}, {1, sample_size}, arguments);
      }
      return stream_.read(on_device);
    };

    stream_.zero(on_device, sizeof(Findings));
    stream_.launch(Kernel{&pricing_kernels, "certa_price_fast"}, Grid::covering(batch.rows, fast_block), arguments);
    Findings findings = read_findings();
    if (const auto marked = static_cast<std::int64_t>(findings.tally.generalised); marked > 0 && marked <= batch.rows) {
      const std::int64_t one_warp_each =
          std::int64_t{general_block} * cuda::attribute(stream_.gpu().index(), cuda::Attribute::multiprocessors);
      executor_.for_slices("price by the general method", marked, {one_warp_each, 1 << 20},
                           [&](std::int64_t begin, std::int64_t count) {
                             arguments.marked_begin = begin;
                             arguments.marked_end = begin + count;
                             stream_.launch(Kernel{&pricing_kernels, "certa_price_general"},
                                            Grid::covering(count, general_block), arguments);
                             stream_.synchronize();
                           });
      findings = read_findings();
    }
    if (checks) {
      findings.tally.worst = std::max(findings.tally.worst, recompute(findings));
    }
    total_.add(findings.tally);
  }

  core::Executor& executor_;
  cuda::Stream& stream_;
  bool resident_;
  const TableCell* table_ = nullptr;
  cuda::Buffer findings_;
  std::vector<cuda::Buffer> scratch_;
  Tally total_{};
};

}  // namespace

Tally price_on_gpu(core::Executor& executor, const Batch& batch, bool resident) {
  const cuda::Scope scope(executor.stream().gpu(), "price");
  return GpuPricer(executor, resident).run(batch);
}

}  // namespace certa::pricing
