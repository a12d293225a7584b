// The table of live sessions, each of which is what a C context's handle stands for (session.hpp), and the wrappers
// that turn exceptions into status codes.
#include "capi/session.hpp"

#include <fmt/core.h>

#include "certa/certa.h"
#include "runtime/seal.hpp"

namespace certa::capi {
namespace {

/// Handles of all kinds share one counter, so a stale one never comes to mean something else. It starts high enough
/// that a size passed by mistake is no handle, and low enough that a double holds it.
std::atomic<std::uint64_t> next_handle = std::uint64_t{1} << 40;

/// The caller must hold the process-wide state mutex. The map is never destroyed, as a program's other threads may
/// still call certa while it exits.
std::map<std::uint64_t, std::shared_ptr<Session>>& live_sessions() {
  static auto* const all = new std::map<std::uint64_t, std::shared_ptr<Session>>;
  return *all;
}

}  // namespace

std::uint64_t Session::add() {
  const std::scoped_lock lock(platform::process_state_mutex());
  const std::uint64_t handle = next_handle++;
  live_sessions().emplace(handle, std::make_shared<Session>());
  return handle;
}

std::shared_ptr<Session> Session::find(std::uint64_t handle) {
  const std::scoped_lock lock(platform::process_state_mutex());
  const auto found = live_sessions().find(handle);
  return found == live_sessions().end() ? nullptr : found->second;
}

std::shared_ptr<Session> Session::remove(std::uint64_t handle) {
  const std::scoped_lock lock(platform::process_state_mutex());
  const auto node = live_sessions().extract(handle);
  return node ? node.mapped() : nullptr;
}

void Session::number_handles_from(std::uint64_t base) { next_handle = base + 1; }

void Session::close_all() {
  const std::scoped_lock lock(platform::process_state_mutex());
  for (const auto& [handle, session] : live_sessions()) {
    session->close();
  }
}

void Session::open(ContextOptions options) {
  options.on_progress = [this](const Progress& progress) {
    progress_ = static_cast<double>(progress.done) / static_cast<double>(std::max<std::int64_t>(progress.total, 1));
  };
  options.should_cancel = [this] { return is_cancelled_ || is_closed_; };
  context_.emplace(std::move(options));
}

std::int32_t Session::run(const std::function<void(Session&)>& body) {
  std::unique_lock one_call(calls_, std::defer_lock);
  try {
    one_call.lock();
  } catch (const Error& forked) {
    return record(forked);
  }
  if (failure_to_open_) {
    return static_cast<std::int32_t>(failure_to_open_->code());
  }
  is_cancelled_ = false;
  progress_ = 0;
  try {
    body(*this);
    progress_ = 1;
    return CERTA_OK;
  } catch (...) {
    const Error error = current_error();
    if (!context_) {
      failure_to_open_ = error;
    }
    return record(error);
  }
}

std::int32_t Session::record(const Error& error) {
  const std::scoped_lock lock(platform::process_state_mutex());
  error_text_ = error.what();
  return static_cast<std::int32_t>(error.code());
}

std::string Session::error_text() const {
  const std::scoped_lock lock(platform::process_state_mutex());
  return error_text_;
}

std::uint64_t Session::keep(Object object) {
  // The caller never gets the address of an array that is kept here, so one on the host can have a checksum too.
  if (Array* const array = std::get_if<Array>(&object);
      array != nullptr && array->device() == Device::cpu() && !array->seal() && array->is_contiguous()) {
    runtime::seal(runtime::Queue(context().executor(), Device::cpu(), "keeping an array"), *array);
  }
  const std::uint64_t handle = next_handle++;
  objects_.emplace(handle, std::move(object));
  return handle;
}

std::uint64_t Session::keep(Result result) {
  report = std::move(result.report);
  return keep(Object(std::move(result.array)));
}

void Session::forget(std::uint64_t handle) {
  if (objects_.erase(handle) == 0) {
    refuse_handle(handle, "an object");
  }
}

void Session::refuse_handle(std::uint64_t handle, std::string_view kind) {
  throw Error(ErrorCode::invalid_handle, fmt::format("the handle {} is not {} of this context", handle, kind),
              "Pass one that this context made and that has not been freed, as a 64-bit unsigned integer.");
}

std::int32_t status_of(const std::function<std::int32_t()>& body) noexcept {
  try {
    return body();
  } catch (const Error& error) {
    return static_cast<std::int32_t>(error.code());
  } catch (const std::bad_alloc&) {
    return static_cast<std::int32_t>(ErrorCode::out_of_memory);
  } catch (...) {
    return static_cast<std::int32_t>(ErrorCode::internal);
  }
}

std::int32_t peek(std::uint64_t context, const std::function<void(Session&)>& body) noexcept {
  return status_of([&] {
    const std::shared_ptr<Session> session = Session::find(context);
    if (session) {
      body(*session);
    }
    return session ? CERTA_OK : CERTA_INVALID_HANDLE;
  });
}

std::int32_t guarded(std::uint64_t context, const std::function<void(Session&)>& body) noexcept {
  return status_of([&] {
    const std::shared_ptr<Session> session = Session::find(context);
    return session ? session->run(body) : CERTA_INVALID_HANDLE;
  });
}

}  // namespace certa::capi
