// Preloaded into the command. It counts the calls that change a file. At call CERTA_TEST_STEP it kills the process or,
// with CERTA_TEST_DISK_FULL, lets half of that write through and then fails every call that needs space.
// With CERTA_TEST_COUNT it writes a bell to standard error for each call.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

namespace {

std::atomic<long> calls{0};

/// How many calls ago the disk filled, or a negative number.
long step() {
  if (std::getenv("CERTA_TEST_COUNT") != nullptr) {
    std::fputc('\a', stderr);
  }
  const char* const chosen = std::getenv("CERTA_TEST_STEP");
  const long since = chosen == nullptr ? -1 : ++calls - std::strtol(chosen, nullptr, 10);
  if (since == 0 && std::getenv("CERTA_TEST_DISK_FULL") == nullptr) {
    kill(getpid(), SIGKILL);
  }
  if (since == 0) {
    std::fputs("[the disk is full]\n", stderr);
  }
  return since;
}

int no_space() {
  errno = ENOSPC;
  return -1;
}

template <class Function>
Function* real(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" int open(const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const int mode = (flags & O_CREAT) != 0 ? va_arg(more, int) : 0;
  va_end(more);
  return (flags & O_CREAT) != 0 && step() >= 0 && access(path, F_OK) != 0 ? no_space()
                                                                          : real(open, "open")(path, flags, mode);
}

extern "C" ssize_t write(int descriptor, const void* bytes, size_t count) {
  const long since = descriptor > STDERR_FILENO ? step() : -1;
  return since > 0 ? no_space() : real(write, "write")(descriptor, bytes, since == 0 ? count / 2 : count);
}

extern "C" int posix_fallocate(int descriptor, off_t offset, off_t size) {
  return step() >= 0 ? ENOSPC : real(posix_fallocate, "posix_fallocate")(descriptor, offset, size);
}

extern "C" int fsync(int /*descriptor*/) { return step() >= 0 ? no_space() : 0; }
extern "C" int rename(const char* from, const char* to) noexcept {
  // A name that was given up leaves room for itself in its folder.
  thread_local std::set<std::string> vacated;
  if (step() >= 0 && !vacated.contains(to)) {
    return no_space();
  }
  vacated.insert(from);
  return real(rename, "rename")(from, to);
}

extern "C" int remove(const char* path) noexcept {
  if (access(path, F_OK) == 0) {
    step();
  }
  return real(remove, "remove")(path);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
