#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "cuda/stream.hpp"
#include "pricing/backends.hpp"
#include "pricing/exercise_boundary.hpp"
#include "pricing/kernels.hpp"
#include "runtime/queue.hpp"

namespace certa::pricing {

extern const base::Embedded pricing_kernels;

namespace {

using cuda::Grid;
using Kernel = cuda::Kernel<KernelArguments>;

struct FamilyKernel {
  const char* name;
  int team;
  /// Rows on each multiprocessor in the first launch, which must be short on any card.
  int first_rows;
};

constexpr std::array<FamilyKernel, families> family_kernels{{{"certa_price_formulas", 1, 1024},
                                                             {"certa_price_formulas", 1, 1024},
                                                             {"certa_price_formulas", 1, 1024},
                                                             {"certa_price_continuous", 1, 32},
                                                             {"certa_price_fixings", 32, 80},
                                                             {"certa_price_americans", american_team, 384},
                                                             {"certa_price_heston", 1, 256},
                                                             {"certa_price_americans", american_team, 192}}};

/// The largest disagreement between the GPU's samples and the CPU, over their joint bound. Only the first few that
/// need a slow method are taken.
double recompute(const Findings& findings, Request request) {
  request.greeks = GreekSet::none;
  double worst = 0;
  const auto compare = [&](const Sample& sample, double value, double error_bound) {
    worst = std::max(worst, excess_ratio(fabs(sample.value - value), sample.error_bound + error_bound));
  };
  int effort_left = 4;
  for (const Sample& sample : findings.samples) {
    const Row<double> row = row_of(sample.option);
    bool is_plain = !request.implied && sample.option.contract <= Contract::asian_arithmetic && is_valid(row);
    for_each_field(sample.option,
                   [&](int input, double value) { is_plain = is_plain && !(is_exotic(input) && is_given(value)); });
    if (const Quote<double> fast = is_plain ? fast_quote(host_table(), row) : Quote<double>{};
        is_plain && is_good_enough(fast, row.spot, request)) {
      compare(sample, fast.value, fast.error_bound);
      continue;
    }
    if (const Family family = family_of(sample.option.contract, sample.option.fixings); !has_closed_forms(family)) {
      if (effort_left <= 0) {
        continue;
      }
      effort_left -= request.implied || family == continuous_family ? 4 : 1;
    }
    const Solution expected = solve_on_cpu(sample.option, request);
    // A quote at the very edge of having a solution may fall either way.
    if ((expected.status >= PriceStatus::below_floor) == (sample.status >= PriceStatus::below_floor)) {
      compare(sample, expected.value, expected.error_bound);
    }
  }
  return worst;
}

/// Prices a book slice by slice, through device memory of its own where the book is on the host.
class GpuPricer {
 public:
  GpuPricer(runtime::Executor& executor, bool resident)
      : executor_(executor), stream_(executor.stream()), resident_(resident) {}

  Tally run(const Batch& batch) {
    const AsianTable table = host_table();
    table_.continuous = constant(table.continuous, table_cells);
    // Under a tight limit the recursion serves instead, as it needs no memory.
    if (const std::int64_t limit = executor_.options().memory_limit;
        batch.inputs[field::fixings].data != nullptr &&
        (limit == 0 || limit > 2 * static_cast<std::int64_t>(asian_table_file.size()))) {
      table_.by_step = constant(table.by_step, table_cells * step_terms);
    }
    rules_ = constant(&boundary_rules(), 1);
    findings_ = stream_.allocate(sizeof(Findings));

    std::int64_t row_bytes = families * sizeof(std::uint32_t);
    if (!resident_) {
      Batch(batch).for_each_input([&](const auto& column) { row_bytes += sizeof(*column.data); });
      row_bytes += 1 + 8 * (output_count - std::ranges::count(batch.outputs, nullptr));
    }
    const std::int64_t rows_that_fit = std::max<std::int64_t>((executor_.budget().available() - 64) / row_bytes, 1);
    const runtime::Slicing slicing{resident_ ? 1 << 22 : 1 << 20,
                                   std::min<std::int64_t>(rows_that_fit, resident_ ? 1 << 24 : 1 << 21)};
    runtime::Queue(executor_, executor_.device(), "price")
        .for_slices(batch.rows, slicing, [&](std::int64_t begin, std::int64_t count) {
          const Batch slice = batch.slice(begin, count);
          resident_ ? price_resident(slice) : price_from_host(slice);
          scratch_.clear();
        });
    return total_;
  }

 private:
  template <class T>
  const T* constant(const T* first, int count) {
    return static_cast<const T*>(stream_.constant(
        {reinterpret_cast<const unsigned char*>(first), reinterpret_cast<const unsigned char*>(first + count)}));
  }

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
    for (double*& output : batch.outputs) {
      output = output == nullptr ? nullptr : scratch<double>(host.rows);
    }
    batch.status = scratch<PriceStatus>(host.rows);
    price_resident(batch);
    for (int i = 0; i < output_count; ++i) {
      if (host.outputs[i] != nullptr) {
        stream_.download(host.outputs[i], batch.outputs[i], host.rows * static_cast<std::int64_t>(sizeof(double)));
      }
    }
    stream_.download(host.status, batch.status, host.rows);
  }

  void price_resident(const Batch& batch) {
    thread_local std::mt19937_64 seeds(std::random_device{}());
    auto* on_device = static_cast<Findings*>(findings_.get());
    KernelArguments arguments{batch, table_, rules_, on_device, scratch<std::uint32_t>(families * batch.rows),
                              0,     0,      seeds()};
    const bool checks = executor_.options().check != Check::off;
    const auto read_findings = [&] {
      if (checks) {
        stream_.launch(Kernel{&pricing_kernels, "certa_price_sample", 0}, {1, sample_size}, arguments);
      }
      return stream_.read(on_device);
    };

    stream_.zero(on_device, sizeof(Findings));
    stream_.launch(Kernel{&pricing_kernels, "certa_price_fast", 0}, Grid::covering(batch.rows, fast_block), arguments);
    Findings findings = read_findings();
    if (static_cast<std::int64_t>(findings.tally.finished) < batch.rows) {
      for (int family = 0; family < families; ++family) {
        solve_family(arguments, family,
                     std::min<std::int64_t>(static_cast<std::int64_t>(findings.tally.left[family]), batch.rows));
      }
      findings = read_findings();
      findings.tally.left[american_family] += std::exchange(findings.tally.left[jumping_american_family], 0);
    }
    if (checks) {
      findings.tally.worst = std::max(findings.tally.worst, recompute(findings, batch.request));
    }
    total_.add(findings.tally);
  }

  void solve_family(KernelArguments arguments, int family, std::int64_t rows) {
    const FamilyKernel& kernel = family_kernels[family];
    const bool repeats = !has_closed_forms(family) && !arguments.batch.request.is_plain();
    const std::int64_t first = std::int64_t{kernel.first_rows} *
                               cuda::attribute(stream_.gpu().index(), cuda::Attribute::multiprocessors) /
                               (repeats ? 4 : 1);
    runtime::Queue(executor_, executor_.device(), "price")
        .for_slices(rows, {first, 1 << 24, false}, [&](std::int64_t begin, std::int64_t count) {
          arguments.begin = family * arguments.batch.rows + begin;
          arguments.end = arguments.begin + count;
          stream_.launch(Kernel{&pricing_kernels, kernel.name, 0}, Grid::covering(count * kernel.team, solving_block),
                         arguments);
          if (begin + count < rows) {
            stream_.synchronize();
          }
        });
  }

  runtime::Executor& executor_;
  cuda::Stream& stream_;
  bool resident_;
  AsianTable table_{};
  const BoundaryRules* rules_ = nullptr;
  cuda::Buffer findings_;
  std::vector<cuda::Buffer> scratch_;
  Tally total_{};
};

}  // namespace

Tally price_on_gpu(runtime::Executor& executor, const Batch& batch, bool resident) {
  const cuda::Scope scope(executor.stream().gpu(), "price");
  return GpuPricer(executor, resident).run(batch);
}

}  // namespace certa::pricing
