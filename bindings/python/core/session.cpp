// Session, which runs the library's calls for Python, one at a time and without the GIL. It polls for Ctrl-C, carries a
// callback's exception back to the caller, survives a fork, and keeps each thread's last report.
#include "session.hpp"

#include <cxxabi.h>
#include <nanobind/stl/string_view.h>

#include <bit>
#include <utility>

#include "certa/error.hpp"
#include "enumeration.hpp"
#include "gil.hpp"
#include "platform/target.hpp"
#include "runtime/names.hpp"
#include "text.hpp"

namespace certa::python {
namespace {

/// Looking for a signal takes the GIL, so it is done only this often.
constexpr std::chrono::milliseconds poll_interval(20);

thread_local std::optional<Report> last_report;
/// Python runs signal handlers on this thread alone.
unsigned long main_thread = 0;

void check_signals() {
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
}

/// Runs `action` with the GIL. A daemon thread that outlives the interpreter is parked, as in `ReleasedGil`.
void with_gil(const std::function<void()>& action) {
  if (Py_IsInitialized() == 0 && PyThread_get_thread_ident() != main_thread) {
    park_until_exit();
  }
  PyGILState_STATE state{};
  std::exception_ptr failure;
  try {
    state = PyGILState_Ensure();
    action();
  } catch (const abi::__forced_unwind&) {
    park_until_exit();
  } catch (...) {
    failure = std::current_exception();
  }
  PyGILState_Release(state);
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace

Session::Session(ContextOptions options, nb::object progress)
    : options_(std::move(options)), progress_(std::move(progress)) {
  options_.should_cancel = [this] { return should_cancel(); };
  if (!progress_.is_none()) {
    options_.on_progress = [this](const Progress& at) {
      call_python([&] { progress_(at.operation, at.done, at.total); });
    };
  }
  const ReleasedGil unlocked;
  context_ = std::make_unique<Context>(options_);
}

/// The thread that was in a call at the fork does not exist in the child, and it may have left the context half
/// changed. So the child gets a new context with the same options, and the old one is never touched again.
void Session::renew_after_fork() {
  auto renewed = std::make_unique<Context>(options_);
  std::ignore = std::exchange(context_, std::move(renewed)).release();
  std::ignore = std::exchange(calls_, std::make_unique<platform::CallMutex>()).release();
  caller_ = std::thread::id();
  raised_ = nullptr;
}

void Session::call_python(const std::function<void()>& action) {
  if (!raised_) {
    try {
      with_gil(action);
    } catch (...) {
      raised_ = std::current_exception();
    }
  }
}

bool Session::should_cancel() {
  if (const auto now = std::chrono::steady_clock::now();
      now > next_poll_ && PyThread_get_thread_ident() == main_thread) {
    next_poll_ = now + poll_interval;
    call_python(check_signals);
  }
  return raised_ || is_cancelled_;
}

void Session::run(const std::function<void(Context&)>& body) {
  if (calls_->is_orphaned()) {
    renew_after_fork();
  }
  if (caller_ == std::this_thread::get_id()) {
    throw Error(ErrorCode::invalid_argument, "a context was used from a callback of its own call",
                "Use another context in the callback.");
  }
  std::exception_ptr failure;
  {
    const ReleasedGil unlocked;
    std::unique_lock one_call(*calls_, std::defer_lock);
    while (!one_call.try_lock_for(poll_interval)) {
      with_gil(check_signals);
    }
    caller_ = std::this_thread::get_id();
    is_cancelled_ = false;
    next_poll_ = std::chrono::steady_clock::now() + poll_interval;
    try {
      body(*context_);
    } catch (...) {
      failure = std::current_exception();
    }
    caller_ = std::thread::id();
    // An exception from Python is what cancelled the call, so it replaces the library's `cancelled`.
    if (raised_) {
      failure = std::exchange(raised_, nullptr);
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void Session::record(Report report) {
  const std::vector<std::string> warnings = report.warnings;
  last_report = std::move(report);
  for (const std::string& warning : warnings) {
    nb::module_::import_("certa._errors").attr("warn")(text_of(warning));
  }
}

nb::tuple fields_of(const Report& report) {
  nb::list warnings;
  for (const std::string& warning : report.warnings) {
    warnings.append(text_of(warning));
  }
  return nb::make_tuple(report.operation, to_string(report.device), report.device_name, text_of(report.device_reason),
                        report.method, report.check, name(report.outcome), report.residual, report.bound,
                        report.retries, report.seconds, nb::tuple(warnings), report.coverage);
}

void bind_session(nb::module_& module) {
  main_thread = nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  // In a forked child, the thread that forked becomes the main thread.
  if (!platform::is_windows) {
    nb::module_::import_("os").attr("register_at_fork")(
        nb::arg("after_in_child") = nb::cpp_function([] { main_thread = PyThread_get_thread_ident(); }));
  }
  bind_enumeration<Check>(module, "Check");
  nb::class_<Session>(module, "Session")
      .def(
          "__init__",
          [](Session* self, const std::string& device, int threads, std::int64_t memory_limit, Check check,
             std::uintptr_t stream, nb::object progress) {
            if (stream != 0) {
              note_other_streams();
            }
            new (self) Session({.device = Device::parse(device),
                                .threads = threads,
                                .memory_limit = memory_limit,
                                .check = check,
                                .stream = std::bit_cast<void*>(stream)},
                               std::move(progress));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_prop_ro("device", [](const Session& self) { return to_string(self.context().device()); })
      .def_prop_ro("device_name", [](const Session& self) { return self.context().device_name(); })
      .def_prop_ro("threads", [](const Session& self) { return self.context().threads(); })
      .def_prop_ro("peak_memory", [](const Session& self) { return self.context().peak_memory(); })
      .def_prop_ro("stream",
                   [](const Session& self) { return reinterpret_cast<std::uintptr_t>(self.context().stream()); })
      .def("cancel", &Session::cancel);
  module.def("last_report", [] { return last_report ? std::optional(fields_of(*last_report)) : std::nullopt; });
}

}  // namespace certa::python
