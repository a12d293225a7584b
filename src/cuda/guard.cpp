// Starts the driver and probes each GPU, under a timeout. The probe is a small kernel whose answers the host also
// computes (integrity.hpp). No GPU is used until it has passed.
#include "cuda/guard.hpp"

#include <fmt/core.h>

#include <charconv>
#include <random>
#include <set>
#include <vector>

#include "cuda/build.hpp"
#include "cuda/kernel_list.hpp"
#include "cuda/stream.hpp"
#include "platform/fork.hpp"
#include "platform/isolation.hpp"
#include "platform/system.hpp"

namespace certa::cuda {
namespace {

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
  if (const int capability = compute_capability(index); capability < oldest_capability) {
    throw Error(ErrorCode::gpu_too_old,
                fmt::format("cuda:{} ({}) is too old: it has compute capability {}.{}, and certa needs 7.5", index,
                            device_name(index), capability / 10, capability % 10),
                "No driver or rebuild changes this. Use --device cpu, or a Turing (GeForce 16 or 20) or later GPU.");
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

}  // namespace

std::string run_guarded(std::string_view operation, bool in_child, std::function<std::string()> job) {
  const double seconds = driver_timeout_seconds();
  const bool forks = in_child && !platform::is_library_loaded(driver_file);
  const platform::Isolated result =
      forks ? platform::run_in_child(job, seconds) : platform::run_on_thread(std::move(job), seconds);
  if (result.end == platform::Isolated::End::crashed) {
    throw Error(
        ErrorCode::driver_crashed, fmt::format("{} crashed with {}", operation, result.text),
        "Reinstall the driver or library, and remove stray copies from LD_LIBRARY_PATH. Use --device cpu meanwhile.");
  }
  if (result.end == platform::Isolated::End::hung) {
    const Error error(
        ErrorCode::driver_hung, fmt::format("{} hung: there was no answer in {} s", operation, seconds),
        "Look for Xid lines in dmesg, and reboot. If the machine is only slow, raise CERTA_DRIVER_TIMEOUT.");
    if (!forks) {
      remember_as_sticky(error);
    }
    throw Error(error);
  }
  return result.text;
}

int start_driver(bool screen) {
  static std::atomic<int> count{0};
  throw_if_lost();
  if (count > 0) {
    driver_library();  // Refuses a forked child before it meets a lock that its parent held.
    return count;
  }
  constexpr std::string_view operation = "starting the NVIDIA driver";
  if (screen) {
    run_guarded(operation, true, []() -> std::string {
      try {
        return std::to_string(count_devices());
      } catch (const Error& error) {
        return error.message();  // An orderly failure comes again below, as an exception.
      }
    });
  }
  return count = std::stoi(run_guarded(operation, false, [] { return std::to_string(count_devices()); }));
}

Gpu& probed_gpu(int index) {
  const int count = start_driver(false);
  static std::mutex mutex;
  auto& passed = platform::made_once([] { return std::set<int>(); });
  const std::scoped_lock lock(mutex);
  if (!passed.contains(index)) {
    run_guarded(fmt::format("the probe of cuda:{}", index), false, [index, count] {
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
