// Validates a context's options, chooses its device, and handles its cancellation and progress. A GPU is used only
// after it passes its probe, a small kernel with a known answer (cuda/guard.hpp).
#include "runtime/executor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/stopwatch.hpp"
#include "certa/error.hpp"
#include "cpu/thread_pool.hpp"
#include "cuda/guard.hpp"
#include "cuda/stream.hpp"
#include "platform/system.hpp"

namespace certa::runtime {
namespace {

constexpr int max_threads = 1024;

ContextOptions validated(ContextOptions options) {
  if (options.threads < 0 || options.threads > max_threads) {
    throw Error(ErrorCode::invalid_argument, fmt::format("a context cannot have {} threads", options.threads),
                fmt::format("Ask for 1 to {}, or 0 for one per core.", max_threads));
  }
  if (options.memory_limit < 0) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a context cannot have a memory limit of {} bytes", options.memory_limit),
                "Give a positive limit, or 0 for none.");
  }
  if (options.stream.value_or(nullptr) != nullptr && !options.device.is_cuda()) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a stream was given, but the device is {}", to_string(options.device)),
                "Name the GPU that the stream belongs to.");
  }
  options.threads = options.threads == 0 ? cpu::default_threads() : options.threads;
  return options;
}

}  // namespace

Executor::Executor(ContextOptions options)
    : options_(validated(std::move(options))),
      device_name_(platform::cpu_name()),
      budget_(std::make_shared<base::MemoryBudget>(options_.memory_limit)) {
  if (options_.device.is_cuda()) {
    cuda::start_driver(options_.screen_driver);
    use_gpu(options_.device.index);
  } else if (options_.device.kind == Device::Kind::automatic) {
    choose_device();
  }
}

Executor::Executor(const Executor& first, Device device)
    : options_{.device = device,
               .threads = first.threads(),
               .memory_limit = first.options_.memory_limit,
               .check = first.options_.check},
      budget_(first.budget_) {
  if (device.is_cuda()) {
    use_gpu(device.index, /*is_urgent=*/true);
  }
}

void Executor::use_gpu(int index, bool is_urgent) {
  cuda::Gpu& gpu = cuda::probed_gpu(index);
  stream_ = std::make_shared<cuda::Stream>(
      gpu, cuda::StreamSettings{options_.stream, budget_, options_.threads, options_.check != Check::off, is_urgent});
  device_ = Device::cuda(index);
  device_name_ = gpu.name();
}

/// Takes the first GPU that works, or else stays on the CPU and records why.
void Executor::choose_device() {
  device_reason_ = "no GPU is usable";
  int count = 0;
  try {
    count = cuda::start_driver(options_.screen_driver);
  } catch (const Error& error) {
    // Having no GPU is normal, and gets a few words. `certa doctor` lists the folders that were searched.
    const bool has_no_driver = error.code() == ErrorCode::no_driver;
    device_reason_ += has_no_driver ? "; no NVIDIA driver was found" : "; " + error.message();
  }
  for (int index = 0; index < count; ++index) {
    try {
      use_gpu(index);
      device_reason_ = "the first GPU that passed its probe";
      return;
    } catch (const Error& error) {
      device_reason_ += "; " + error.message();
    }
  }
}

bool Executor::take_cancellation() {
  return cancelled_.exchange(false) || (options_.should_cancel && options_.should_cancel());
}

void Executor::throw_if_cancelled(std::string_view operation) {
  if (take_cancellation()) {
    throw Error(ErrorCode::cancelled, fmt::format("{}: cancelled before it finished", operation),
                "Run it again for a result.");
  }
}

void Executor::poll_cancellation(std::string_view operation) {
  constexpr double seconds_between_polls = 0.005;
  if (cancelled_ || (options_.should_cancel && since_last_poll_.seconds() > seconds_between_polls)) {
    since_last_poll_ = {};
    throw_if_cancelled(operation);
  }
}

void Executor::report_progress(std::string_view operation, std::int64_t done, std::int64_t total) const {
  if (options_.on_progress) {
    options_.on_progress({operation, done, total});
  }
}

}  // namespace certa::runtime
