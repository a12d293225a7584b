// Makes the calls that a 32-bit client sends. Their pointers lead straight into the shared memory, so nothing is copied
// here.
#include "bridge/server.hpp"

#include <bit>
#include <thread>
#include <utility>

#include "base/stopwatch.hpp"
#include "bridge/digest.hpp"
#include "bridge/protocol.hpp"
#include "bridge/shared_view.hpp"
#include "capi/session.hpp"
#include "certa/certa.h"
#include "platform/signals.hpp"

namespace certa::bridge {
namespace {

std::atomic<int> running_calls{0};

template <class Parameter>
Parameter decode(std::uint64_t word, char* section) {
  if constexpr (std::is_pointer_v<Parameter>) {
    return reinterpret_cast<Parameter>(word == 0 ? nullptr : section + word);
  } else if constexpr (std::is_same_v<Parameter, double>) {
    return std::bit_cast<double>(word);
  } else {
    return static_cast<Parameter>(word);
  }
}

template <class... Parameters>
std::int32_t invoke(std::int32_t (*function)(Parameters...), const Call& call, char* section) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return function(decode<Parameters>(call.arguments[Index], section)...);
  }(std::index_sequence_for<Parameters...>());
}

std::int32_t make_call(const Call& call, char* section) {
  if (call.working_folder != 0) {
    SetCurrentDirectoryW(decode<const wchar_t*>(call.working_folder, section));
  }
  switch (call.function) {
#define CERTA_FUNCTION(name, parameters, arguments) \
  case Function::name: return invoke(name, call, section);
#include "bridge/functions.inc"
#undef CERTA_FUNCTION
  }
  return static_cast<std::int32_t>(ErrorCode::internal);
}

void serve_channel(ChannelHandles handles) {
  const SharedView channel = map_view(ULongToHandle(handles.section));
  if (!channel) {
    // The client sees the process end, and would otherwise wait for ever.
    TerminateProcess(GetCurrentProcess(), 1);
  }
  Call& call = *reinterpret_cast<Call*>(channel.get());
  while (WaitForSingleObject(ULongToHandle(handles.request), INFINITE) == WAIT_OBJECT_0) {
    ++running_calls;
    {
      const platform::Handle large_section(ULongToHandle(call.large_section));
      const SharedView large = large_section ? map_view(large_section.get()) : nullptr;
      call.was_made = !large_section || large ? 1 : 0;
      if (call.was_made != 0) {
        call.status = make_call(call, large ? large.get() : channel.get());
      }
    }
    --running_calls;
    SetEvent(ULongToHandle(handles.reply));
  }
}

}  // namespace

void serve(void* pipe, const std::string& argument) {
  const bool has_same_interface = argument.starts_with(interface_digest);
  if (has_same_interface) {
    capi::Session::number_handles_from(std::stoull(argument.substr(interface_digest.size())) << handle_bits);
    ChannelHandles handles{};
    for (DWORD count = 0; ReadFile(pipe, &handles, sizeof(handles), &count, nullptr) != 0 && count > 0;) {
      std::thread(serve_channel, handles).detach();
    }
  }
  // The client has ended. A Mersenne test that is still running gets the time to save its checkpoint.
  constexpr double patience_seconds = 20;
  platform::interrupt();
  capi::Session::close_all();
  for (const base::Stopwatch watch; running_calls > 0 && watch.seconds() < patience_seconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  TerminateProcess(GetCurrentProcess(), has_same_interface ? 0 : other_interface_status);
  std::abort();
}

}  // namespace certa::bridge
