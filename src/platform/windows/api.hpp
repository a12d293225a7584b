// Windows's own interface, with an owner for its handles and conversions for its text. It needs no other part of certa,
// so the 32-bit bridge uses it too.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace certa::platform {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

/// Some of Windows's functions fail with a null handle, and others with INVALID_HANDLE_VALUE. Both become null.
inline Handle owned(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

inline std::error_code last_error() { return {static_cast<int>(GetLastError()), std::system_category()}; }

/// Bytes that are not UTF-8 become U+FFFD.
inline std::wstring utf16_of(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), text.size(), wide.data(), wide.size()));
  return wide;
}

inline std::string utf8_of(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), wide.size(), text.data(), text.size(), nullptr, nullptr));
  return text;
}

/// The text that `fill(buffer, capacity)` writes, which returns its length. No path or variable is longer.
template <class Fill>
std::wstring text_from(const Fill& fill) {
  constexpr DWORD longest = 32768;
  std::wstring text(longest, L'\0');
  text.resize(fill(text.data(), longest));
  return text;
}

/// The path of a loaded DLL or, for null, of the program.
inline std::wstring path_of_module(HMODULE module) {
  return text_from([&](wchar_t* buffer, DWORD capacity) { return GetModuleFileNameW(module, buffer, capacity); });
}

/// Keeps the DLL that holds this code loaded for good, because its threads outlive the calls that started them.
inline HMODULE pin_own_module() {
  static const wchar_t anchor = 0;
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &anchor, &module);
  return module;
}

}  // namespace certa::platform
