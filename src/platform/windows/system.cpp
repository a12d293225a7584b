// What Windows tells about the process and the machine: the environment, the cores, the memory and the letters.
#include "platform/system.hpp"

#include <array>
#include <bit>

#include "platform/windows/api.hpp"

namespace certa::platform {

std::optional<std::string> environment(const char* name) {
  const std::wstring wide_name = utf16_of(name);
  if (GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0) == 0) {
    return std::nullopt;
  }
  return utf8_of(text_from(
      [&](wchar_t* buffer, DWORD capacity) { return GetEnvironmentVariableW(wide_name.c_str(), buffer, capacity); }));
}

std::filesystem::path cache_folder() {
  const std::string named = environment("XDG_CACHE_HOME").value_or("");
  return std::filesystem::path(named.empty() ? environment("LOCALAPPDATA").value_or("") : named) / "certa";
}

std::int64_t process_id() { return GetCurrentProcessId(); }

std::string cpu_name() {
  std::array<wchar_t, 256> name{L"CPU"};
  DWORD size = sizeof(name);
  RegGetValueW(HKEY_LOCAL_MACHINE, LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)", L"ProcessorNameString",
               RRF_RT_REG_SZ, nullptr, name.data(), &size);
  const std::string padded = utf8_of(name.data());
  return padded.substr(0, padded.find_last_not_of(' ') + 1);
}

int usable_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  // A mask shows only one group of up to 64 cores.
  return allowed != present ? std::popcount(allowed) : static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

std::int64_t physical_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof(status);
  GlobalMemoryStatusEx(&status);
  return static_cast<std::int64_t>(status.ullTotalPhys);
}

char32_t capital_of(char32_t letter) {
  const auto narrow = static_cast<wchar_t>(letter);
  wchar_t capital = 0;
  return narrow == letter && LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, &narrow, 1, &capital, 1) == 1 ? capital
                                                                                                           : letter;
}

}  // namespace certa::platform
