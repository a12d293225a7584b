// Tells a file that can be replaced from a device or a pipe, and prepares the console. See output.hpp and terminal.hpp.
#include "platform/output.hpp"

#include <fcntl.h>
#include <io.h>

#include <array>
#include <cstdio>

#include "platform/file.hpp"
#include "platform/terminal.hpp"
#include "platform/windows/api.hpp"

namespace certa::platform {
namespace {

namespace fs = std::filesystem;
using Kind = Destination::Kind;

/// A handle that allows only questions about the file.
Handle open_to_ask(const fs::path& path) {
  return owned(CreateFileW(path.c_str(), FILE_READ_ATTRIBUTES, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                           nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
}

using Identity = std::array<DWORD, 3>;

/// Empty unless it is a regular file. "-" stands for `standard_handle`.
std::optional<Identity> identity_of(const fs::path& path, DWORD standard_handle) {
  const Handle opened = path == "-" || names_a_device(path) ? nullptr : open_to_ask(path);
  auto* const file = path == "-" ? GetStdHandle(standard_handle) : opened.get();
  BY_HANDLE_FILE_INFORMATION facts{};
  if (GetFileType(file) != FILE_TYPE_DISK || GetFileInformationByHandle(file, &facts) == 0) {
    return std::nullopt;
  }
  return Identity{facts.dwVolumeSerialNumber, facts.nFileIndexHigh, facts.nFileIndexLow};
}

fs::path past_links(const fs::path& path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
    return path;
  }
  const fs::path real = text_from([&](wchar_t* buffer, DWORD capacity) {
    return GetFinalPathNameByHandleW(open_to_ask(path).get(), buffer, capacity, 0);
  });
  return real.empty() ? path : real;
}

bool is_console(DWORD standard_handle) {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(standard_handle), &mode) != 0;
}

}  // namespace

// Windows makes a device's name absolute as \\.\NUL or \\.\pipe\NAME.
bool names_a_device(const fs::path& path) {
  std::error_code failure;
  return fs::absolute(path, failure).native().starts_with(LR"(\\.\)");
}

Destination destination_of(const fs::path& path) {
  if (path == "-") {
    return {.kind = Kind::own_descriptor, .path = path, .descriptor = 1};
  }
  if (names_a_device(path)) {
    return {.kind = Kind::stream, .path = path};
  }
  std::error_code failure;
  const fs::path target = past_links(fs::absolute(path, failure));
  if (failure) {
    fail_to_write(path, std::make_error_code(std::errc::no_such_file_or_directory));
  }
  if (fs::is_directory(target, failure) || !target.has_filename()) {
    fail_to_write(path, std::make_error_code(std::errc::is_a_directory));
  }
  for (const auto& [descriptor, handle] : {std::pair(1, STD_OUTPUT_HANDLE), {2, STD_ERROR_HANDLE}}) {
    if (const auto identity = identity_of("-", handle); identity && identity == identity_of(target, handle)) {
      return {.kind = Kind::own_descriptor, .path = target, .descriptor = descriptor};
    }
  }
  return {.kind = Kind::file, .path = target};
}

bool is_read_only(const fs::path& file) {
  const DWORD attributes = GetFileAttributesW(file.c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY) != 0;
}

bool is_same_file(const fs::path& output, const fs::path& input) {
  const auto written = identity_of(output, STD_OUTPUT_HANDLE);
  return written && written == identity_of(input, STD_INPUT_HANDLE);
}

void prepare_standard_streams() {
  for (FILE* const stream : {stdin, stdout, stderr}) {
    _setmode(_fileno(stream), _O_BINARY);
  }
  // The console's code page outlives the program.
  static const UINT outer_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { SetConsoleOutputCP(outer_code_page); });
  if (DWORD mode = 0; GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) != 0) {
    SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
}

bool is_terminal(const fs::path& path) {
  return path == "-" ? is_console(STD_OUTPUT_HANDLE) : lstrcmpiW(path.c_str(), L"CON") == 0;
}

bool stderr_is_terminal() { return is_console(STD_ERROR_HANDLE); }

}  // namespace certa::platform
