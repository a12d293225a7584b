// Runs a batch of FFTs slice by slice. A member is one transform of the batch, and a slice is a run of members. A slice
// takes the backend's fused transform, which checks as it computes, if there is one. Otherwise it takes the vendor's
// library and then the check of check/weights.hpp.
#include "arrays/fft/transform.hpp"

#include <fmt/core.h>

#include "arrays/fft/backend.hpp"
#include "arrays/fft/check/check.hpp"
#include "arrays/fft/cuda/kernel_list.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::fft {
namespace {

/// Members `first` to `first + count - 1`.
Batch slice_of(const Batch& batch, std::int64_t first, std::int64_t count) {
  Batch slice = batch;
  slice.members = count;
  slice.input = static_cast<const char*>(batch.input) + first * batch.member_bytes(Role::input);
  slice.output = static_cast<char*>(batch.output) + first * batch.member_bytes(Role::output);
  slice.first_member = first;
  return slice;
}

/// A batch that will be copied to the device, where the alignment of its own arrays no longer matters.
Batch without_arrays(Batch batch) {
  batch.input = batch.output = nullptr;
  return batch;
}

/// One attempt at a whole batch, on one device.
class Attempt {
 public:
  /// The batch's arrays are on the device `location`. `library` is empty unless a test replaces the backend's
  /// transforms.
  Attempt(const runtime::Queue& queue, const Batch& batch, Device location, const Library& library)
      : queue_(queue),
        backend_(backend_for(queue)),
        batch_(batch),
        location_(location),
        library_(library ? library : Library(backend_.compute)),
        fused_(library
                   ? nullptr
                   : backend_.fused_transform_for(queue, location == queue.device() ? batch : without_arrays(batch))),
        report_(queue.begin_report(
            std::string(fused_ != nullptr ? "certa's passes, with the check fused in" : backend_.vendor),
            fused_ != nullptr ? "weighted sums of every short transform" : "weighted sums and Parseval's identity")) {}

  runtime::AttemptReport run(const Array& input, Array& output) && {
    const bool takes_checksums = fused_ != nullptr && location_ == queue_.device();
    if (takes_checksums) {
      batch_.input_checksum = runtime::verify_as_loaded(queue_, input);
      batch_.output_checksum = runtime::seal_as_stored(queue_, output);
    } else if (runtime::seal_as_stored(queue_, output).words != nullptr) {
      seal_ = output.seal();
    }
    if (const std::int64_t slices = run_in_slices(); slices > 1) {
      report_.method += fmt::format(", in {} tiles", slices);
    }
    if (!takes_checksums) {
      runtime::verify(queue_, input);
    }
    // The check cannot tell overflow from an input that was not finite to begin with.
    if (report_.doubts != 0 && has_non_finite_input({queue_.executor(), location_, queue_.operation()}, batch_)) {
      report_.doubts = runtime::CheckResult::in_doubt(runtime::Doubt::non_finite_input).doubts;
    }
    return std::move(report_);
  }

 private:
  /// Returns the number of slices. Queue::for_slices would size them by the clock, but cuFFT's plan, and so its
  /// rounding, depends on the number of members.
  std::int64_t run_in_slices() {
    std::int64_t max_members = std::max<std::int64_t>(backend_.max_slice_points(queue_) / batch_.size(), 1);
    std::int64_t slices = 0;
    std::int64_t done = 0;
    while (done < batch_.members) {
      queue_.executor().throw_if_cancelled(queue_.operation());
      const std::int64_t members = std::min(max_members, batch_.members - done);
      try {
        run_slice(slice_of(batch_, done, members));
      } catch (const Error& error) {
        // Only the library knows the workspace that a plan needs, so the slice that fits is found by trying.
        if (error.code() != ErrorCode::out_of_memory || members == 1) {
          throw;
        }
        max_members = (members + 1) / 2;
        continue;
      }
      done += members;
      ++slices;
      queue_.executor().report_progress(queue_.operation(), done, batch_.members);
    }
    return slices;
  }

  /// Passes the slice through the queue's device, by copies if its arrays are not there.
  void run_slice(const Batch& slice) {
    if (location_ == queue_.device()) {
      compute_and_check(slice);
      // A fused transform has waited for its verdict.
      if (fused_ != nullptr) {
        return;
      }
    } else {
      const std::shared_ptr<void> input = queue_.allocate(slice.bytes(Role::input));
      const std::shared_ptr<void> output = queue_.allocate(slice.bytes(Role::output));
      Batch on_device = slice;
      on_device.input = input.get();
      on_device.output = output.get();
      const std::uint64_t uploaded = queue_.upload(input.get(), slice.input, slice.bytes(Role::input));
      seal_ = std::make_shared<runtime::Seal>(queue_, output.get(), slice.bytes(Role::output));
      sealed_end_ = static_cast<char*>(output.get());
      if (queue_.checks()) {
        seal_->restart(queue_);
      }
      if (fused_ != nullptr) {
        on_device.first_member = 0;
        on_device.output_checksum = seal_->sum();
      }
      compute_and_check(on_device);
      runtime::ChecksumPass pass(queue_);
      pass.verify_upload(input.get(), slice.bytes(Role::input), uploaded);
      pass.run();
      runtime::download_sealed(queue_, slice.output, *seal_);
    }
    queue_.wait();
  }

  void compute_and_check(const Batch& slice) {
    if (fused_ != nullptr) {
      report_.add(fused_(queue_, slice));
      return;
    }
    write_sealed(slice, [&] { compute(slice); });
    if (!queue_.checks()) {
      return;
    }
    runtime::CheckResult result = check(queue_, slice);
    const bool is_real_batch = slice.kind != Kind::complex_to_complex && slice.members > 1;
    if (result.failed() && is_real_batch && backend_.mixes_real_members) {
      write_sealed(slice, [&] { compute_as_complex(slice); });
      result = check(queue_, slice);
      report_.warnings = {
          fmt::format("{}: {} let one real transform of the batch corrupt another, so they were redone as complex ones",
                      queue_.operation(), backend_.vendor)};
    } else if (is_suspicious(slice, result)) {
      confirm_by_repeating(slice);
    }
    report_.add(result);
  }

  /// The transform must give the same bits again, or the attempt's balance of reads fails.
  void confirm_by_repeating(const Batch& slice) {
    runtime::ChecksumPass pass(queue_);
    pass.subtract_from_balance(slice.output, slice.bytes(Role::output));
    pass.run();
    write_sealed(slice, [&] { compute(slice); });
    pass.add_to_balance(slice.output, slice.bytes(Role::output));
    pass.run();
  }

  /// Calls `write`, which fills the slice's output, and adds that to the seal. The slice may have been written before.
  void write_sealed(const Batch& slice, const std::function<void()>& write) {
    if (!seal_ || !seal_->is_active()) {
      return write();
    }
    char* const begin = static_cast<char*>(slice.output);
    const auto sealed_part = [&] {
      Array bytes = Array::borrow(begin, DType::uint8, {sealed_end_ - begin}, {}, queue_.device());
      bytes.set_seal(seal_);
      return bytes;
    };
    runtime::add_to_seal(queue_, sealed_part(), /*subtracts=*/true);
    sealed_end_ = begin;
    write();
    sealed_end_ = begin + slice.bytes(Role::output);
    runtime::add_to_seal(queue_, sealed_part());
  }

  void compute(Batch slice) const {
    std::shared_ptr<void> copy;
    if (slice.kind == Kind::complex_to_real) {
      // The libraries overwrite this input, and differ in what they make of one that is not Hermitian.
      copy = queue_.allocate(slice.bytes(Role::input));
      backend_.copy_hermitian_part(queue_, slice, copy.get());
      slice.input = copy.get();
    }
    library_(queue_, slice);
  }

  /// cuFFT packs each pair of real transforms of odd length into one complex transform. A NaN or a far larger scale in
  /// one then corrupts the other. A complex transform of each member keeps them apart.
  void compute_as_complex(const Batch& real) const {
    // This is the rough cost of an item, by which Queue::run sizes its slices.
    constexpr std::int64_t operations_per_point = 20;
    const std::int64_t points = real.members * real.size();
    Batch complex = real;
    complex.kind = Kind::complex_to_complex;
    const std::shared_ptr<void> input = queue_.allocate(complex.bytes(Role::input));
    const std::shared_ptr<void> output = queue_.allocate(complex.bytes(Role::output));
    complex.input = input.get();
    complex.output = output.get();
    visit_precision(real, [&]<class Real>(Real) {
      using Entry = StoredComplex<Real>;
      queue_.run(ExpandInput<Real>{.batch = real, .complex_input = static_cast<Entry*>(input.get())}, points,
                 operations_per_point);
      library_(queue_, complex);
      queue_.run(CompressOutput<Real>{.batch = real, .complex_output = static_cast<Entry*>(output.get())}, points,
                 operations_per_point);
    });
  }

  const runtime::Queue& queue_;
  const Backend& backend_;
  Batch batch_;
  Device location_;
  Library library_;
  /// It is null if the transform and the check are separate steps.
  FusedTransform fused_;
  /// The seal of the output or of its copy on the device, if the library's results must be added to it, and the end of
  /// those that have been.
  std::shared_ptr<runtime::Seal> seal_;
  char* sealed_end_ = static_cast<char*>(batch_.output);
  runtime::AttemptReport report_;
};

}  // namespace

Report transform(Context& context, std::string_view operation, Batch batch, const Array& input, Array& output,
                 const Library& library) {
  runtime::Executor& executor = context.executor();
  const Device location = input.device();
  batch.input = input.address();
  batch.output = output.address();
  // A transform of n points has log2(n) stages. Memory limits their speed on more than a few threads.
  constexpr double thread_seconds_per_point_and_stage = 1e-9;
  constexpr int useful_threads = 4;
  const double cpu_seconds = static_cast<double>(batch.members * batch.size()) * std::log2(batch.size()) *
                             thread_seconds_per_point_and_stage / std::min(executor.threads(), useful_threads);
  const runtime::Inputs inputs = runtime::inputs_of_call(
      executor, runtime::is_resident(context, input),
      {.bytes = batch.bytes(Role::input) + batch.bytes(Role::output), .cpu_seconds = cpu_seconds});
  return runtime::run_checked(executor, operation, inputs, [&](Device device) {
    const runtime::Queue queue(executor, device, operation);
    return Attempt(queue, batch, location, library).run(input, output);
  });
}

}  // namespace certa::arrays::fft
