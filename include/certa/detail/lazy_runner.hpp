// How a front end takes part in the evaluation of lazy arrays. Nothing here is for users.
#pragma once

#include <functional>
#include <memory>

#include "certa/context.hpp"
#include "certa/report.hpp"

#pragma GCC visibility push(default)
namespace certa::detail {

/// What to do about a NaN or an infinity that an operation makes from finite operands.
enum class NonFinite : std::uint8_t { warn, raise, ignore };

/// Where the user recorded an operation, and the rules that held there.
struct Provenance {
  /// It is never freed. It is null if the place is unknown.
  const char* file = nullptr;
  int line = 0;
  NonFinite non_finite = NonFinite::warn;
  bool wraps_integers = false;
};

/// Supplies the context in which pending operations run. Python's also releases the GIL meanwhile.
class LazyRunner {
 public:
  virtual ~LazyRunner() = default;

  virtual Provenance provenance() = 0;
  /// Calls `work` with a context that can compute on `device`. `work` touches no lazy array.
  virtual void run(Device device, const std::function<void(Context&)>& work) = 0;
  /// Receives the report of each evaluation, whether the user asked for it or not.
  virtual void record(Report report) = 0;
  /// The report of the latest evaluation, with the warnings of all since the last call.
  virtual Report take_report() = 0;
};

/// Serves one call that evaluates its lazy arrays before it returns.
class ImmediateRunner final : public LazyRunner {
 public:
  ImmediateRunner(Context& context, NonFinite non_finite) : context_(context), non_finite_(non_finite) {}

  Provenance provenance() override { return {.non_finite = non_finite_}; }
  void run(Device /*device*/, const std::function<void(Context&)>& work) override { work(context_); }
  void record(Report report) override { report_ = std::move(report); }
  Report take_report() override { return report_; }

 private:
  Context& context_;
  NonFinite non_finite_;
  Report report_;
};

/// Serves certa's own steps after a user's work. They look for no NaN, and replace that work's report only if they
/// warn.
class QuietRunner final : public LazyRunner {
 public:
  explicit QuietRunner(std::shared_ptr<LazyRunner> inner) : inner_(std::move(inner)) {}

  Provenance provenance() override { return {.non_finite = NonFinite::ignore}; }
  void run(Device device, const std::function<void(Context&)>& work) override { inner_->run(device, work); }
  void record(Report report) override {
    if (!report.warnings.empty()) {
      inner_->record(std::move(report));
    }
  }
  Report take_report() override { return {}; }

 private:
  std::shared_ptr<LazyRunner> inner_;
};

}  // namespace certa::detail
#pragma GCC visibility pop
