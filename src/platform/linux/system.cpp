// What Linux tells about the process and the machine: the environment, the cores, the memory and the letters.
#include "platform/system.hpp"

#include <sched.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <locale>

#include "platform/fork.hpp"

namespace certa::platform {

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::filesystem::path cache_folder() {
  const std::string named = environment("XDG_CACHE_HOME").value_or("");
  return std::filesystem::path(named.empty() ? environment("HOME").value_or("") + "/.cache" : named) / "certa";
}

std::int64_t process_id() { return getpid(); }

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) {
      return line.substr(line.find(':') + 2);
    }
  }
  return "CPU";
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

std::int64_t physical_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

char32_t capital_of(char32_t letter) {
  // A system that lacks C.UTF-8 knows the capitals of ASCII only.
  const std::locale& unicode = made_once([] {
    try {
      return std::locale(std::locale::classic(), "C.UTF-8", std::locale::ctype);
    } catch (const std::runtime_error&) {
      return std::locale::classic();
    }
  });
  return std::toupper(static_cast<wchar_t>(letter), unicode);
}

}  // namespace certa::platform
