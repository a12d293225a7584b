// Edits a text file without losing what other programs append to it meanwhile. The file is replaced atomically if it
// has no hard link and no other writer, and is otherwise changed in place.
#include "mersenne/gimps/edit_text.hpp"

#include <algorithm>

#include "io/files/atomic_file.hpp"
#include "io/files/whole_file.hpp"
#include "mersenne/gimps/locks.hpp"

namespace certa::mersenne {
namespace {

/// Puts a new file in the old one's place. Returns false, with nothing changed, if the file no longer holds `before` or
/// a writer has opened it.
bool replace_file(const std::filesystem::path& path, std::uintmax_t max_bytes, std::string_view before,
                  std::string_view after) {
  std::optional<platform::File> old = platform::File::try_open(path);
  io::AtomicFile file(path);
  file.write(after);
  // Waiting for the disk is the slow part, so it comes before the last look at the file.
  file.sync();
  if (text_or_nothing(path, max_bytes) != before || (old && old->has_writers())) {
    return false;
  }
  file.commit();
  // A writer that opened the file before it was replaced has added to the old one.
  if (old && old->is_deleted() && old->size() > before.size()) {
    std::string added(old->size() - before.size(), '\0');
    old->read_at(std::ssize(before), added);
    platform::File::append(path).write(added);
  }
  return true;
}

/// Adds the end of `after` to the file itself. The system puts it behind anything that another writer has just added.
void append_in_place(const std::filesystem::path& path, std::string_view before, std::string_view after) {
  platform::File file = platform::File::append(path);
  file.append_all_or_nothing(after.substr(before.size()));
  file.sync();
}

/// Overwrites the removed line with spaces. No other byte moves, so a writer's position in the file stays right, even
/// in the middle of a line. Truncating the file would also cut off a line that was appended in that instant.
void blank_in_place(const std::filesystem::path& path, std::string_view before, std::string_view after) {
  const char* const first_change = std::ranges::mismatch(before, after).in1;
  const io::Lines lines = io::lines_of(before);
  const std::string_view removed =
      (*std::ranges::find_if(lines, [&](const io::Line& line) { return line.whole.end() > first_change; })).text;
  platform::File file = platform::File::open_existing_to_write(path);
  file.write_at(removed.data() - before.data(), std::string(removed.size(), ' '));
  file.sync();
}

bool has_writers(const std::filesystem::path& path) {
  const std::optional<platform::File> file = platform::File::try_open(path);
  return file && file->has_writers();
}

/// Returns false, with nothing changed, if the file no longer holds `before`.
bool change_file(const std::filesystem::path& path, std::uintmax_t max_bytes, std::string_view before,
                 std::string_view after) {
  // Hard links and open descriptors would go on leading to the old file if it were replaced.
  if (!has_hard_links(path) && !has_writers(path)) {
    return replace_file(path, max_bytes, before, after);
  }
  if (text_or_nothing(path, max_bytes) != before) {
    return false;
  }
  if (after.size() > before.size()) {
    append_in_place(path, before, after);
  } else {
    blank_in_place(path, before, after);
  }
  return true;
}

}  // namespace

void edit_text(const std::filesystem::path& path, std::uintmax_t max_bytes,
               const std::function<std::string(std::string)>& edit) {
  for (;;) {
    const std::string before = text_or_nothing(path, max_bytes);
    const std::string after = edit(before);
    if (after == before || change_file(path, max_bytes, before, after)) {
      return;
    }
  }
}

std::string text_or_nothing(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  return io::is_there(path) ? io::read_text(path, max_bytes) : "";
}

}  // namespace certa::mersenne
