// The parts of file.hpp that are the same on every system, which are mostly its errors.
#include "platform/file.hpp"

#include <fmt/core.h>

namespace certa::platform {

Error write_error(const std::filesystem::path& path, std::error_code reason) {
  const bool bad_path = is_bad_name(reason) || reason == std::errc::no_such_file_or_directory ||
                        reason == std::errc::is_a_directory || reason == std::errc::not_a_directory ||
                        reason == std::errc::file_exists || reason == std::errc::too_many_symbolic_link_levels ||
                        reason == std::errc::filename_too_long;
  if (is_held_by_another_program(reason)) {
    return {ErrorCode::io_error, fmt::format("cannot write {}: another program has it open", path.string()),
            "Close it there, as in Excel, or write to another file."};
  }
  if (reason == std::errc::bad_file_descriptor || reason == std::errc::broken_pipe) {
    return {ErrorCode::io_error, fmt::format("cannot write {}: {}", path.string(), reason.message()),
            "It is closed, or open for reading only. Redirect it to a file, or name an output file."};
  }
  return {bad_path ? ErrorCode::invalid_argument : ErrorCode::io_error,
          fmt::format("cannot write {}: {}", path.string(), reason.message()),
          bad_path ? "Check the path, and that its folder exists."
                   : "Check that the disk has free space and that you may write there."};
}

void fail_to_write(const std::filesystem::path& path, std::error_code reason) { throw write_error(path, reason); }

void fail_to_read(const std::filesystem::path& path, std::error_code reason) {
  throw Error(ErrorCode::invalid_input, fmt::format("cannot read {}: {}", path.string(), reason.message()),
              is_held_by_another_program(reason) ? "Close it in the program that has it open."
                                                 : "Check the path, and that it is a file you may read.");
}

void fail_to_lock(const std::filesystem::path& path, std::error_code reason) {
  throw Error(ErrorCode::io_error, fmt::format("cannot lock {}: {}", path.string(), reason.message()),
              "Use a folder on a file system that has locks.");
}

void fail_as_interrupted() {
  throw Error(ErrorCode::cancelled, "interrupted while waiting for a file", "Run the command again.");
}

void File::append_all_or_nothing(std::string_view bytes) {
  const auto size_before = static_cast<std::int64_t>(size());
  try {
    write(bytes);
  } catch (const Error&) {
    truncate(size_before);
    throw;
  }
}

}  // namespace certa::platform
