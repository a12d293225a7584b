// The state behind a public Context: its device, stream, memory budget, caches and cancellation. It outlives calls,
// whereas a Queue lasts for one attempt.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <typeindex>

#include "base/memory_budget.hpp"
#include "base/stopwatch.hpp"
#include "certa/context.hpp"
#include "cuda/stream.hpp"

namespace certa::runtime {

class DeferredChecks;

class Executor {
 public:
  explicit Executor(ContextOptions options);
  /// For work on another thread beside that of `first`, on the CPU or on its GPU. It shares the memory limit, has an
  /// urgent stream of its own, and makes no callbacks.
  Executor(const Executor& first, Device device);

  const ContextOptions& options() const { return options_; }
  Device device() const { return device_; }
  const std::string& device_name() const { return device_name_; }
  const std::string& device_reason() const { return device_reason_; }
  int threads() const { return options_.threads; }
  base::MemoryBudget& budget() const { return *budget_; }
  /// Only for a context on a GPU.
  cuda::Stream& stream() const { return *stream_; }

  /// The context's one `T`, such as a library's handle, made from this executor on first use.
  template <class T>
  T& cache() {
    std::shared_ptr<void>& kept = caches_[typeid(T)];
    if (!kept) {
      kept = std::make_shared<T>(*this);
    }
    return *static_cast<T*>(kept.get());
  }

  void cancel() noexcept { cancelled_ = true; }
  /// Whether the caller wants the work to stop. It uses up a pending `cancel`.
  bool take_cancellation();
  void throw_if_cancelled(std::string_view operation);
  /// The same for frequent calls: it asks the caller's `should_cancel` at most once every few milliseconds.
  void poll_cancellation(std::string_view operation);
  void report_progress(std::string_view operation, std::int64_t done, std::int64_t total) const;

  /// It is null except within DeferredChecks::collect_from.
  DeferredChecks* deferred_checks = nullptr;
  /// How many calls of run_checked are in progress, one inside another.
  int attempt_depth = 0;
  /// The host's counterpart of cuda::Ledger::read_balance.
  std::uint64_t host_read_balance = 0;
  /// Whether results on the host stay with certa, as in an array program, and so are sealed like those on a GPU.
  bool keeps_host_results = false;

 private:
  void use_gpu(int index, bool is_urgent = false);
  void choose_device();

  ContextOptions options_;
  Device device_ = Device::cpu();
  std::string device_name_;
  std::string device_reason_ = "asked for by name";
  std::shared_ptr<base::MemoryBudget> budget_;
  std::shared_ptr<cuda::Stream> stream_;
  std::map<std::type_index, std::shared_ptr<void>> caches_;
  std::atomic<bool> cancelled_{false};
  base::Stopwatch since_last_poll_;
};

}  // namespace certa::runtime
