// What the system can tell about a path that is about to be written.
#pragma once

#include <filesystem>
#include <optional>

namespace certa::platform {

/// Where output to a path goes, and how it must be written there.
struct Destination {
  enum class Kind {
    /// A regular file, or no file yet. It can be replaced in one step.
    file,
    /// A descriptor that this process has open: "-", /dev/fd/N, or the file that standard output or error is redirected
    /// to. Replacing that file would lose what it already holds.
    own_descriptor,
    /// A pipe, a device, or another process's descriptor. Output is appended to it.
    stream,
  };

  Kind kind = Kind::file;
  /// For a file, the end of any chain of symbolic links, even if nothing is there yet.
  std::filesystem::path path{};
  int descriptor = -1;
};

/// Throws for a folder, and for links that loop.
Destination destination_of(const std::filesystem::path& path);

/// Whether an existing file is protected from this process. A file with no write permission for anyone counts even for
/// root, because its owner meant it to be kept.
bool is_read_only(const std::filesystem::path& file);

/// Whether both name one regular file, through any links. "-" is standard output for `output`, and standard input for
/// `input`.
bool is_same_file(const std::filesystem::path& output, const std::filesystem::path& input);

/// Whether the path is one such as /dev/stdout or NUL.
bool names_a_device(const std::filesystem::path& path);

/// For the command. On Linux, any closed descriptor among standard input, output and error is filled with one on which
/// every transfer fails. Otherwise the next file to be opened would take its number, and would receive messages or
/// results. On Windows, the streams are made to pass bytes unchanged, and the console to show UTF-8.
void prepare_standard_streams();

}  // namespace certa::platform
