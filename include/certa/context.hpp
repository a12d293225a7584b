/// @file
/// Every computation takes a Context, which holds a device and the settings for work on it. Long work runs in slices of
/// about 50 ms. Between slices a call reports its progress and can be cancelled.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "certa/device.hpp"

namespace certa::runtime {
class Executor;
}

#pragma GCC visibility push(default)
namespace certa {

/// How much checking a context does before it returns a result.
enum class Check {
  on,      ///< Every result is checked, and so is every transfer to or from a GPU.
  off,     ///< The optional checks are skipped, and the report's outcome says so.
  strict,  ///< As `on`, and every call of a pure functor is made twice, where `on` repeats a sample.
};

/// How far a call has come, as passed to `ContextOptions::on_progress`.
struct Progress {
  std::string_view operation;  ///< The name of the work in progress. Copy it to keep it after the callback returns.
  std::int64_t done = 0;       ///< The amount of work finished so far, in a unit that the operation chooses.
  std::int64_t total = 0;      ///< The whole amount of work, in the same unit as `done`.
};

/// The settings of a Context, which are fixed when it is made.
struct ContextOptions {
  /// Where work runs. The default is the first GPU that works, or the CPU if none does.
  Device device = Device::automatic();
  /// The number of CPU threads, at most 1,024. The default of 0 takes one for each core.
  int threads = 0;
  /// The most working memory to hold on the device at once, in bytes. The default of 0 sets no limit.
  std::int64_t memory_limit = 0;
  /// How much is checked.
  Check check = Check::on;
  /// A `cudaStream_t` of the caller's on which to queue the work. It must belong to the primary CUDA context of the GPU
  /// that `device` names. If this is empty, the context makes its own stream. A null pointer means CUDA's default
  /// stream, and is accepted with any device.
  std::optional<void*> stream{};
  /// If this is set, certa calls it between slices of work, on the calling thread.
  std::function<void(const Progress&)> on_progress{};
  /// If this is set, certa polls it between slices of work. When it returns true, the call throws `cancelled`.
  std::function<bool()> should_cancel{};
  /// If this is true, certa first starts NVIDIA's driver in a child process, so that a driver that crashes cannot end
  /// this process.
  bool screen_driver = false;
};

/// A device and the settings for work on it. Use a context from one thread at a time. It can be moved but not copied.
class Context {
 public:
  /// Selects the device. A GPU is used only after it has computed a known answer. If a GPU that `options` names fails
  /// that test, the constructor throws an Error with the diagnosis.
  explicit Context(ContextOptions options = {});
  /// Makes a context on `device`, with the default for every other option.
  explicit Context(Device device);
  /// Takes over another context, which may then only be destroyed or assigned to.
  Context(Context&&) noexcept;
  /// Releases this context's resources and takes over those of another.
  Context& operator=(Context&&) noexcept;
  /// Releases the context's resources. Arrays and sparse matrices that it made stay valid.
  ~Context();

  /// Returns the device that was selected. It is the CPU or one GPU, and never automatic.
  Device device() const;
  /// Returns the model name of the CPU or GPU.
  const std::string& device_name() const;
  /// Returns why the device was selected, such as the reason why no GPU was usable.
  const std::string& device_reason() const;
  /// Returns the number of CPU threads, with the default of 0 resolved to a real count.
  int threads() const;
  /// Returns the `cudaStream_t` on which work is queued, or null on the CPU.
  void* stream() const;
  /// Returns the bytes of working memory and of device arrays that the context holds at present.
  std::int64_t memory_in_use() const;
  /// Returns the highest value that `memory_in_use` has had.
  std::int64_t peak_memory() const;

  /// Makes the running call throw `cancelled`, or the next call if none is running. It is safe to call from any thread
  /// and from a signal handler.
  void cancel() noexcept;

  /// Only certa's own sources may use this. It is not part of the stable interface.
  runtime::Executor& executor() const { return *executor_; }

 private:
  std::unique_ptr<runtime::Executor> executor_;
};

}  // namespace certa
#pragma GCC visibility pop
