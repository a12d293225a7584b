// Follows an output's path through its links, to tell a file that can be replaced from a descriptor, a pipe or a
// device. See output.hpp.
#include "platform/output.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <charconv>

#include "platform/file.hpp"

namespace certa::platform {
namespace {

namespace fs = std::filesystem;
using Kind = Destination::Kind;

/// Linux follows no more than this many links in one path.
constexpr int max_links = 40;

using Identity = std::pair<dev_t, ino_t>;

/// Empty unless it is a regular file. "-" stands for `standard_descriptor`.
std::optional<Identity> identity_of(const fs::path& path, int standard_descriptor) {
  struct stat facts{};
  const int status = path == "-" ? fstat(standard_descriptor, &facts) : stat(path.c_str(), &facts);
  return status == 0 && S_ISREG(facts.st_mode) ? std::optional(Identity(facts.st_dev, facts.st_ino)) : std::nullopt;
}

bool is_in_proc(const fs::path& folder) {
  struct statfs facts{};
  return statfs(folder.c_str(), &facts) == 0 && facts.f_type == PROC_SUPER_MAGIC;
}

/// An entry of /proc/PID/fd looks like a link to a file, but it stands for an open descriptor.
Destination destination_in_proc(const fs::path& entry) {
  std::error_code unreadable;
  const std::string name = entry.filename();
  int descriptor = -1;
  const bool is_number =
      std::from_chars(name.data(), name.data() + name.size(), descriptor).ptr == name.data() + name.size();
  const bool is_own = fs::equivalent(entry.parent_path(), "/proc/self/fd", unreadable) ||
                      fs::equivalent(entry.parent_path(), "/proc/thread-self/fd", unreadable);
  return {.kind = is_number && is_own ? Kind::own_descriptor : Kind::stream, .path = entry, .descriptor = descriptor};
}

Destination destination_past_links(const fs::path& target, const fs::path& shown_as) {
  std::error_code absent;
  const fs::file_status status = fs::status(target, absent);
  if (fs::is_directory(status) || !target.has_filename()) {
    fail_to_write(shown_as, std::make_error_code(std::errc::is_a_directory));
  }
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    return {.kind = Kind::stream, .path = target};
  }
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (const auto identity = identity_of("-", descriptor); identity && identity == identity_of(target, descriptor)) {
      return {.kind = Kind::own_descriptor, .path = target, .descriptor = descriptor};
    }
  }
  return {.kind = Kind::file, .path = target};
}

}  // namespace

Destination destination_of(const fs::path& path) {
  if (path == "-") {
    return {.kind = Kind::own_descriptor, .path = path, .descriptor = STDOUT_FILENO};
  }
  std::error_code failure;
  fs::path target = fs::absolute(path, failure);
  if (failure) {
    fail_to_write(path, std::make_error_code(std::errc::no_such_file_or_directory));
  }
  for (int links = 0; links <= max_links; ++links) {
    if (is_in_proc(target.parent_path())) {
      return destination_in_proc(target);
    }
    const fs::path next = fs::read_symlink(target, failure);
    if (failure) {
      return destination_past_links(target, path);
    }
    target = target.parent_path() / next;
  }
  fail_to_write(path, std::make_error_code(std::errc::too_many_symbolic_link_levels));
}

bool is_read_only(const fs::path& file) {
  struct stat facts{};
  return stat(file.c_str(), &facts) == 0 && ((facts.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 ||
                                             faccessat(AT_FDCWD, file.c_str(), W_OK, AT_EACCESS) != 0);
}

bool is_same_file(const fs::path& output, const fs::path& input) {
  const auto written = identity_of(output, STDOUT_FILENO);
  return written && written == identity_of(input, STDIN_FILENO);
}

bool names_a_device(const fs::path& path) { return path.native().starts_with("/dev/"); }

void prepare_standard_streams() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) {
      // open takes the lowest free number, which is this one.
      open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

}  // namespace certa::platform
