// A sweep on a GPU: the calls of a user's functor for every (item, path), and the merges of their values
// (certa/detail/sweep.hpp). Each timed slice launches the kernels of certa/detail/sweep.cuh and then fetches their
// counters, until those show that every call has been made.
//
// The user's own program launches these kernels, through the CUDA runtime, so the stream's count of launches leaves
// them out. The counters are what shows that they ran.
#include "arrays/functors/backend.hpp"

#include <fmt/format.h>

#include <cstddef>
#include <cstring>
#include <utility>

#include "arrays/functors/cuda/kernel_list.hpp"
#include "arrays/functors/merge_tree.hpp"
#include "arrays/functors/slice_log.hpp"
#include "cpu/checksum.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::functors {
namespace {

using detail::Sweep;
using detail::SweepCounters;
using detail::SweepKernel;
using detail::SweepLevel;
using runtime::Queue;

/// This many blocks hold 2^20 threads and their repeats. Each thread takes several accumulators if there are more.
constexpr std::int64_t max_accumulate_blocks = 8192 + 128;
/// Values of up to this size come with the counters after every slice, which costs less than a transfer of their own.
constexpr std::int64_t max_bytes_fetched_with_counters = 16 << 10;

/// The values of the CUDA runtime's cudaError_t which mean that the user's file has no usable code for this GPU.
enum RuntimeStatus {
  invalid_device_function = 98,
  no_kernel_image_for_device = 209,
  invalid_ptx = 218,
  jit_compiler_not_found = 221,
  unsupported_ptx_version = 222,
  jit_compilation_disabled = 223,
};

[[noreturn]] void throw_wrong_architecture(const Queue& queue, const Sweep& sweep, ErrorCode code) {
  std::vector<int> compiled_for = sweep.architectures;
  // nvcc numbers sm_90 as 900.
  for (int& architecture : compiled_for) {
    architecture /= 10;
  }
  const cuda::Gpu& gpu = queue.stream().gpu();
  const int needed = cuda::compute_capability(gpu.index());
  throw Error(
      code,
      fmt::format("{}: the functor's file was compiled for sm_{}{}, but {} is sm_{}", sweep.operation,
                  fmt::join(compiled_for, ", sm_"),
                  code == ErrorCode::ptx_unusable ? " with PTX that this driver cannot compile" : "", gpu.name(),
                  needed),
      fmt::format("Compile that file with -arch=sm_{0}, or in CMake with -DCMAKE_CUDA_ARCHITECTURES={0}.", needed));
}

void launch(const Queue& queue, const Sweep& sweep, SweepKernel kernel, const SweepLevel& level, std::int64_t blocks) {
  const int status = sweep.launch(kernel, level, static_cast<unsigned>(blocks), queue.stream().handle());
  switch (status) {
    case 0: return;
    case invalid_device_function:
    case no_kernel_image_for_device: throw_wrong_architecture(queue, sweep, ErrorCode::no_kernel_image);
    case invalid_ptx:
    case jit_compiler_not_found:
    case unsupported_ptx_version:
    case jit_compilation_disabled: throw_wrong_architecture(queue, sweep, ErrorCode::ptx_unusable);
    default: cuda::fail(status, "launching the functor");
  }
}

void launch_slice(const Queue& queue, const Sweep& sweep, const std::vector<SweepLevel>& levels) {
  const auto blocks_for = [&](std::int64_t width, std::int64_t repeats = 0) {
    return divide_up(repeats + sweep.space.items * width, detail::sweep_threads);
  };
  launch(queue, sweep, SweepKernel::accumulate, levels.front(),
         std::min(blocks_for(levels.front().width, levels.front().repeat_count), max_accumulate_blocks));
  for (const SweepLevel& level : levels) {
    if (level.next_width > 0) {
      launch(queue, sweep, SweepKernel::merge, level, blocks_for(level.next_width));
    }
  }
}

SweepAttempt run_on_gpu(const Queue& queue, const Sweep& sweep, const SweepSettings& settings) {
  // The tree's trailer holds the counters, and then each warp's count of steps.
  constexpr std::int64_t counter_bytes = sizeof(SweepCounters);
  const std::int64_t repeats = settings.repeats_sample ? sample_size(sweep) : 0;
  const std::int64_t warps = divide_up(repeats + sweep.space.items * first_level_width(sweep), detail::sweep_warp_size);
  const std::int64_t trailer_bytes = counter_bytes + warps * std::int64_t{sizeof(std::int64_t)};
  const MergeTree tree(queue, sweep, repeats, trailer_bytes);
  std::vector<SweepLevel> levels = tree.levels();
  for (SweepLevel& level : levels) {
    level.counters = reinterpret_cast<SweepCounters*>(tree.trailer());
    level.steps_done = reinterpret_cast<std::int64_t*>(tree.trailer() + counter_bytes);
    level.slice_ns = static_cast<unsigned long long>(1e9 * settings.slice_seconds);
  }

  if (sweep.input != nullptr) {
    levels.front().read_balance = runtime::verify_as_loaded(queue, *sweep.input);
  }
  runtime::Arena arena(queue);
  const CompareValues comparison = tree.comparison(place_mask(arena, sweep), levels.front().counters);

  // The last level lies just before the counters, apart from some padding.
  const std::int64_t padded_value_bytes = tree.trailer() - static_cast<char*>(levels.back().accumulators);
  const bool fetches_values = settings.to_host && padded_value_bytes <= max_bytes_fetched_with_counters;
  const std::int64_t bytes_before_counters = fetches_values ? padded_value_bytes : 0;
  const Array fetched = Array::empty(DType::uint8, {bytes_before_counters + counter_bytes});

  const std::int64_t total_calls = levels.front().total_calls;
  const std::int64_t own_calls = sweep.space.items * sweep.space.paths;
  SliceLog log(queue, own_calls);
  SweepCounters counters{};
  std::int64_t calls = 0;
  while (calls < total_calls) {
    log.begin_slice();
    // The first slice clears the whole trailer, and later ones only the start time, which comes first in it.
    static_assert(offsetof(SweepCounters, start_ns) == 0);
    queue.zero(tree.trailer(), calls == 0 ? trailer_bytes : std::int64_t{sizeof(counters.start_ns)});
    launch_slice(queue, sweep, levels);
    queue.run(comparison, repeats * sweep.value_bytes, /*cost=*/1);
    queue.download(fetched.address(), tree.trailer() - bytes_before_counters, fetched.bytes());
    std::memcpy(&counters, runtime::elements<char>(fetched) + bytes_before_counters, counter_bytes);

    const std::int64_t calls_before = std::exchange(calls, static_cast<std::int64_t>(counters.calls));
    queue.require_that(calls > calls_before && calls <= total_calls, "the functor's calls were miscounted");
    // Once all calls are made, every level but the last must have been merged into the next.
    queue.require_that(calls < total_calls || counters.merged_levels == levels.size() - 1,
                       "a merge of the functor's values did not run");
    log.end_slice(calls < total_calls
                      ? static_cast<std::int64_t>(static_cast<__int128>(calls) * own_calls / total_calls)
                      : own_calls);
  }
  Array values = fetches_values ? runtime::view_of(fetched, {sweep.space.items, sweep.value_bytes}) : tree.values();
  if (fetches_values) {
    queue.require_that(!queue.checks() || cpu::checksum(values.address(), 0, values.bytes()) == counters.checksum,
                       "the functor's values changed in memory");
  } else if (const math::SharedSum seal = runtime::seal_as_stored(queue, values); seal.words != nullptr) {
    const cuda::ChecksumJob job{.expected = counters.checksum, .total = seal.words, .factor = ~std::uint64_t{0}};
    queue.run({&job, 1});
  }
  return {.values = values,
          .levels = tree.level_arrays(),
          .slices = log.slices(),
          .longest_call_seconds = 1e-9 * static_cast<double>(counters.longest_call_ns),
          .repeated_share = tree.repeated_share(),
          .has_differences = counters.differences != 0};
}

}  // namespace

constinit const Backend cuda_backend{.run = run_on_gpu};

}  // namespace certa::arrays::functors
