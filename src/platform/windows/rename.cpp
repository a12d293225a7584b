// Renames a file over another on Windows, where the usual call refuses to replace a file that anyone has open.
#include <cstring>
#include <vector>

#include "platform/file.hpp"
#include "platform/windows/api.hpp"

namespace certa::platform {
namespace {

namespace fs = std::filesystem;

bool move_file(const fs::path& from, const fs::path& to) {
  return MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0;
}

Handle open_to_rename(const fs::path& path) {
  return owned(CreateFileW(path.c_str(), DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                           OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
}

/// NTFS can replace an open file in one step, as Linux does.
bool move_with_posix_semantics(const fs::path& from, const fs::path& to) {
  const std::wstring name = fs::absolute(to);
  std::vector<char> bytes(sizeof(FILE_RENAME_INFO) + name.size() * sizeof(wchar_t));
  auto* const request = reinterpret_cast<FILE_RENAME_INFO*>(bytes.data());
  request->Flags = FILE_RENAME_FLAG_REPLACE_IF_EXISTS | FILE_RENAME_FLAG_POSIX_SEMANTICS;
  request->FileNameLength = name.size() * sizeof(wchar_t);
  std::memcpy(bytes.data() + offsetof(FILE_RENAME_INFO, FileName), name.data(), request->FileNameLength);
  return SetFileInformationByHandle(open_to_rename(from).get(), FileRenameInfoEx, request, bytes.size()) != 0;
}

/// Other file systems need two steps. A process that is killed between them leaves the old contents in NAME.replaced-N.
bool move_in_two_steps(const fs::path& from, const fs::path& to) {
  fs::path aside = to;
  aside += ".replaced-" + std::to_string(GetTickCount64());
  if (MoveFileExW(to.c_str(), aside.c_str(), 0) == 0) {
    return false;
  }
  const bool is_moved = move_file(from, to);
  is_moved ? DeleteFileW(aside.c_str()) : MoveFileExW(aside.c_str(), to.c_str(), 0);
  return is_moved;
}

}  // namespace

std::error_code rename_file(const fs::path& from, const fs::path& to) {
  // Virus scanners and the search indexer hold a new file for a moment.
  constexpr int attempts = 50;
  constexpr DWORD pause_milliseconds = 20;
  for (int attempt = 1; !move_file(from, to); ++attempt) {
    std::error_code failure = last_error();
    if (failure.value() == ERROR_ACCESS_DENIED) {
      if (!open_to_rename(to)) {
        failure = is_held_by_another_program(last_error()) ? last_error() : failure;
      } else if (move_with_posix_semantics(from, to) || move_in_two_steps(from, to)) {
        break;
      }
    }
    if (attempt == attempts || !is_held_by_another_program(failure)) {
      return failure;
    }
    Sleep(pause_milliseconds);
  }
  return {};
}

// A rename has reached the disk when it returns, and NTFS logs the other changes of a folder itself.
void sync_folder(const fs::path& /*folder*/) {}

}  // namespace certa::platform
