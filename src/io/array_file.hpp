// Arrays in .npy, .mtx and .csv files, told apart by their extensions.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "certa/array.hpp"
#include "certa/error.hpp"
#include "io/atomic_file.hpp"

namespace certa::io {

/// Those that are kept become int32 or int64. A CSV file holds integers if no cell has a fraction or an exponent.
enum class Integers { as_float64, kept };

/// `notes` gets what was skipped. `decimal_mark` is for CSV, and 0 unless the user stated it.
Array read_array(const std::filesystem::path& path, char decimal_mark, Integers integers,
                 std::vector<std::string>& notes);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);
/// Throws if the extension is not one of the three.
void require_array_extension(const std::filesystem::path& path);
/// `array` is contiguous and on the host.
void write_array(const std::filesystem::path& path, const Array& array);

Array read_npy(const std::filesystem::path& path, Integers integers);
void write_npy(AtomicFile& file, const Array& array);

Array read_csv_array(const std::filesystem::path& path, char decimal_mark, Integers integers,
                     std::vector<std::string>& notes);

}  // namespace certa::io
