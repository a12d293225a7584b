// Starts the server, and carries each call's buffers to it and back.
#include "bridge/connection.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "bridge/digest.hpp"
#include "platform/windows/helper_process.hpp"

namespace certa::bridge {
namespace {

/// A 32-bit program has little address space, so it never maps more than this of a section.
constexpr std::uint64_t window_bytes = 16 << 20;
constexpr std::uint64_t buffer_alignment = 64;

platform::Handle new_section(std::uint64_t bytes) {
  return platform::Handle(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE,
                                             static_cast<DWORD>(bytes >> 32), static_cast<DWORD>(bytes), nullptr));
}

platform::Handle new_event() { return platform::Handle(CreateEventW(nullptr, FALSE, FALSE, nullptr)); }

/// Where a call's buffers lie, one after another behind the Call.
class Layout {
 public:
  /// Returns the buffer's offset.
  std::uint64_t add(const Argument& argument) {
    const std::uint64_t offset = (end_ + buffer_alignment - 1) / buffer_alignment * buffer_alignment;
    places_.push_back({.argument = argument, .offset = offset});
    end_ = offset + argument.bytes;
    return offset;
  }

  std::uint64_t bytes() const { return end_; }

  // These copy what lies in the window that starts at `first`. Outputs go in too, since a call leaves alone those parts
  // of them that it has no result for.
  void copy_in(char* window, std::uint64_t first) const {
    for_each_part(first,
                  [&](const Argument& argument, std::size_t in_buffer, std::size_t in_window, std::size_t count) {
                    std::memcpy(window + in_window, static_cast<const char*>(argument.buffer) + in_buffer, count);
                  });
  }
  void copy_out(const char* window, std::uint64_t first) const {
    for_each_part(
        first, [&](const Argument& argument, std::size_t in_buffer, std::size_t in_window, std::size_t count) {
          if (argument.is_output) {
            std::memcpy(static_cast<char*>(const_cast<void*>(argument.buffer)) + in_buffer, window + in_window, count);
          }
        });
  }

 private:
  struct Place {
    Argument argument;
    std::uint64_t offset;
  };

  template <class Visit>
  void for_each_part(std::uint64_t first, const Visit& visit) const {
    for (const auto& [argument, offset] : places_) {
      const std::uint64_t begin = std::max(offset, first);
      const std::uint64_t end = std::min(offset + argument.bytes, first + window_bytes);
      if (begin < end) {
        visit(argument, begin - offset, begin - first, end - begin);
      }
    }
  }

  std::vector<Place> places_;
  std::uint64_t end_ = sizeof(Call);
};

std::wstring working_folder() {
  std::wstring folder(GetCurrentDirectoryW(0, nullptr), L'\0');
  GetCurrentDirectoryW(folder.size(), folder.data());
  return folder;
}

}  // namespace

Connection::Connection(std::uint64_t number) {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  if (CreatePipe(&reading, &writing, nullptr, 0) == 0) {
    failure_to_start_ = platform::last_error();
    return;
  }
  const platform::Handle servers_end(reading);
  pipe_.reset(writing);
  process_ = platform::start_helper(reading, job_name, std::string(interface_digest) + " " + std::to_string(number),
                                    failure_to_start_);
}

std::optional<Error> Connection::loss() const {
  if (process_ && WaitForSingleObject(process_.get(), 0) == WAIT_TIMEOUT) {
    return std::nullopt;
  }
  const std::string server = "certa32.dll computes in the 64-bit program " + platform::utf8_of(platform::helper_path());
  if (!process_) {
    return Error(ErrorCode::bridge_failed, server + ", which did not start: " + failure_to_start_.message(),
                 "Keep all the files of certa's zip in one folder, on a 64-bit Windows, and check that no security "
                 "program blocks certa.exe.");
  }
  if (DWORD status = 0; GetExitCodeProcess(process_.get(), &status) != 0 && status == other_interface_status) {
    return Error(ErrorCode::bridge_failed, server + ", which is of another release", "Take both files from one zip.");
  }
  return Error(ErrorCode::bridge_failed,
               server + ", which has ended with " + platform::describe_end_of(process_.get()) +
                   ", and this context's objects with it",
               "Make a new context, which starts it again. If it ends again, run `certa doctor`.");
}

void Connection::fail(const char* step) const {
  const std::error_code reason = platform::last_error();
  // A server that is ending refuses a handle or a message a moment before it has ended.
  constexpr DWORD patience_milliseconds = 500;
  WaitForSingleObject(process_.get(), process_ ? patience_milliseconds : 0);
  throw loss().value_or(Error(ErrorCode::out_of_memory,
                              std::string("certa32.dll could not ") + step + ": " + reason.message(),
                              "Free some of the program's memory, or enlarge the paging file."));
}

std::uint32_t Connection::lend(HANDLE handle) const {
  HANDLE copy = nullptr;
  if (DuplicateHandle(GetCurrentProcess(), handle, process_.get(), &copy, 0, FALSE, DUPLICATE_SAME_ACCESS) == 0) {
    fail("share memory with certa.exe");
  }
  return HandleToULong(copy);
}

Connection::Channel Connection::take_channel() {
  const std::scoped_lock lock(mutex_);
  if (!idle_channels_.empty()) {
    Channel channel = std::move(idle_channels_.back());
    idle_channels_.pop_back();
    return channel;
  }
  Channel channel{.section = new_section(window_bytes), .request = new_event(), .reply = new_event(), .view = nullptr};
  channel.view = map_view(channel.section.get());
  if (!channel.view) {
    fail("make shared memory");
  }
  const ChannelHandles handles{.section = lend(channel.section.get()),
                               .request = lend(channel.request.get()),
                               .reply = lend(channel.reply.get())};
  if (DWORD count = 0; WriteFile(pipe_.get(), &handles, sizeof(handles), &count, nullptr) == 0) {
    fail("write to certa.exe");
  }
  return channel;
}

std::int32_t Connection::call(Function function, std::span<const Argument> arguments) {
  Call call{.arguments = {}, .working_folder = 0, .large_section = 0, .function = function, .status = 0, .was_made = 0};
  Layout layout;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    call.arguments[i] = arguments[i].buffer != nullptr ? layout.add(arguments[i]) : arguments[i].bits;
  }
  const std::wstring folder = std::ranges::any_of(arguments, &Argument::is_text) ? working_folder() : L"";
  if (!folder.empty()) {
    call.working_folder = layout.add({.buffer = folder.data(), .bytes = folder.size() * sizeof(wchar_t)});
  }

  // The channel goes back to the idle ones however the call ends, since its thread in the server stays.
  Channel channel = take_channel();
  const auto give_back = [this](Channel* used) {
    const std::scoped_lock lock(mutex_);
    idle_channels_.push_back(std::move(*used));
  };
  const std::unique_ptr<Channel, decltype(give_back)> loan(&channel, give_back);

  const bool is_large = layout.bytes() > window_bytes;
  const platform::Handle large = is_large ? new_section(layout.bytes()) : nullptr;
  const auto for_each_window = [&](auto copy) {
    if (!is_large) {
      return (layout.*copy)(channel.view.get(), 0);
    }
    for (std::uint64_t first = 0; first < layout.bytes(); first += window_bytes) {
      const SharedView window = map_view(large.get(), first, std::min(window_bytes, layout.bytes() - first));
      if (!window) {
        fail("make shared memory for the call's buffers");
      }
      (layout.*copy)(window.get(), first);
    }
  };
  for_each_window(&Layout::copy_in);
  call.large_section = is_large ? lend(large.get()) : 0;
  Call& shared = *reinterpret_cast<Call*>(channel.view.get());
  shared = call;

  SetEvent(channel.request.get());
  const std::array ends{channel.reply.get(), process_.get()};
  if (WaitForMultipleObjects(ends.size(), ends.data(), FALSE, INFINITE) != WAIT_OBJECT_0 || shared.was_made == 0) {
    fail("have certa.exe map the call's buffers");
  }
  for_each_window(&Layout::copy_out);
  return shared.status;
}

}  // namespace certa::bridge
