// A context as Python uses it: with the GIL released, and answering Ctrl-C.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "arrays.hpp"
#include "certa/context.hpp"
#include "certa/result.hpp"
#include "platform/fork.hpp"

namespace certa::python {

class Session {
 public:
  Session(ContextOptions options, nb::object progress);

  /// Runs `body` while no other call does. Then raises what a callback or a signal handler raised meanwhile.
  void run(const std::function<void(Context&)>& body);

  /// The same, and it records the report that `body` returns. `body` may return a Report, which gives nothing here; a
  /// Result, which gives its array; or any struct with a member `report`, which is given whole.
  template <class Body>
  auto checked(const Body& body) {
    std::optional<decltype(body(*context_))> result;
    run([&](Context& context) { result.emplace(body(context)); });
    if constexpr (std::is_same_v<decltype(body(*context_)), Report>) {
      record(std::move(*result));
    } else if constexpr (std::is_same_v<decltype(body(*context_)), Result>) {
      record(std::move(result->report));
      return std::move(result->array);
    } else {
      record(result->report);
      return std::move(*result);
    }
  }

  /// Runs a callback within `run`, with the GIL. If it throws, the call is cancelled and `run` raises that exception.
  void call_python(const std::function<void()>& action);

  /// Makes this the thread's last report, and issues its warnings.
  static void record(Report report);

  const Context& context() const { return *context_; }
  void cancel() { is_cancelled_ = true; }

 private:
  bool should_cancel();
  void renew_after_fork();

  ContextOptions options_;
  std::unique_ptr<Context> context_;
  nb::object progress_;
  std::unique_ptr<platform::CallMutex> calls_ = std::make_unique<platform::CallMutex>();
  /// The thread that is in `run`, if any.
  std::atomic<std::thread::id> caller_;
  std::atomic<bool> is_cancelled_ = false;
  /// What a callback or a signal handler raised during the current call.
  std::exception_ptr raised_;
  std::chrono::steady_clock::time_point next_poll_;
};

/// The report as a tuple of the arguments of Python's `Report`.
nb::tuple fields_of(const Report& report);

void bind_session(nb::module_& module);
void bind_libraries(nb::module_& module);
void bind_lazy(nb::module_& module);
void bind_dense(nb::module_& module);
void bind_fft(nb::module_& module);
void bind_primitives(nb::module_& module);
void bind_sparse(nb::module_& module);
void bind_lazy_routines(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_pricing(nb::module_& module);
void bind_cva(nb::module_& module);
void bind_mersenne(nb::module_& module);

}  // namespace certa::python
