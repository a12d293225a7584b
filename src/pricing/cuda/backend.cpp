// Runs the two passes of batch.hpp on a GPU, one slice of rows at a time. A book is resident if its columns and outputs
// are in the GPU's memory already. A book on the host passes through device memory that is allocated for each slice, so
// its length is not limited by the GPU's memory.
#include "pricing/backend.hpp"

#include <algorithm>
#include <utility>

#include "pricing/cuda/cross_check.hpp"
#include "pricing/cuda/kernel_list.hpp"
#include "pricing/methods/asian/embedded_table.hpp"
#include "runtime/arena.hpp"

namespace certa::pricing {
namespace {

/// How the second pass launches one family.
struct FamilyLaunch {
  cuda::Kernel<KernelArguments> kernel;
  int threads_per_row;
  /// The rows for each multiprocessor in the first launch, which must be short on any card.
  int first_rows;
};

FamilyLaunch launch_of(Family family, const Request& request) {
  switch (family) {
    case Family::continuous_asian:
      return {.kernel = price_continuous_kernel, .threads_per_row = request.evaluations(), .first_rows = 32};
    case Family::discrete_asian:
      return {.kernel = price_fixings_kernel, .threads_per_row = discrete_asian_group_size, .first_rows = 80};
    case Family::american:
      return {.kernel = price_americans_kernel, .threads_per_row = american_group_size, .first_rows = 384};
    case Family::american_with_jump:
      return {.kernel = price_americans_kernel, .threads_per_row = american_group_size, .first_rows = 192};
    case Family::heston: return {.kernel = price_heston_kernel, .threads_per_row = 1, .first_rows = 256};
    case Family::other_closed_form:
    case Family::barrier:
    case Family::lookback: break;
  }
  return {.kernel = price_formulas_kernel, .threads_per_row = request.evaluations(), .first_rows = 1024};
}

/// A copy of the host's constants on the device. The stream makes it on first use, and keeps it.
template <class T>
const T* device_constants(const runtime::Queue& queue, const T* first, int count) {
  return static_cast<const T*>(queue.stream().constant(
      {reinterpret_cast<const unsigned char*>(first), reinterpret_cast<const unsigned char*>(first + count)}));
}

/// The terms for fixings are most of the Asian table. They are left out if the book has no fixings, or if the whole
/// table would take half of the memory limit or more. The fast pass then defers Asians with fixings to the second
/// pass's recursion, which needs no table.
AsianTable device_table(const runtime::Queue& queue, const Batch& batch) {
  const AsianTable on_host = embedded_table();
  AsianTable table{.continuous = device_constants(queue, on_host.continuous, table_cells), .step_terms = nullptr};
  const std::int64_t memory_limit = queue.executor().options().memory_limit;
  const bool has_room = memory_limit == 0 || memory_limit > 2 * static_cast<std::int64_t>(asian_table_file.size());
  if (batch.has(Field::fixings) && has_room) {
    table.step_terms = device_constants(queue, on_host.step_terms, table_cells * step_term_count);
  }
  return table;
}

/// The device memory that a copy of one row takes, with its results.
std::int64_t copied_bytes_per_row(Batch batch) {
  std::int64_t bytes = sizeof(PriceStatus);
  batch.for_each_input([&](const auto& column) { bytes += sizeof(*column.data); });
  for (const double* output : batch.outputs) {
    bytes += output == nullptr ? 0 : sizeof(double);
  }
  return bytes;
}

class GpuPricer {
 public:
  GpuPricer(const runtime::Queue& queue, const Batch& batch)
      : queue_(queue),
        batch_(batch),
        table_(device_table(queue, batch)),
        rules_(device_constants(queue, &boundary_rules(), 1)),
        readback_(queue.allocate(sizeof(Readback))) {}

  BatchSummary run(bool resident) {
    queue_.for_slices(batch_.rows, slicing(resident), [&](std::int64_t begin, std::int64_t count) {
      runtime::Arena arena(queue_);
      const Batch slice = batch_.slice(begin, count);
      if (resident) {
        const Readback readback = solve_resident(arena, slice);
        verify_results(queue_, slice);
        summary_.merge(cross_checked(readback));
      } else {
        summary_.merge(solve_from_host(arena, slice));
      }
    });
    return summary_;
  }

 private:
  /// Transfers dominate the time of a slice from the host, so it has fewer rows than a resident one.
  runtime::Slicing slicing(bool resident) const {
    // Any family may get every row, so each has a list of deferred rows as long as the slice.
    constexpr std::int64_t list_bytes_per_row = family_count * sizeof(std::uint32_t);
    const std::int64_t bytes_per_row = list_bytes_per_row + (resident ? 0 : copied_bytes_per_row(batch_));
    const std::int64_t budget = queue_.executor().budget().available();
    const std::int64_t rows_that_fit = std::max<std::int64_t>(budget / bytes_per_row, 1);
    return {.first = resident ? 1 << 22 : 1 << 20,
            .largest = std::min<std::int64_t>(rows_that_fit, resident ? 1 << 24 : 1 << 21)};
  }

  BatchSummary solve_from_host(runtime::Arena& arena, const Batch& on_host) const {
    const std::int64_t rows = on_host.rows;
    Batch on_device = on_host;
    std::vector<cuda::Transfer> uploads;
    on_device.for_each_input([&]<class T>(Column<T>& column) {
      const std::int64_t count = column.stride == 0 ? 1 : rows;
      T* const copy = arena.make<T>(count);
      uploads.push_back(
          {.to = copy, .from = std::exchange(column.data, copy), .bytes = count * std::int64_t{sizeof(T)}});
    });
    const std::vector<std::uint64_t> uploaded = queue_.stream().upload(uploads);
    for (double*& output : on_device.outputs) {
      if (output != nullptr) {
        output = arena.make<double>(rows);
      }
    }
    on_device.status = arena.make<PriceStatus>(rows);

    const Readback readback = solve_resident(arena, on_device);

    // These checks run while the first column is copied, so the short column of statuses comes last.
    std::vector<cuda::Transfer> downloads;
    for (int output = 0; output < output_count; ++output) {
      if (on_host.outputs[output] != nullptr) {
        downloads.push_back({.to = on_host.outputs[output],
                             .from = on_device.outputs[output],
                             .bytes = rows * std::int64_t{sizeof(double)}});
      }
    }
    downloads.push_back({.to = on_host.status, .from = on_device.status, .bytes = rows});
    BatchSummary summary{};
    const std::uint64_t received = queue_.stream().download(downloads, [&] {
      runtime::ChecksumPass pass(queue_);
      for (std::size_t i = 0; i < uploads.size(); ++i) {
        pass.verify_upload(uploads[i].to, uploads[i].bytes, uploaded[i]);
      }
      pass.run();
      summary = cross_checked(readback);
    });
    // The kernels added each result to the balance from their registers, so this covers its whole way to the host.
    if (queue_.checks()) {
      queue_.stream().add_to_read_balance(-received);
    }
    return summary;
  }

  /// Runs both passes on a slice in device memory. It waits for the GPU only once if the fast pass finishes every row.
  Readback solve_resident(runtime::Arena& arena, const Batch& slice) const {
    const KernelArguments arguments{.batch = slice,
                                    .table = table_,
                                    .rules = rules_,
                                    .readback = static_cast<Readback*>(readback_.get()),
                                    .deferred = arena.make<std::uint32_t>(family_count * slice.rows),
                                    .begin = 0,
                                    .end = 0,
                                    .sample_seed = runtime::fresh_seed()};
    queue_.zero(arguments.readback, sizeof(Readback));
    queue_.launch(price_fast_kernel, cuda::Grid::covering(slice.rows, fast_pass_threads), arguments);
    Readback readback =
        slice.request.wants_only_prices() ? sample_and_read(arguments) : queue_.read(arguments.readback);

    if (static_cast<std::int64_t>(readback.summary.finished_rows) < slice.rows) {
      for (int family = 0; family < family_count; ++family) {
        // A count that a faulty GPU has corrupted must not send the kernels past the end of a list.
        const auto listed = static_cast<std::int64_t>(readback.summary.deferred_rows[family]);
        solve_family(arguments, static_cast<Family>(family), std::min(listed, slice.rows));
      }
      readback = sample_and_read(arguments);
      // Only a GPU splits the Americans into two families, so the summary counts them as one, as the CPU's does.
      std::uint64_t* const deferred = readback.summary.deferred_rows;
      deferred[index_of(Family::american)] += std::exchange(deferred[index_of(Family::american_with_jump)], 0);
    }
    return readback;
  }

  BatchSummary cross_checked(const Readback& readback) const {
    BatchSummary summary = readback.summary;
    if (queue_.checks()) {
      summary.check.merge(cross_check_on_cpu(readback.samples, batch_.request));
    }
    return summary;
  }

  /// Waits for the slice's summary so far. With checks on, it comes with a sample of rows for the CPU to recompute.
  Readback sample_and_read(const KernelArguments& arguments) const {
    if (queue_.checks()) {
      queue_.launch(price_sample_kernel, {.blocks = 1, .threads = sample_size}, arguments);
    }
    return queue_.read(arguments.readback);
  }

  /// Runs the second pass on the first `rows` entries of the family's list of deferred rows.
  void solve_family(KernelArguments arguments, Family family, std::int64_t rows) const {
    if (rows == 0) {
      return;
    }
    const FamilyLaunch launch = launch_of(family, arguments.batch.request);
    const int multiprocessors = cuda::attribute(queue_.stream().gpu().index(), cuda::Attribute::multiprocessors);
    std::int64_t first_rows = std::int64_t{launch.first_rows} * multiprocessors;
    if (!has_closed_forms(family) && !arguments.batch.request.wants_only_prices()) {
      // A numerical method runs several times for each row's Greeks or implied volatility.
      first_rows /= 4;
    }
    queue_.for_slices(rows, {.first = first_rows, .largest = 1 << 24, .reports_progress = false},
                      [&](std::int64_t begin, std::int64_t count) {
                        arguments.begin = index_of(family) * arguments.batch.rows + begin;
                        arguments.end = arguments.begin + count;
                        queue_.launch(launch.kernel,
                                      cuda::Grid::covering(count * launch.threads_per_row, solver_threads), arguments);
                      });
  }

  const runtime::Queue& queue_;
  const Batch& batch_;
  AsianTable table_;
  const BoundaryRules* rules_;
  std::shared_ptr<void> readback_;
  BatchSummary summary_{};
};

BatchSummary solve_batch_on_gpu(const runtime::Queue& queue, const Batch& batch, runtime::Inputs location) {
  return GpuPricer(queue, batch).run(location == runtime::Inputs::on_device);
}

}  // namespace

const Backend cuda_backend{
    .solve = solve_batch_on_gpu,
    .check_name = "every row solved twice, no-arbitrage limits, and a sample compared with the CPU"};

}  // namespace certa::pricing
