#include "arrays/fft/transform.hpp"

#include <fmt/core.h>

#include "arrays/fft/check.hpp"
#include "arrays/fft/fused.hpp"
#include "arrays/fft/kernel_list.hpp"

namespace certa::arrays::fft {
namespace {

using runtime::Queue;

std::int64_t member_bytes(const Batch& batch, bool of_output) {
  return batch.reals(of_output) * (batch.is_single ? 4 : 8);
}

template <class Real>
void symmetrise(const Queue& queue, const Symmetrise<Real>& task) {
  const std::int64_t entries = task.batch.members * task.batch.half_size();
  if (queue.on_gpu()) {
    return queue.run(task, entries, 20);
  }
  // Only the ends of a row can change.
  const std::int64_t length = task.batch.half_length();
  queue.for_each(entries / length, length + 40, [&](std::int64_t row) {
    std::copy_n(static_cast<const StoredComplex<Real>*>(task.batch.input) + row * length, length,
                task.copy + row * length);
    task(row * length);
    task(row * length + length - 1);
  });
}

void compute(const Queue& queue, Batch batch, const Library& library) {
  std::shared_ptr<void> copy;
  if (batch.kind == Kind::half_to_real) {
    copy = queue.allocate(batch.members * member_bytes(batch, false));
    visit_precision(batch, [&]<class Real>(Real) {
      symmetrise(queue, Symmetrise<Real>{batch, static_cast<StoredComplex<Real>*>(copy.get())});
    });
    batch.input = copy.get();
  }
  library(queue, batch);
}

/// cuFFT packs pairs of real transforms of odd length into one complex one. A NaN, or a far larger
/// scale, then spoils the neighbouring member, which a complex transform of each leaves alone.
void recompute_as_complex(const Queue& queue, const Batch& batch, const Library& library) {
  Batch whole = batch;
  whole.kind = Kind::complex;
  const std::shared_ptr<void> input = queue.allocate(batch.members * member_bytes(whole, false));
  const std::shared_ptr<void> output = queue.allocate(batch.members * member_bytes(whole, true));
  whole.input = input.get();
  whole.output = output.get();
  visit_precision(batch, [&]<class Real>(Real) {
    queue.run(ViaComplex<Real>{batch, static_cast<StoredComplex<Real>*>(input.get()), false},
              batch.members * batch.size(), 20);
    library(queue, whole);
    queue.run(ViaComplex<Real>{batch, static_cast<StoredComplex<Real>*>(output.get()), true},
              batch.members * batch.size(), 20);
  });
}

void compute_and_check(const Queue& queue, const Batch& batch, const Library& library,
                       runtime::AttemptReport& verdict) {
  compute(queue, batch, library);
  if (queue.checks()) {
    runtime::CheckResult findings = check(queue, batch);
    if (findings.worst_ratio > 1 && queue.on_gpu() && batch.kind != Kind::complex && batch.members > 1) {
      recompute_as_complex(queue, batch, library);
      findings = check(queue, batch);
      verdict.warnings.assign(
          {"cuFFT let members of a real batch spoil one another, so they were redone as complex transforms"});
    }
    verdict.add(findings);
  }
}

void run_slice(const Queue& queue, const Batch& given, bool resident, const Library& library, bool is_fused,
               runtime::AttemptReport& verdict) {
  Batch batch = given;
  std::shared_ptr<void> input;
  std::shared_ptr<void> output;
  if (queue.on_gpu() && !resident) {
    input = queue.allocate(batch.members * member_bytes(batch, false));
    output = queue.allocate(batch.members * member_bytes(batch, true));
    queue.upload(input.get(), given.input, batch.members * member_bytes(batch, false));
    batch.input = input.get();
    batch.output = output.get();
  }
  if (is_fused) {
    verdict.add(transform_fused(queue, batch));
  } else {
    compute_and_check(queue, batch, library ? library : queue.on_gpu() ? call_cufft : transform_on_host, verdict);
  }
  if (output) {
    queue.download(given.output, output.get(), batch.members * member_bytes(batch, true));
  }
  queue.wait();
}

/// Entries that one launch may take: about 100 ms, on a GeForce card if it drives a display.
std::int64_t entries_per_launch(const Queue& queue) {
  if (!queue.on_gpu()) {
    return std::int64_t{queue.executor().threads()} << 22;
  }
  return cuda::attribute(queue.executor().device().index, cuda::Attribute::watchdog) != 0 ? 1 << 26 : 1 << 30;
}

}  // namespace

Report transform(runtime::Executor& executor, std::string_view operation, const Batch& batch, bool resident,
                 const Library& library) {
  return runtime::run_checked(
      executor, operation, resident ? runtime::Inputs::on_device : runtime::Inputs::on_host, [&](Device device) {
        const Queue queue(executor, device, operation);
        const bool is_fused = !library && can_fuse(queue, batch);
        const char* const vendor = queue.on_gpu() ? "cuFFT" : "pocketfft";
        runtime::AttemptReport verdict = queue.begin_report(
            is_fused ? "certa's passes, with the check fused in" : vendor, "chirp projection and Parseval's identity");
        std::int64_t most = std::max<std::int64_t>(entries_per_launch(queue) / batch.size(), 1);
        std::int64_t slices = 0;
        for (std::int64_t done = 0; done < batch.members;) {
          executor.throw_if_cancelled(operation);
          Batch slice = batch;
          slice.members = std::min(most, batch.members - done);
          slice.input = static_cast<const char*>(batch.input) + done * member_bytes(batch, false);
          slice.output = static_cast<char*>(batch.output) + done * member_bytes(batch, true);
          try {
            run_slice(queue, slice, resident, library, is_fused, verdict);
          } catch (const Error& error) {
            // Only cuFFT knows the workspace that a plan needs, so the slice that fits is found by
            // trying.
            if (error.code() != ErrorCode::out_of_memory || slice.members == 1) {
              throw;
            }
            most = (slice.members + 1) / 2;
            continue;
          }
          done += slice.members;
          ++slices;
          executor.report_progress(operation, done, batch.members);
        }
        verdict.method += slices > 1 ? fmt::format(", in {} tiles", slices) : "";
        return verdict;
      });
}

}  // namespace certa::arrays::fft
