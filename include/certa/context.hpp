// The Context that every computation takes: a device, and the settings for work on it. Long work runs in slices of
// about 50 ms, between which a call reports its progress and can be cancelled.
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

/// Whether results are checked. `strict` checks them, and also verifies every transfer to or from a GPU by a hash on
/// both sides.
enum class Check { on, off, strict };

struct Progress {
  std::string_view operation;
  std::int64_t done = 0;
  std::int64_t total = 0;
};

struct ContextOptions {
  Device device = Device::automatic();
  /// CPU threads; 0 takes one per core.
  int threads = 0;
  /// The most working memory, in bytes, to hold on the device at once; 0 sets no limit.
  std::int64_t memory_limit = 0;
  Check check = Check::on;
  /// The caller's cudaStream_t, in the device's primary context. Empty gives the context its own.
  /// Null is the default stream, which suits any device.
  std::optional<void*> stream{};
  /// Called between slices of work, on the calling thread.
  std::function<void(const Progress&)> on_progress{};
  /// Polled between slices of work. On true, the call stops with ErrorCode::cancelled.
  std::function<bool()> should_cancel{};
  /// Start the driver in a child process first, so that one that crashes cannot end this process.
  bool screen_driver = false;
};

/// A device and the settings for work on it. Use a context from one thread at a time.
class Context {
 public:
  /// Throws the diagnosis if a device asked for by name cannot compute a known answer.
  explicit Context(ContextOptions options = {});
  explicit Context(Device device);
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  /// The CPU or one GPU, never `automatic`.
  Device device() const;
  const std::string& device_name() const;
  const std::string& device_reason() const;
  int threads() const;
  /// Its cudaStream_t; null on the CPU.
  void* stream() const;
  /// Working memory and device arrays now held, and the most ever held, in bytes.
  std::int64_t memory_in_use() const;
  std::int64_t peak_memory() const;

  /// Stops the call in flight, or else the next one. Safe from any thread or signal handler.
  void cancel() noexcept;

  /// For certa's own sources.
  runtime::Executor& executor() const { return *executor_; }

 private:
  std::unique_ptr<runtime::Executor> executor_;
};

}  // namespace certa
#pragma GCC visibility pop
