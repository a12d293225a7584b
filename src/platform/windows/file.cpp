// File, by Windows's own calls. Every file is opened so that others may still read, write, rename and delete it, as
// they may on Linux. Windows's locks bar reads and writes of their bytes, so a whole file's lock is on a byte far past
// its end.
#include "platform/file.hpp"

#include <aclapi.h>
#include <fmt/core.h>
#include <io.h>

#include <algorithm>

#include "platform/signals.hpp"
#include "platform/windows/api.hpp"

namespace certa::platform {
namespace {

namespace fs = std::filesystem;

constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr std::int64_t whole_file_lock = std::int64_t{1} << 62;
/// A network drive may refuse a larger transfer.
constexpr std::size_t max_transfer_bytes = 4 << 20;
constexpr DWORD retry_milliseconds = 20;

HANDLE native(std::intptr_t descriptor) {
  return reinterpret_cast<HANDLE>(descriptor);  // NOLINT(performance-no-int-to-ptr): a handle is only a number.
}

/// Returns -1 on failure.
std::intptr_t open_file(const fs::path& path, DWORD access, DWORD disposition, DWORD sharing = share_all,
                        DWORD flags = FILE_ATTRIBUTE_NORMAL) {
  return reinterpret_cast<std::intptr_t>(
      CreateFileW(path.c_str(), access, sharing, nullptr, disposition, flags, nullptr));
}

std::intptr_t copy_of_descriptor(int descriptor) {
  HANDLE copy = INVALID_HANDLE_VALUE;
  SetLastError(ERROR_INVALID_HANDLE);
  // A closed descriptor's handle is -1 or -2, which would mean this process or this thread.
  const std::intptr_t original = _get_osfhandle(descriptor);
  const bool is_copied = original >= 0 && DuplicateHandle(GetCurrentProcess(), native(original), GetCurrentProcess(),
                                                          &copy, 0, FALSE, DUPLICATE_SAME_ACCESS) != 0;
  return is_copied ? reinterpret_cast<std::intptr_t>(copy) : -1;
}

/// Why the path did not open. Windows says of a folder only that access is denied.
std::error_code failure_to_open(const fs::path& path) {
  const std::error_code failure = last_error();
  std::error_code unreadable;
  return fs::is_directory(path, unreadable) ? std::make_error_code(std::errc::is_a_directory) : failure;
}

std::intptr_t open_to_write(const fs::path& path, DWORD access, DWORD disposition) {
  const std::intptr_t descriptor = open_file(path, access, disposition);
  if (descriptor < 0) {
    fail_to_write(path, failure_to_open(path));
  }
  return descriptor;
}

bool seek(HANDLE file, std::int64_t offset) {
  return SetFilePointerEx(file, {.QuadPart = offset}, nullptr, FILE_BEGIN) != 0;
}

FILE_STANDARD_INFO facts_of(HANDLE file) {
  FILE_STANDARD_INFO facts{};
  facts.NumberOfLinks = 1;
  if (GetFileType(file) == FILE_TYPE_DISK) {
    GetFileInformationByHandleEx(file, FileStandardInfo, &facts, sizeof(facts));
  }
  return facts;
}

bool lock_byte(HANDLE file, std::int64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place) != 0;
}

}  // namespace

bool is_held_by_another_program(std::error_code reason) {
  return reason.category() == std::system_category() &&
         (reason.value() == ERROR_SHARING_VIOLATION || reason.value() == ERROR_LOCK_VIOLATION);
}

bool is_bad_name(std::error_code reason) {
  return reason.category() == std::system_category() &&
         (reason.value() == ERROR_INVALID_NAME || reason.value() == ERROR_PATH_NOT_FOUND);
}

File File::open(const fs::path& path) {
  const Descriptor descriptor = path == "-" ? copy_of_descriptor(0) : open_file(path, GENERIC_READ, OPEN_EXISTING);
  if (descriptor < 0) {
    fail_to_read(path, failure_to_open(path));
  }
  return {descriptor, path};
}

std::optional<File> File::try_open(const fs::path& path) {
  const Descriptor descriptor = open_file(path, GENERIC_READ, OPEN_EXISTING);
  return descriptor < 0 ? std::nullopt : std::optional(File(descriptor, path));
}

File File::duplicate(int descriptor, const fs::path& shown_as) {
  const Descriptor copy = copy_of_descriptor(descriptor);
  if (copy < 0) {
    fail_to_write(shown_as, std::make_error_code(std::errc::bad_file_descriptor));
  }
  return {copy, shown_as};
}

// A private file has its folder's permissions until `copy_ownership_of`, but is still empty then.
std::optional<File> File::create_locked(const fs::path& path, const fs::path& shown_as, bool /*is_private*/) {
  const Descriptor descriptor = open_file(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW);
  if (descriptor < 0 && GetLastError() != ERROR_FILE_EXISTS) {
    fail_to_write(shown_as, last_error());
  }
  File file(descriptor, shown_as);
  return descriptor >= 0 && file.try_lock() ? std::optional(std::move(file)) : std::nullopt;
}

void File::remove_unless_locked(const fs::path& path) {
  // This opens only if nobody else has the file open, and closing it deletes it.
  const File doomed(open_file(path, DELETE, OPEN_EXISTING, /*sharing=*/0, FILE_FLAG_DELETE_ON_CLOSE), path);
}

File File::update(const fs::path& path) {
  return {open_to_write(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS), path};
}

// A handle that may append but not write puts every write at the end. A device such as CON needs full access.
File File::append(const fs::path& path) {
  File device(open_file(path, GENERIC_WRITE, OPEN_EXISTING), path);
  if (device.descriptor_ >= 0 && GetFileType(native(device.descriptor_)) != FILE_TYPE_DISK) {
    return device;
  }
  return {open_to_write(path, (FILE_GENERIC_WRITE & ~FILE_WRITE_DATA) | FILE_READ_ATTRIBUTES, OPEN_ALWAYS), path};
}

File File::open_existing_to_write(const fs::path& path) {
  return {open_to_write(path, GENERIC_WRITE | FILE_READ_ATTRIBUTES, OPEN_EXISTING), path};
}

bool File::create_new(const fs::path& path) {
  const Descriptor descriptor = open_file(path, GENERIC_WRITE, CREATE_NEW);
  if (descriptor < 0 && GetLastError() != ERROR_FILE_EXISTS) {
    fail_to_write(path, last_error());
  }
  return File(descriptor, {}).descriptor_ >= 0;
}

// Windows cannot lock a folder, so the lock is a hidden file in it that only one process can have open.
std::optional<File> File::lock_folder(const fs::path& folder) {
  for (;;) {
    const Descriptor descriptor = open_file(folder / ".certa-folder-lock", GENERIC_WRITE, OPEN_ALWAYS, /*sharing=*/0,
                                            FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE);
    if (descriptor >= 0) {
      return File(descriptor, folder);
    }
    if (!is_held_by_another_program(last_error())) {
      return std::nullopt;
    }
    if (interrupted()) {
      fail_as_interrupted();
    }
    Sleep(retry_milliseconds);
  }
}

File::~File() {
  if (descriptor_ >= 0) {
    CloseHandle(native(descriptor_));
  }
}

std::size_t File::read(std::span<char> buffer) {
  std::size_t filled = 0;
  for (DWORD count = 1; count > 0 && filled < buffer.size(); filled += count) {
    // A pipe ends with an error.
    if (ReadFile(native(descriptor_), buffer.data() + filled, std::min(buffer.size() - filled, max_transfer_bytes),
                 &count, nullptr) == 0 &&
        GetLastError() != ERROR_BROKEN_PIPE) {
      fail_to_read(path_, last_error());
    }
  }
  return filled;
}

void File::write(std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    if (WriteFile(native(descriptor_), bytes.data(), std::min(bytes.size(), max_transfer_bytes), &count, nullptr) ==
        0) {
      fail_to_write(path_,
                    GetLastError() == ERROR_NO_DATA ? std::make_error_code(std::errc::broken_pipe) : last_error());
    }
  }
}

void File::read_at(std::int64_t offset, std::span<char> buffer) {
  if (!seek(native(descriptor_), offset)) {
    fail_to_read(path_, last_error());
  }
  read(buffer);
}

void File::write_at(std::int64_t offset, std::string_view bytes) {
  if (!seek(native(descriptor_), offset)) {
    fail_to_write(path_, last_error());
  }
  write(bytes);
}

std::size_t File::size() const { return facts_of(native(descriptor_)).EndOfFile.QuadPart; }

bool File::is_deleted() const {
  const FILE_STANDARD_INFO facts = facts_of(native(descriptor_));
  return facts.DeletePending != 0 || facts.NumberOfLinks == 0;
}

bool File::has_writers() const {
  return !owned(ReOpenFile(native(descriptor_), GENERIC_READ, share_all & ~FILE_SHARE_WRITE, 0)) &&
         is_held_by_another_program(last_error());
}

void File::truncate(std::int64_t size) {
  // A handle for appending may not cut the file.
  const Handle writer = owned(ReOpenFile(native(descriptor_), GENERIC_WRITE, share_all, 0));
  if (!writer || !seek(writer.get(), size) || SetEndOfFile(writer.get()) == 0) {
    fail_to_write(path_, last_error());
  }
}

// Windows takes the disk space of a file as soon as it is lengthened.
void File::reserve(std::int64_t size) {
  if (size > static_cast<std::int64_t>(this->size())) {
    truncate(size);
  }
}

void File::start_sync() const {}

void File::sync() {
  if (GetFileType(native(descriptor_)) == FILE_TYPE_DISK && FlushFileBuffers(native(descriptor_)) == 0) {
    fail_to_write(path_, last_error());
  }
}

// Only an administrator may give a file away, so this copies just the list of who may do what.
bool File::copy_ownership_of(const fs::path& model) const {
  PACL list = nullptr;
  PSECURITY_DESCRIPTOR whole = nullptr;
  if (GetNamedSecurityInfoW(model.c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr, &list, nullptr,
                            &whole) != ERROR_SUCCESS) {
    return true;
  }
  const std::unique_ptr<void, decltype(&LocalFree)> owner(whole, LocalFree);
  const Handle editor = owned(ReOpenFile(native(descriptor_), WRITE_DAC | READ_CONTROL, share_all, 0));
  return list == nullptr || (editor && SetKernelObjectSecurity(editor.get(), DACL_SECURITY_INFORMATION, whole) != 0);
}

bool File::try_lock() const {
  return lock_byte(native(descriptor_), whole_file_lock) || !is_held_by_another_program(last_error());
}

bool File::try_lock(std::int64_t which) const {
  const bool is_locked = lock_byte(native(descriptor_), which);
  if (!is_locked && !is_held_by_another_program(last_error())) {
    fail_to_lock(path_, last_error());
  }
  return is_locked;
}

bool File::try_lock_as_reader(std::int64_t which) const { return try_lock(which); }

}  // namespace certa::platform
