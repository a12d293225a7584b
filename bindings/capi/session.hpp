// What a context's handle stands for, and the guard around every call.
#pragma once

#include <atomic>
#include <map>
#include <variant>

#include "capi/buffers.hpp"
#include "capi/enumerations.hpp"
#include "certa/cva.hpp"
#include "certa/sparse.hpp"
#include "certa/user_kernel.hpp"
#include "platform/fork.hpp"

namespace certa::capi {

/// A context, the objects that were made in it, and its last report and error. C refers to a session and to each of its
/// objects by a numeric handle, so that a stale or mistaken handle is an error and never a crash.
class Session {
 public:
  using Object = std::variant<Array, SparseMatrix, UserKernel, CvaResults, std::shared_ptr<CvaTables>>;

  /// Makes a session that has no context yet, and returns its handle.
  static std::uint64_t add();
  /// These two return null for a handle that is not a live session's.
  static std::shared_ptr<Session> find(std::uint64_t handle);
  static std::shared_ptr<Session> remove(std::uint64_t handle);
  /// For the server of certa32.dll. Handles will be above `base`, and `close_all` closes every live session.
  static void number_handles_from(std::uint64_t base);
  static void close_all();

  /// Runs `body` while no other call does, and turns what it throws into a status and the session's error text.
  std::int32_t run(const std::function<void(Session&)>& body);

  void open(ContextOptions options);
  Context& context() { return *context_; }

  /// Takes ownership of the object until `forget`, and returns its handle.
  std::uint64_t keep(Object object);
  /// Keeps the array, and makes the report the last one.
  std::uint64_t keep(Result result);
  void forget(std::uint64_t handle);
  const Array& array(std::uint64_t handle) const { return get<Array>(handle, "an array"); }
  /// `kind` names T in the error for a bad handle, as in "an array".
  template <class T>
  const T& get(std::uint64_t handle, std::string_view kind) const {
    const auto found = objects_.find(handle);
    if (found == objects_.end() || !std::holds_alternative<T>(found->second)) {
      refuse_handle(handle, kind);
    }
    return std::get<T>(found->second);
  }

  // Another thread may call these while a call is running.
  std::string error_text() const;
  double progress() const { return progress_; }
  void cancel() { is_cancelled_ = true; }
  /// Cancels the running call and every later one.
  void close() { is_closed_ = true; }

  /// The report of the last call that gave a result.
  Report report;

 private:
  [[noreturn]] static void refuse_handle(std::uint64_t handle, std::string_view kind);
  /// Keeps the error's text, and gives its status.
  std::int32_t record(const Error& error);

  platform::CallMutex calls_;
  std::optional<Context> context_;
  std::map<std::uint64_t, Object> objects_;
  /// Every call repeats the failure of a context that could not be made.
  std::optional<Error> failure_to_open_;
  /// Guarded by the process-wide state mutex.
  std::string error_text_;
  std::atomic<double> progress_ = 0;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<bool> is_closed_ = false;
};

/// The status of `body`, for a call that has no context to hold its error.
std::int32_t status_of(const std::function<std::int32_t()>& body) noexcept;

/// Calls `body` on the session without waiting for other calls.
std::int32_t peek(std::uint64_t context, const std::function<void(Session&)>& body) noexcept;

/// The wrapper of nearly every C function. It finds the session, and calls `body` through Session::run.
std::int32_t guarded(std::uint64_t context, const std::function<void(Session&)>& body) noexcept;

/// `guarded` for a call that makes one object. `handle` receives its handle, or 0 after a failure.
template <class Make>
std::int32_t making(std::uint64_t context, std::uint64_t* handle, const Make& make) noexcept {
  clear(handle);
  return guarded(context, [&](Session& session) {
    std::uint64_t& made = output(handle, "the result's handle");
    made = session.keep(make(session));
  });
}

}  // namespace certa::capi
