// Starts the driver and probes each GPU, under a timeout. The probe is a small kernel whose answers the host also
// computes (integrity.hpp). No GPU is used until it has passed.
#include "cuda/guard.hpp"

#include <fmt/core.h>

#include <charconv>
#include <random>
#include <set>
#include <vector>

#include "cuda/build.hpp"
#include "cuda/imitation.hpp"
#include "cuda/kernel_list.hpp"
#include "cuda/stream.hpp"
#include "platform/advice.hpp"
#include "platform/fork.hpp"
#include "platform/isolation.hpp"
#include "platform/system.hpp"

namespace certa::cuda {
namespace {

/// The oldest compute capabilities that CUDA 12 and CUDA 13 have code for: Maxwell's, and Turing's.
constexpr int oldest_in_12 = 50;
constexpr int oldest_in_13 = 75;

/// It is 0 until the driver has started.
constinit std::atomic<int> started_gpus{0};

double driver_timeout_seconds() {
  const std::string text = platform::environment("CERTA_DRIVER_TIMEOUT").value_or("20");
  double seconds = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (failure != std::errc{} || *end != '\0' || !(seconds > 0 && seconds <= 86400)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("CERTA_DRIVER_TIMEOUT is '{}'", text),
                "Set it to a number of seconds, above 0 and at most 86400.");
  }
  return seconds;
}

// Only the major versions are compared, as in 13 for 13000.
bool driver_is_too_old() { return driver_version() / 1000 < toolkit_version / 1000; }

int count_devices() {
  const int status = api::init.status(0);
  // The toolkit's stub library gives version 0. A stub or an outdated driver is reported in place of the error that it
  // causes.
  if (driver_version() == 0 && (status == 0 || status == driver_error::insufficient_driver ||
                                status == driver_error::call_requires_newer_driver)) {
    throw stub_driver_error();
  }
  if (status != 0) {
    fail(status, "cuInit");
  }
  int count = 0;
  if (const int counted = api::device_count.status(&count); counted != 0) {
    fail(driver_is_too_old() ? driver_error::insufficient_driver : counted, "cuDeviceGetCount");
  }
  if (count == 0) {
    throw no_device_error();
  }
  return count;
}

/// Throws unless this build can use the GPU. The GPU's age is tested before the driver and the build, because changing
/// those does not help a GPU that is too old.
void require_supported(int index, int count) {
  if (index < 0 || index >= count) {
    const auto visible = platform::environment("CUDA_VISIBLE_DEVICES");
    throw Error(ErrorCode::invalid_device,
                fmt::format("there is no cuda:{}: the driver shows {} GPU{}{}", index, count, count == 1 ? "" : "s",
                            visible ? fmt::format(", with CUDA_VISIBLE_DEVICES='{}'", *visible) : ""),
                "Choose one that `certa devices` lists; they count from cuda:0.");
  }
  int major = 0;
  if (driver_is_too_old() && api::device_attribute.status(&major, Attribute::capability_major, index) != 0) {
    throw old_driver_error();
  }
  const int oldest = toolkit_version < 13000 || is_imitating() ? oldest_in_12 : oldest_in_13;
  if (const int capability = compute_capability(index); capability < oldest) {
    throw Error(
        ErrorCode::gpu_too_old,
        fmt::format("cuda:{} ({}) is too old: it has compute capability {}.{}, and this build needs {}.{}", index,
                    device_name(index), capability / 10, capability % 10, oldest / 10, oldest % 10),
        capability < oldest_in_12
            ? "No driver or rebuild changes this. Use --device cpu, or a Maxwell (GeForce 750 or 900) or later GPU."
            : "Use a release package of certa, or build it with CUDA 12.9. Both have code for this GPU.");
  }
  if (driver_is_too_old()) {
    throw old_driver_error();
  }
  if (!built_with_cuda) {
    throw no_cuda_build_error();
  }
}

void compute_known_answer(Gpu& gpu) {
  const Scope scope(gpu, "probing");
  const auto stream =
      std::make_shared<Stream>(gpu, StreamSettings{std::nullopt, std::make_shared<base::MemoryBudget>(0)});
  std::vector<double> answers(1024);
  const std::int64_t bytes = std::ssize(answers) * static_cast<std::int64_t>(sizeof(double));
  // A fresh seed, so that answers left in memory by an earlier probe cannot pass.
  const std::uint64_t seed = std::random_device()();
  const Buffer buffer = stream->allocate(bytes);
  stream->launch(probe_kernel, Grid::covering(std::ssize(answers), probe_kernel.threads),
                 {static_cast<double*>(buffer.get()), seed});
  api::copy(answers.data(), buffer.get(), bytes, stream->handle());
  // This bypasses the stream's count of launches. A kernel that did not run then shows as a wrong answer, whose remedy
  // better suits a GPU's first use.
  api::synchronize(stream->handle());
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (answers[i] != probe_answer(seed, i)) {
      throw Error(ErrorCode::wrong_answer,
                  fmt::format("cuda:{} reported success but computed {} where the answer is {}", gpu.index(),
                              answers[i], probe_answer(seed, i)),
                  "If it fails every time, reinstall the driver. If only sometimes, the card is unstable: undo any "
                  "overclocking. "
                  "Meanwhile use --device cpu.");
    }
  }
}

Error hang_error(std::string_view operation) {
  return {ErrorCode::driver_hung,
          fmt::format("{} hung: there was no answer in {} s", operation, driver_timeout_seconds()),
          fmt::format("{} If the machine is only slow, raise CERTA_DRIVER_TIMEOUT.", platform::advice.driver_hung)};
}

std::string try_driver(const std::string& /*argument*/) {
  try {
    return std::to_string(count_devices());
  } catch (const Error& error) {
    return error.message();  // An orderly failure comes again in the caller's own process, as an exception.
  }
}

}  // namespace

constinit const platform::ChildJob driver_trial_job{.name = "try the driver", .run = try_driver};

std::string run_guarded(std::string_view operation, std::function<std::string()> job) {
  const platform::Isolated result = platform::run_on_thread(std::move(job), driver_timeout_seconds());
  if (result.end == platform::Isolated::End::hung) {
    remember_as_sticky(hang_error(operation));
    throw hang_error(operation);
  }
  return result.text;
}

std::string run_guarded(std::string_view operation, const platform::ChildJob& job, const std::string& argument) {
  if (!platform::can_run_in_child(platform::is_library_loaded(platform::library_names.driver))) {
    return run_guarded(operation, [run = job.run, argument] { return run(argument); });
  }
  const platform::Isolated result = platform::run_in_child(job, argument, driver_timeout_seconds());
  if (result.end == platform::Isolated::End::crashed) {
    throw Error(ErrorCode::driver_crashed, fmt::format("{} crashed with {}", operation, result.text),
                fmt::format("{} Use --device cpu meanwhile.", platform::advice.driver_crashed));
  }
  if (result.end == platform::Isolated::End::hung) {
    throw hang_error(operation);
  }
  return result.text;
}

int start_driver(bool screen) {
  throw_if_lost();
  if (started_gpus > 0) {
    driver_library();  // Refuses a forked child before it meets a lock that its parent held.
    return started_gpus;
  }
  constexpr std::string_view operation = "starting the NVIDIA driver";
  if (screen) {
    run_guarded(operation, driver_trial_job, "");
  }
  return started_gpus = std::stoi(run_guarded(operation, [] { return std::to_string(count_devices()); }));
}

bool suits_cuda_13() {
  for (int index = 0; index < started_gpus; ++index) {
    if (const int capability = compute_capability(index);
        driver_version() < 13000 || (capability >= oldest_in_12 && capability < oldest_in_13)) {
      return false;
    }
  }
  return true;
}

Gpu& probed_gpu(int index) {
  const int count = start_driver(false);
  auto& mutex = platform::made_once([] { return std::mutex(); });
  auto& passed = platform::made_once([] { return std::set<int>(); });
  const std::scoped_lock lock(mutex);
  if (!passed.contains(index)) {
    run_guarded(fmt::format("the probe of cuda:{}", index), [index, count] {
      current_activity() = {"probing", index};
      require_supported(index, count);
      compute_known_answer(Gpu::at(index));
      return std::string();
    });
    passed.insert(index);
  }
  return Gpu::at(index);
}

}  // namespace certa::cuda
