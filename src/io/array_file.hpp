// Arrays in .npy, .mtx and .csv files, told apart by their extensions.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "certa/array.hpp"
#include "certa/error.hpp"
#include "io/atomic_file.hpp"

namespace certa::io {

/// An array of one of the four floating-point types; integers become float64. `notes` gets what was
/// skipped. `decimal_mark` is for CSV, and 0 unless the user stated it.
Array read_array(const std::filesystem::path& path, char decimal_mark, std::vector<std::string>& notes);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);
/// Throws if the extension is not one of the three.
void require_array_extension(const std::filesystem::path& path);
/// `array` is contiguous, on the host, and of a floating-point type.
void write_array(const std::filesystem::path& path, const Array& array);

Array read_npy(const std::filesystem::path& path);
void write_npy(AtomicFile& file, const Array& array);

Array read_csv_array(const std::filesystem::path& path, char decimal_mark, std::vector<std::string>& notes);

/// A matrix of float64, or of complex128 if `is_complex`, from row-major values.
Array matrix_from(const std::vector<std::complex<double>>& values, Shape shape, bool is_complex);

}  // namespace certa::io
