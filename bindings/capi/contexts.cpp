// The functions of certa.h for contexts, errors, reports and diagnosis. session.hpp has the Session behind a context's
// handle, and the wrappers `guarded`, `peek` and `status_of`.
#include "capi/session.hpp"
#include "certa/certa.h"
#include "json/json.hpp"

using namespace certa;
using namespace certa::capi;

int32_t certa_context_create(const char* device, int32_t threads, int64_t memory_limit, int32_t check,
                             uint64_t* context) {
  return status_of([&] {
    std::uint64_t& handle = output(context, "context");
    // The caller gets a handle even if the context cannot be made, because the error's text is read through it.
    handle = Session::add();
    return guarded(handle, [&](Session& session) {
      const Check setting = check == 0 ? Check::on : choice<Check>(check_settings, check, "check");
      session.open({.device = Device::parse(text(device, "device")),
                    .threads = threads,
                    .memory_limit = memory_limit,
                    .check = setting});
    });
  });
}

int32_t certa_context_destroy(uint64_t context) {
  return status_of([&] {
    const std::shared_ptr<Session> session = Session::remove(context);
    if (session) {
      session->close();
    }
    return session ? CERTA_OK : CERTA_INVALID_HANDLE;
  });
}

int32_t certa_free(uint64_t context, uint64_t handle) {
  return guarded(context, [&](Session& session) { session.forget(handle); });
}

int32_t certa_error_text(uint64_t context, char* text, int64_t text_length, int64_t* needed) {
  return status_of([&] {
    const std::shared_ptr<Session> session = Session::find(context);
    deliver(session ? session->error_text()
                    : "the handle is 0, stale, or not that of a context\nPass the one that certa_context_create gave, "
                      "as a 64-bit unsigned integer.",
            text, text_length, needed);
    return session ? CERTA_OK : CERTA_INVALID_HANDLE;
  });
}

int32_t certa_status_name(int32_t status, char* text, int64_t text_length, int64_t* needed) {
  return status_of([&] {
    deliver(status == CERTA_OK ? "ok" : name(static_cast<ErrorCode>(status)), text, text_length, needed);
    return CERTA_OK;
  });
}

int32_t certa_report_json(uint64_t context, char* text, int64_t text_length, int64_t* needed) {
  return guarded(context, [&](Session& session) { deliver(json::text_of(session.report), text, text_length, needed); });
}

int32_t certa_cancel(uint64_t context) {
  return peek(context, [](Session& session) { session.cancel(); });
}

int32_t certa_progress(uint64_t context, double* fraction) {
  return peek(context, [&](const Session& session) { output(fraction, "fraction") = session.progress(); });
}

int32_t certa_devices_json(char* text, int64_t text_length, int64_t* needed) {
  return status_of([&] {
    deliver(json::text_of(devices()), text, text_length, needed);
    return CERTA_OK;
  });
}

int32_t certa_doctor_json(const char* device, char* text, int64_t text_length, int64_t* needed) {
  return status_of([&] {
    const Diagnosis diagnosis = doctor(Device::parse(capi::text(device, "device")));
    deliver(json::text_of(diagnosis), text, text_length, needed);
    return diagnosis.problem ? static_cast<std::int32_t>(diagnosis.problem->code()) : CERTA_OK;
  });
}
