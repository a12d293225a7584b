// The library's side of certa/transform.hpp: chooses where a user's functor runs, runs it, and explains what went
// wrong.
//
// A sweep calls the functor for every pair of an item and a path, and merges each item's values
// (certa/detail/sweep.hpp). It runs in slices of a set duration, between which it can be cancelled.
#include <fmt/core.h>

#include "arrays/functors/backend.hpp"
#include "arrays/functors/cuda/kernel_list.hpp"
#include "arrays/functors/merge_tree.hpp"
#include "certa/transform.hpp"
#include "runtime/seal.hpp"

namespace certa {
namespace arrays::functors {
namespace {

using detail::Sweep;
using detail::SweepResult;

/// With at most this many calls, a sum of 64-bit values fits the 128 bits of IntegerSum.
constexpr double max_calls = 0x1p56;
constexpr double min_slice_seconds = 1e-6;
constexpr double max_slice_seconds = 3600;
/// A shorter call gets no warning, however short the slices are.
constexpr double min_long_call_seconds = 0.01;

/// The arrays of a context's FunctorData. certa cannot tell which of them a functor reads.
class FunctorTables {
 public:
  explicit FunctorTables(runtime::Executor& /*executor*/) {}

  void add(const std::shared_ptr<const Array>& table) {
    std::erase_if(tables_, [](const std::weak_ptr<const Array>& kept) { return kept.expired(); });
    tables_.push_back(table);
  }

  /// Verifies those on the queue's device.
  void verify(const runtime::Queue& queue) const {
    std::vector<std::shared_ptr<const Array>> alive;
    runtime::ChecksumPass pass(queue);
    for (const std::weak_ptr<const Array>& kept : tables_) {
      if (std::shared_ptr<const Array> table = kept.lock(); table && table->device() == queue.device()) {
        pass.verify(*alive.emplace_back(std::move(table)));
      }
    }
    pass.run();
  }

 private:
  std::vector<std::weak_ptr<const Array>> tables_;
};

/// A functor with no code for GPUs runs on the CPU, unless the user asked for a GPU by name.
Device device_for_functors(const Context& context, bool has_gpu_code) {
  const Device device = has_gpu_code ? context.device() : Device::cpu();
  if (device != context.device() && context.executor().options().device != Device::automatic()) {
    throw Error(
        ErrorCode::built_without_cuda,
        fmt::format("a functor was to run on {}, but its file was not compiled by nvcc", to_string(context.device())),
        "Compile that file with nvcc -x cu -std=c++20 -arch=native, or use the device auto or cpu.");
  }
  return device;
}

std::string long_call_warning(double call_seconds, double slice_seconds) {
  return fmt::format(
      "one call of the functor took {:.0f} ms, against a slice of {:.0f} ms. A call cannot be interrupted, and a "
      "display watchdog ends one of about 2 s. Move its inner loop into the paths of a certa::IndexSpace.",
      1e3 * call_seconds, 1e3 * slice_seconds);
}

SweepAttempt attempt_sweep(const runtime::Queue& queue, const Sweep& sweep, const SweepSettings& settings) {
  if (detail::calls_in(sweep.operation, sweep.space) == 0) {
    return {.values = queue.array(DType::uint8, {0, sweep.value_bytes})};
  }
  return queue.select(&cpu_backend, &cuda_backend)->run(queue, sweep, settings);
}

/// Runs the whole sweep again, and returns whether any value differs from `values`.
bool differs_when_repeated(Context& context, const runtime::Queue& queue, const Sweep& sweep,
                           const SweepSettings& settings, const Array& values) {
  const Array again = attempt_sweep(queue, sweep, settings).values;
  const runtime::Queue at_values(context.executor(), values.device(), sweep.operation);
  runtime::Arena arena(at_values);
  const CompareValues comparison{.first = runtime::elements<std::uint8_t>(values),
                                 .second = runtime::elements<std::uint8_t>(again),
                                 .mask = place_mask(arena, sweep),
                                 .value_bytes = sweep.value_bytes,
                                 .counters = arena.zeroed<detail::SweepCounters>(1),
                                 .total_calls = 0};
  at_values.run(comparison, values.size(), /*cost=*/1);
  return at_values.read(comparison.counters).differences != 0;
}

[[noreturn]] void refuse_impure_functor(const runtime::Queue& queue) {
  throw Error(ErrorCode::check_failed,
              fmt::format("{} on {}: the functor gave two different values for the same arguments", queue.operation(),
                          to_string(queue.device())),
              "If it has state or side effects, or leaves a member of its value unset, set is_pure to false in its "
              "options. Otherwise run `certa mersenne --stress 600` to see whether the device is unstable.");
}

SweepResult checked_sweep(Context& context, const Sweep& sweep, const SliceOptions& options, bool to_host) {
  const Check check = options.is_pure && !sweep.value_mask.empty() ? context.executor().options().check : Check::off;
  const SweepSettings settings{
      .slice_seconds = options.slice_seconds, .to_host = to_host, .repeats_sample = check == Check::on};
  // A functor with GPU code may hold device pointers, so it never moves to the CPU after a failure.
  // One without such code has no `launch`, and runs on the CPU from the start.
  const runtime::Inputs location = sweep.launch ? runtime::Inputs::on_device : runtime::Inputs::held_on_host;
  SweepResult result;
  result.report = runtime::run_checked(context.executor(), sweep.operation, location, [&](Device device) {
    const runtime::Queue queue(context.executor(), device, sweep.operation);
    SweepAttempt attempt = attempt_sweep(queue, sweep, settings);
    if (attempt.has_differences ||
        (check == Check::strict && differs_when_repeated(context, queue, sweep, settings, attempt.values))) {
      refuse_impure_functor(queue);
    }
    context.executor().cache<FunctorTables>().verify(queue);
    result.values = settings.to_host ? attempt.values.to_host(context) : attempt.values;
    result.slices = attempt.slices;
    result.levels = std::move(attempt.levels);
    queue.wait();
    runtime::AttemptReport report =
        queue.begin_report("timed slices of a fixed order", "a count of the calls, and checksums");
    report.coverage = check == Check::strict || attempt.values.size() == 0 ? 1 : attempt.repeated_share;
    if (queue.checks()) {
      report.check += report.coverage == 1 ? "; every call made twice"
                      : report.coverage > 0
                          ? fmt::format("; only {:.2g}% of the calls made twice", 100 * report.coverage)
                          : "; no call made twice";
    }
    if (attempt.longest_call_seconds > std::max(2 * settings.slice_seconds, min_long_call_seconds)) {
      report.warnings.push_back(long_call_warning(attempt.longest_call_seconds, settings.slice_seconds));
    }
    return report;
  });
  return result;
}

}  // namespace
}  // namespace arrays::functors

namespace detail {

using namespace arrays::functors;

std::int64_t calls_in(const char* operation, IndexSpace space) {
  if (space.items < 0 || space.paths < 0 ||
      static_cast<double>(space.items) * static_cast<double>(space.paths) > max_calls) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: a functor cannot be called {} by {} times", operation, space.items, space.paths),
                "Give counts from 0 whose product is at most 2^56.");
  }
  return space.items * space.paths;
}

void require_dtype(const Array& array, DType dtype) {
  if (array.dtype() != dtype) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a functor that reads {} was given an array of {}", name(dtype), name(array.dtype())),
                "Give the array's own element type as the template argument.");
  }
}

Array place_functor_input(Context& context, const Array& array, bool has_gpu_code) {
  Array placed = runtime::placed_on(context, device_for_functors(context, has_gpu_code), array);
  // A kernel loads a boolean as 0 or 1, whichever byte it is.
  if (placed.dtype() == DType::boolean) {
    runtime::verify_now(context, "placing a functor's data", {&placed});
    placed.set_seal(nullptr);
  }
  return placed;
}

std::shared_ptr<const Array> place_functor_table(Context& context, const Array& array, bool has_gpu_code) {
  const auto table =
      std::make_shared<const Array>(runtime::placed_on(context, device_for_functors(context, has_gpu_code), array));
  // A functor may take indices from the table, so it must not start on one that has changed.
  runtime::verify_now(context, "placing a functor's data", {table.get()});
  context.executor().cache<FunctorTables>().add(table);
  return table;
}

SweepResult run_sweep(Context& context, const Sweep& sweep, const SliceOptions& options, bool to_host) {
  if (!(options.slice_seconds >= min_slice_seconds && options.slice_seconds <= max_slice_seconds)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("{}: a slice cannot last {} s", sweep.operation, options.slice_seconds),
                fmt::format("Set slice_seconds from {} to {}.", min_slice_seconds, max_slice_seconds));
  }
  const Device device = device_for_functors(context, /*has_gpu_code=*/static_cast<bool>(sweep.launch));
  try {
    SweepResult result = checked_sweep(context, sweep, options, to_host);
    if (device != context.device()) {
      result.report.device_reason = "the functor's file was not compiled by nvcc";
    }
    return result;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kernel_fault) {
      throw;
    }
    // The usual remedy supposes that the kernel was certa's own.
    throw Error(error.code(), error.message(),
                "Restart the process. Take the functor's pointers from certa::FunctorData, as the GPU cannot read a "
                "host vector, and check its indices.");
  }
}

}  // namespace detail
}  // namespace certa
