// Slices, checks and explains the work of users' functors. certa/detail/sweep.hpp has the order.
#include <fmt/format.h>

#include <cstring>

#include "base/stopwatch.hpp"
#include "certa/transform.hpp"
#include "cpu/thread_pool.hpp"
#include "runtime/queue.hpp"

namespace certa::detail {
namespace {

using runtime::Queue;

constexpr std::int64_t fan_in = 64;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// Several waves of the largest GPU, unless the values are large. A stream from memory gains more from few merges.
std::int64_t lanes_for(const Sweep& sweep) {
  const std::int64_t columns =
      std::min<std::int64_t>(1 << (sweep.reads_array ? 18 : 20), (128 << 20) / sweep.value_bytes);
  return std::clamp<std::int64_t>(columns / sweep.space.items, 1, sweep.space.paths);
}

bool runs_on_gpu(const Context& context, bool has_gpu_code) {
  if (!has_gpu_code && context.executor().options().device.is_cuda()) {
    throw Error(
        ErrorCode::built_without_cuda,
        fmt::format("a functor was to run on {}, but its file was not compiled by nvcc", to_string(context.device())),
        "Compile that file with nvcc -x cu -std=c++20 -arch=native, or use the device auto or cpu.");
  }
  return has_gpu_code && context.device().is_cuda();
}

class Sweeper {
 public:
  Sweeper(const Queue& queue, const Sweep& sweep, const SliceOptions& options)
      : queue_(queue), sweep_(sweep), seconds_(options.slice_seconds), total_(calls_in(sweep.space)) {}

  /// The values are on the host if they came with the counters.
  Array run(runtime::AttemptReport& verdict, bool may_be_on_host) {
    if (total_ == 0) {
      return queue_.array(DType::uint8, {0, sweep_.value_bytes});
    }
    Pass pass{sweep_.space, lanes_for(sweep_), nullptr, 0,
              nullptr,      nullptr,           nullptr, static_cast<unsigned long long>(1e9 * seconds_)};
    std::int64_t held = pass.lanes;
    for (std::int64_t lanes = pass.lanes; lanes > 1; held += lanes) {
      lanes = divide_up(lanes, fan_in);
    }
    // The levels of merging, the counters and the progress follow one another, so one transfer brings a small result
    // too.
    const std::int64_t level_bytes = divide_up(pass.space.items * held * sweep_.value_bytes, 16) * 16;
    const std::int64_t control_bytes =
        queue_.on_gpu() ? sizeof(SweepCounters) + divide_up(pass.space.items * pass.lanes, 32) * sizeof(std::int64_t)
                        : 0;
    const Array levels = queue_.array(DType::uint8, {level_bytes + control_bytes});
    pass.counters = reinterpret_cast<SweepCounters*>(runtime::elements<char>(levels) + level_bytes);
    pass.columns = levels.data();
    char* last = runtime::elements<char>(levels);
    const auto keep_level = [&](std::int64_t lanes) {
      partial_totals_.push_back(Array::borrow(last, DType::uint8, {pass.space.items, lanes, sweep_.value_bytes}, {},
                                              levels.device(), [levels] {}));
    };
    keep_level(pass.lanes);
    for (Pass merge = pass; merge.lanes > 1; merge.lanes = merge.kept, merge.columns = last) {
      merge.kept = divide_up(merge.lanes, fan_in);
      last += pass.space.items * merge.lanes * sweep_.value_bytes;
      merge.merged = last;
      merges_.push_back(merge);
      keep_level(merge.kept);
    }
    const std::int64_t result_bytes = reinterpret_cast<char*>(pass.counters) - last;
    const bool comes_along = queue_.on_gpu() && may_be_on_host && result_bytes <= 1 << 14;
    const Array tail =
        Array::empty(DType::uint8, {(comes_along ? result_bytes : 0) + std::int64_t{sizeof(SweepCounters)}});
    queue_.on_gpu() ? call_on_gpu(pass, control_bytes, tail) : call_on_host(pass);
    if (longest_call_ > std::max(2 * seconds_, 0.01)) {
      verdict.warnings.push_back(
          fmt::format("one call of the functor took {:.0f} ms, against a slice of {:.0f} ms. A call cannot be "
                      "interrupted, and a display "
                      "watchdog ends one of about 2 s. Move its inner loop into the paths of a certa::IndexSpace.",
                      1e3 * longest_call_, 1e3 * seconds_));
    }
    const Shape shape{pass.space.items, sweep_.value_bytes};
    return comes_along ? runtime::view_of(tail, shape)
                       : Array::borrow(last, DType::uint8, shape, {}, levels.device(), [levels] {});
  }

  const Slices& slices() const { return slices_; }
  std::vector<Array> take_partial_totals() { return std::move(partial_totals_); }

 private:
  /// `slice` returns the calls made so far.
  template <class Slice>
  double timed(const Slice& slice) {
    queue_.executor().throw_if_cancelled(sweep_.operation);
    const base::Stopwatch watch;
    const std::int64_t done = slice();
    const double seconds = watch.seconds();
    slices_ = {slices_.count + 1, std::max(slices_.longest_seconds, seconds)};
    queue_.executor().report_progress(sweep_.operation, done, total_);
    return seconds;
  }

  void share_out(const Pass& pass, std::int64_t step, std::int64_t begin, std::int64_t end, std::int64_t least) const {
    const int threads = queue_.executor().threads();
    const std::int64_t pieces = std::min<std::int64_t>(divide_up(end - begin, least), 8L * threads);
    std::atomic<std::int64_t> done{0};
    cpu::parallel_for(threads, pieces, [&](std::int64_t piece) {
      const std::int64_t from = begin + (end - begin) * piece / pieces;
      const std::int64_t to = begin + (end - begin) * (piece + 1) / pieces;
      sweep_.on_host(pass, step, from, to);
      done += to - from;
    });
    queue_.require_that(done == end - begin, "some calls were not made");
  }

  void call_on_host(const Pass& pass) {
    const std::int64_t columns = pass.space.items * pass.lanes;
    const std::int64_t slots = columns * divide_up(pass.space.paths, pass.lanes);
    const std::int64_t threads = queue_.executor().threads();
    for (std::int64_t done = 0, size = threads; done < slots;) {
      const double seconds = timed([&] {
        for (const std::int64_t end = std::min(slots, done + size); done < end;) {
          const std::int64_t count = std::min(end - done, columns - done % columns);
          share_out(pass, done / columns, done % columns, done % columns + count, 1);
          done += count;
        }
        return done == slots
                   ? total_
                   : std::min(total_, static_cast<std::int64_t>(static_cast<double>(done) / static_cast<double>(slots) *
                                                                static_cast<double>(total_)));
      });
      longest_call_ = std::max(longest_call_, size == threads ? seconds : 0);
      size =
          std::max(threads, static_cast<std::int64_t>(static_cast<double>(size) * std::min(seconds_ / seconds, 4.0)));
    }
    for (const Pass& merge : merges_) {
      share_out(merge, -1, 0, merge.space.items * merge.kept, 256);
    }
  }

  /// `tail` gets the counters, after as much as it holds of what precedes them.
  void call_on_gpu(Pass pass, std::int64_t control_bytes, const Array& tail) {
    const std::int64_t columns = pass.space.items * pass.lanes;
    pass.progress = reinterpret_cast<std::int64_t*>(pass.counters + 1);
    for (std::int64_t done = 0; done < total_;) {
      timed([&] {
        queue_.zero(pass.counters, done == 0 ? control_bytes : sizeof(SweepCounters::start_ns));
        launch(pass, std::min<std::int64_t>(divide_up(columns, sweep_threads), 8192));
        for (const Pass& merge : merges_) {
          launch(merge, divide_up(merge.space.items * merge.kept, sweep_threads));
        }
        queue_.download(tail.data(), reinterpret_cast<char*>(pass.progress) - tail.bytes(), tail.bytes());
        SweepCounters counted{};
        std::memcpy(&counted, runtime::elements<char>(tail) + tail.bytes() - sizeof(counted), sizeof(counted));
        const auto calls = static_cast<std::int64_t>(counted.calls);
        queue_.require_that(calls > done && calls <= total_, "the functor's calls were miscounted");
        queue_.require_that(calls < total_ || counted.merges == merges_.size(), "a kernel did not run");
        longest_call_ = 1e-9 * static_cast<double>(counted.longest_call_ns);
        return done = calls;
      });
    }
  }

  void launch(const Pass& pass, std::int64_t blocks) const {
    cuda::Stream& stream = queue_.executor().stream();
    const int status = sweep_.on_gpu(pass, static_cast<unsigned>(blocks), stream.handle());
    if (const bool lacks_code = status == 209 || status == 98;
        lacks_code || (status >= 218 && status <= 223 && status != 220)) {
      std::vector<int> built = sweep_.architectures;
      std::ranges::for_each(built, [](int& architecture) { architecture /= 10; });
      const int needed = cuda::compute_capability(stream.gpu().index());
      throw Error(
          lacks_code ? ErrorCode::no_kernel_image : ErrorCode::ptx_unusable,
          fmt::format("{}: the functor's file was compiled for sm_{}{}, but {} is sm_{}", sweep_.operation,
                      fmt::join(built, ", sm_"), lacks_code ? "" : " with PTX that this driver cannot compile",
                      stream.gpu().name(), needed),
          fmt::format("Compile that file with -arch=sm_{0}, or in CMake with -DCMAKE_CUDA_ARCHITECTURES={0}.", needed));
    }
    if (status != 0) {
      cuda::fail(status, "launching the functor");
    }
  }

  const Queue& queue_;
  const Sweep& sweep_;
  double seconds_;
  std::int64_t total_;
  std::vector<Pass> merges_;
  std::vector<Array> partial_totals_;
  Slices slices_;
  double longest_call_ = 0;
};

}  // namespace

std::int64_t calls_in(IndexSpace space) {
  if (space.items < 0 || space.paths < 0 ||
      static_cast<double>(space.items) * static_cast<double>(space.paths) > 0x1p56) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a functor cannot be called {} by {} times", space.items, space.paths),
                "Give counts from 0 whose product is at most 2^56.");
  }
  return space.items * space.paths;
}

void require_dtype(const Array& array, DType dtype) {
  if (array.dtype() != dtype) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a functor that reads {} was given an array of {}", name(dtype), name(array.dtype())),
                "Name the array's own element type.");
  }
}

Array place_for_functors(Context& context, const Array& array, bool has_gpu_code) {
  return runs_on_gpu(context, has_gpu_code) ? array.to_device(context) : array.to_host(context);
}

Swept run_sweep(Context& context, const Sweep& sweep, const SliceOptions& options, bool to_host) {
  if (!(options.slice_seconds >= 1e-6 && options.slice_seconds <= 3600)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: a slice cannot last {} s", sweep.operation, options.slice_seconds),
                "Give from 1e-6 to 3600 s.");
  }
  const bool on_gpu = runs_on_gpu(context, static_cast<bool>(sweep.on_gpu));
  Swept swept;
  // A functor may hold device pointers, so it never moves to the CPU.
  const runtime::Inputs inputs = on_gpu ? runtime::Inputs::on_device : runtime::Inputs::held_on_host;
  try {
    swept.report = runtime::run_checked(context.executor(), sweep.operation, inputs, [&](Device device) {
      const Queue queue(context.executor(), device, sweep.operation);
      runtime::AttemptReport verdict = queue.begin_report("timed slices of a fixed order", "a count of the calls");
      Sweeper sweeper(queue, sweep, options);
      const Array values = sweeper.run(verdict, to_host);
      swept.values = to_host ? values.to_host(context) : values;
      swept.slices = sweeper.slices();
      swept.partial_totals = sweeper.take_partial_totals();
      queue.wait();
      return verdict;
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kernel_fault) {
      throw;
    }
    throw Error(error.code(), error.message(),
                "Restart the process. Take the functor's pointers from certa::FunctorData, as the GPU cannot read a "
                "host vector, and check its indices.");
  }
  if (!on_gpu && context.device().is_cuda()) {
    swept.report.device_reason = "the functor's file was not compiled by nvcc";
  }
  return swept;
}

}  // namespace certa::detail
