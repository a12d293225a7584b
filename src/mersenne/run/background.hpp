// Work that runs on a thread beside a test.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <optional>

#include "certa/error.hpp"
#include "cpu/background.hpp"

namespace certa::mersenne {

/// Called often during long work on the host. It throws `cancelled` to stop that work.
using CancellationPoint = std::function<void()>;

/// How long a wait lasts between two looks for a request to stop.
inline constexpr std::chrono::milliseconds poll_interval(20);

/// Returns `work()`, for a call of GMP that is long and cannot be interrupted. After a cancellation the thread runs on
/// until that call ends, so `work` must own its data.
template <class Work>
auto run_cancellably(Work work, const CancellationPoint& throw_if_cancelled) {
  auto result = cpu::start_in_background(std::move(work));
  while (result.wait_for(poll_interval) != std::future_status::ready) {
    throw_if_cancelled();
  }
  return result.get();
}

/// Writes to the disk while the test goes on, one write at a time. Its destructor waits for the last.
class BackgroundWriter {
 public:
  BackgroundWriter() = default;
  BackgroundWriter(const BackgroundWriter&) = delete;
  BackgroundWriter& operator=(const BackgroundWriter&) = delete;
  ~BackgroundWriter() { wait(); }

  /// Starts `write` once the previous write has ended, and returns the previous one's failure.
  std::optional<Error> start(std::function<void()> write) {
    std::optional<Error> failure = finish();
    writing_ = cpu::start_in_background(std::move(write));
    return failure;
  }

  /// Waits for the last write, and returns its failure. Each failure is returned once.
  std::optional<Error> finish() {
    try {
      if (writing_.valid()) {
        writing_.get();
      }
    } catch (const Error& error) {
      return error;
    }
    return std::nullopt;
  }

  void wait() const {
    if (writing_.valid()) {
      writing_.wait();
    }
  }

 private:
  std::future<void> writing_;
};

}  // namespace certa::mersenne
