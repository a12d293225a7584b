// File, by Linux's system calls. A whole file's lock is flock's, and a numbered lock is an open file description (OFD)
// lock on one byte.
#include "platform/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <vector>

#include "certa/error.hpp"
#include "platform/system.hpp"

namespace certa::platform {
namespace {

/// A signal's handler cannot run during a transfer to or from a disk, so no single transfer is larger than this.
constexpr std::size_t max_transfer_bytes = 4 << 20;

std::error_code last_error() { return {errno, std::generic_category()}; }

/// After a signal the call is repeated, unless the user asked to stop.
bool should_repeat() {
  if (errno == EINTR && interrupted()) {
    fail_as_interrupted();
  }
  return errno == EINTR;
}

int open_to_write(const std::filesystem::path& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    fail_to_write(path, last_error());
  }
  return descriptor;
}

/// `type` is fcntl's F_RDLCK or F_WRLCK.
bool try_lock_byte(int descriptor, const std::filesystem::path& path, std::int64_t offset, short type) {
  const struct flock byte{.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1, .l_pid = 0};
  const bool is_locked = fcntl(descriptor, F_OFD_SETLK, &byte) == 0;
  if (!is_locked && errno != EAGAIN && errno != EACCES) {
    fail_to_lock(path, last_error());
  }
  return is_locked;
}

}  // namespace

bool is_held_by_another_program(std::error_code /*reason*/) { return false; }

bool is_bad_name(std::error_code /*reason*/) { return false; }

File File::open(const std::filesystem::path& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    fail_to_read(path, last_error());
  }
  return {descriptor, path};
}

std::optional<File> File::try_open(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  return descriptor < 0 ? std::nullopt : std::optional(File(descriptor, path));
}

File File::duplicate(int descriptor, const std::filesystem::path& shown_as) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) {
    fail_to_write(shown_as, last_error());
  }
  return {copy, shown_as};
}

std::optional<File> File::create_locked(const std::filesystem::path& path, const std::filesystem::path& shown_as,
                                        bool is_private) {
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666);
  if (descriptor < 0 && errno != EEXIST) {
    fail_to_write(shown_as, last_error());
  }
  File file(descriptor, shown_as);
  const bool is_ours = descriptor >= 0 && file.try_lock() && access(path.c_str(), F_OK) == 0;
  return is_ours ? std::optional(std::move(file)) : std::nullopt;
}

void File::remove_unless_locked(const std::filesystem::path& path) {
  // A shared lock, because NFS gives an exclusive one only on a file that is open for writing.
  if (const auto file = try_open(path); file && flock(file->descriptor_, LOCK_SH | LOCK_NB) == 0) {
    unlink(path.c_str());
  }
}

File File::update(const std::filesystem::path& path) { return {open_to_write(path, O_RDWR | O_CREAT), path}; }
File File::append(const std::filesystem::path& path) {
  return {open_to_write(path, O_WRONLY | O_APPEND | O_CREAT), path};
}
File File::open_existing_to_write(const std::filesystem::path& path) { return {open_to_write(path, O_WRONLY), path}; }

bool File::create_new(const std::filesystem::path& path) {
  const File made(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), {});
  if (made.descriptor_ < 0 && errno != EEXIST) {
    fail_to_write(path, last_error());
  }
  return made.descriptor_ >= 0;
}

File::~File() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

std::size_t File::read(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count =
        ::read(descriptor_, buffer.data() + filled, std::min(buffer.size() - filled, max_transfer_bytes));
    if (count == 0) {
      break;
    }
    if (count > 0) {
      filled += count;
    } else if (!should_repeat()) {
      fail_to_read(path_, last_error());
    }
  }
  return filled;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), std::min(bytes.size(), max_transfer_bytes));
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (!should_repeat()) {
      fail_to_write(path_, last_error());
    }
  }
}

void File::read_at(std::int64_t offset, std::span<char> buffer) {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) {
    fail_to_read(path_, last_error());
  }
  read(buffer);
}

void File::write_at(std::int64_t offset, std::string_view bytes) {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) {
    fail_to_write(path_, last_error());
  }
  write(bytes);
}

std::size_t File::size() const {
  struct stat facts{};
  return fstat(descriptor_, &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : 0;
}

bool File::is_deleted() const {
  struct stat facts{};
  return fstat(descriptor_, &facts) == 0 && facts.st_nlink == 0;
}

bool File::has_writers() const {
  // Linux grants a read lease only on a file that nobody has open for writing. NFS and SMB refuse it for other reasons
  // too, with the same error.
  if (struct statfs disk{}; fstatfs(descriptor_, &disk) != 0 || disk.f_type == NFS_SUPER_MAGIC ||
                            disk.f_type == CIFS_SUPER_MAGIC || disk.f_type == SMB2_SUPER_MAGIC) {
    return false;
  }
  // A signal announces a writer that arrives during the lease. The usual SIGIO would end this process, whereas SIGURG
  // is ignored by default.
  fcntl(descriptor_, F_SETSIG, SIGURG);
  const bool is_refused = fcntl(descriptor_, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
  fcntl(descriptor_, F_SETLEASE, F_UNLCK);
  return is_refused;
}

void File::truncate(std::int64_t size) {
  if (ftruncate(descriptor_, size) != 0) {
    fail_to_write(path_, last_error());
  }
}

void File::reserve(std::int64_t size) {
  if (const int failure = posix_fallocate(descriptor_, 0, size); failure != 0) {
    fail_to_write(path_, {failure, std::generic_category()});
  }
}

void File::start_sync() const { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::sync() {
  // One fsync of a large file would hold off signals for seconds, so all but its end is waited for in pieces. A failed
  // write is reported only once, so it must not be ignored here. Other errors mean that the call is not supported.
  constexpr unsigned write_and_wait = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  const std::size_t file_size = size();
  for (std::size_t offset = 0; offset + max_transfer_bytes < file_size; offset += max_transfer_bytes) {
    if (sync_file_range(descriptor_, static_cast<off_t>(offset), max_transfer_bytes, write_and_wait) == 0) {
      continue;
    }
    if (errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP || errno == EPERM) {
      break;
    }
    fail_to_write(path_, last_error());
  }
  if (fsync(descriptor_) != 0 && errno != EINVAL) {
    fail_to_write(path_, last_error());
  }
}

bool File::copy_ownership_of(const std::filesystem::path& model) const {
  struct stat wanted{};
  struct stat own{};
  if (stat(model.c_str(), &wanted) != 0 || fstat(descriptor_, &own) != 0) {
    return true;
  }
  // Some file systems give every file one owner, and refuse any request to change it.
  if ((own.st_uid != wanted.st_uid || own.st_gid != wanted.st_gid) &&
      fchown(descriptor_, wanted.st_uid, wanted.st_gid) != 0) {
    return false;
  }
  constexpr const char* access_list = "system.posix_acl_access";
  std::vector<char> entries(XATTR_SIZE_MAX);
  if (const ssize_t size = getxattr(model.c_str(), access_list, entries.data(), entries.size()); size > 0) {
    fsetxattr(descriptor_, access_list, entries.data(), size, 0);
  } else {
    fremovexattr(descriptor_, access_list);  // The folder's default list may have supplied one.
  }
  fchmod(descriptor_, wanted.st_mode & ALLPERMS);
  return true;
}

std::optional<File> File::lock_folder(const std::filesystem::path& folder) {
  std::optional<File> opened = try_open(folder);
  while (opened && flock(opened->descriptor_, LOCK_EX) != 0 && should_repeat()) {
  }
  return opened;
}

bool File::try_lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

bool File::try_lock(std::int64_t which) const { return try_lock_byte(descriptor_, path_, which, F_WRLCK); }

bool File::try_lock_as_reader(std::int64_t which) const {
  // A reader can take only a shared lock, so it then asks whether anyone else holds one.
  struct flock other{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = which, .l_len = 1, .l_pid = 0};
  return try_lock_byte(descriptor_, path_, which, F_RDLCK) && fcntl(descriptor_, F_OFD_GETLK, &other) == 0 &&
         other.l_type == F_UNLCK;
}

std::error_code rename_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::error_code failure;
  std::filesystem::rename(from, to, failure);
  return failure;
}

void sync_folder(const std::filesystem::path& folder) {
  // A folder that may be written but not read, such as a drop box, cannot be opened to sync it.
  if (auto opened = File::try_open(folder)) {
    opened->sync();
  }
}

}  // namespace certa::platform
