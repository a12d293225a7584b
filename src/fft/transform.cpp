#include "fft/transform.hpp"

#include <fmt/core.h>

#include "fft/check.hpp"
#include "fft/fused.hpp"

namespace certa::fourier {
namespace {

using core::Worker;

std::int64_t member_bytes(const Batch& batch, bool of_output) {
  return batch.reals(of_output) * (batch.is_single ? 4 : 8);
}

template <class Real>
void symmetrise(const Worker& worker, const Symmetrise<Real>& task) {
  const std::int64_t entries = task.batch.members * task.batch.half_size();
  if (worker.on_gpu()) {
    return worker.run<Real>(task, entries, 20);
  }
  // Only the ends of a row can change.
  const std::int64_t length = task.batch.half_length();
  worker.for_each(entries / length, length + 40, [&](std::int64_t row) {
    std::copy_n(static_cast<const StoredComplex<Real>*>(task.batch.input) + row * length, length,
                task.copy + row * length);
    task(row * length);
    task(row * length + length - 1);
  });
}

void compute(const Worker& worker, Batch batch, const Library& library) {
  std::shared_ptr<void> copy;
  if (batch.kind == Kind::half_to_real) {
    copy = worker.allocate(batch.members * member_bytes(batch, false));
    visit_precision(batch, [&]<class Real>(Real) {
      symmetrise(worker, Symmetrise<Real>{batch, static_cast<StoredComplex<Real>*>(copy.get())});
    });
    batch.input = copy.get();
  }
  library(worker, batch);
}

/// cuFFT packs pairs of real transforms of odd length into one complex one. A NaN, or a far larger
/// scale, then spoils the neighbouring member, which a complex transform of each leaves alone.
void recompute_as_complex(const Worker& worker, const Batch& batch, const Library& library) {
  Batch whole = batch;
  whole.kind = Kind::complex;
  const std::shared_ptr<void> input = worker.allocate(batch.members * member_bytes(whole, false));
  const std::shared_ptr<void> output = worker.allocate(batch.members * member_bytes(whole, true));
  whole.input = input.get();
  whole.output = output.get();
  visit_precision(batch, [&]<class Real>(Real) {
    worker.run<Real>(ViaComplex<Real>{batch, static_cast<StoredComplex<Real>*>(input.get()), false},
                     batch.members * batch.size(), 20);
    library(worker, whole);
    worker.run<Real>(ViaComplex<Real>{batch, static_cast<StoredComplex<Real>*>(output.get()), true},
                     batch.members * batch.size(), 20);
  });
}

void compute_and_check(const Worker& worker, const Batch& batch, const Library& library, core::Verdict& verdict) {
  compute(worker, batch, library);
  if (worker.checks()) {
    core::Findings findings = check(worker, batch);
    if (findings.worst > 1 && worker.on_gpu() && batch.kind != Kind::complex && batch.members > 1) {
      recompute_as_complex(worker, batch, library);
      findings = check(worker, batch);
      verdict.warnings.assign(
          {"cuFFT let members of a real batch spoil one another, so they were redone as complex transforms"});
    }
    core::add_findings(verdict, findings);
  }
}

void run_slice(const Worker& worker, const Batch& given, bool resident, const Library& library, bool is_fused,
               core::Verdict& verdict) {
  Batch batch = given;
  std::shared_ptr<void> input;
  std::shared_ptr<void> output;
  if (worker.on_gpu() && !resident) {
    input = worker.allocate(batch.members * member_bytes(batch, false));
    output = worker.allocate(batch.members * member_bytes(batch, true));
    worker.upload(input.get(), given.input, batch.members * member_bytes(batch, false));
    batch.input = input.get();
    batch.output = output.get();
  }
  if (is_fused) {
    core::add_findings(verdict, transform_fused(worker, batch));
  } else {
    compute_and_check(worker, batch, library ? library : worker.on_gpu() ? call_cufft : transform_on_host, verdict);
  }
  if (output) {
    worker.download(given.output, output.get(), batch.members * member_bytes(batch, true));
  }
  worker.wait();
}

/// Entries that one launch may take: about 100 ms, on a GeForce card if it drives a display.
std::int64_t entries_per_launch(const Worker& worker) {
  if (!worker.on_gpu()) {
    return std::int64_t{worker.executor().threads()} << 22;
  }
  return cuda::attribute(worker.executor().device().index, cuda::Attribute::watchdog) != 0 ? 1 << 26 : 1 << 30;
}

}  // namespace

Report transform(core::Executor& executor, std::string_view operation, const Batch& batch, bool resident,
                 const Library& library) {
  return core::run_checked(
      executor, operation, resident ? core::Inputs::on_device : core::Inputs::on_host, [&](Device device) {
        const Worker worker(executor, device, operation, fft_kernels);
        const bool is_fused = !library && can_fuse(worker, batch);
        const char* const vendor = worker.on_gpu() ? "cuFFT" : "pocketfft";
        core::Verdict verdict =
            core::open_verdict(worker, is_fused ? "certa's passes, with the check fused in" : vendor,
                               "chirp projection and Parseval's identity");
        std::int64_t most = std::max<std::int64_t>(entries_per_launch(worker) / batch.size(), 1);
        std::int64_t slices = 0;
        for (std::int64_t done = 0; done < batch.members;) {
          executor.throw_if_cancelled(operation);
          Batch slice = batch;
          slice.members = std::min(most, batch.members - done);
          slice.input = static_cast<const char*>(batch.input) + done * member_bytes(batch, false);
          slice.output = static_cast<char*>(batch.output) + done * member_bytes(batch, true);
          try {
            run_slice(worker, slice, resident, library, is_fused, verdict);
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

}  // namespace certa::fourier
