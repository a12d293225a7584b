// Tells whether an output is a terminal, without disturbing a pipe.
#include "platform/terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace certa::platform {

bool is_terminal(const std::filesystem::path& path) {
  if (path == "-") {
    return isatty(STDOUT_FILENO) != 0;
  }
  // Only a character device is opened, because opening and closing a named pipe would end its reader's input.
  if (std::error_code absent; !std::filesystem::is_character_file(path, absent)) {
    return false;
  }
  const int descriptor = open(path.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) {
    return false;
  }
  const bool result = isatty(descriptor) != 0;
  close(descriptor);
  return result;
}

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace certa::platform
