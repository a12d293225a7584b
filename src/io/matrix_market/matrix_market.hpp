// Matrix Market files (Boisvert, Pozo and Remington, NISTIR 5935), read strictly and on all threads.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "certa/array.hpp"
#include "io/array_files/input_stream.hpp"

namespace certa::io {

struct MarketMatrix {
  bool is_coordinate = false;
  bool is_integer = false;
  Shape shape;
  /// A coordinate file's indices. They are int32, count from 1, and may lie outside the shape. The mirror images that a
  /// symmetry implies follow the stored entries.
  Array rows;
  Array columns;
  /// These are float64 or complex128. For an array file they are the whole matrix, in row-major order.
  Array values;
  /// The first line whose entry lies outside the shape, or 0.
  std::int64_t first_stray_line = 0;
};

struct MarketOptions {
  int threads = 1;
  /// It replaces the shape in a coordinate file's size line.
  std::optional<Shape> shape{};
  bool must_be_dense = false;
  /// It is called before any entry is read, and may throw to refuse the file.
  std::function<void(const Shape&)> inspect_shape{};
  /// It is called about every millisecond on any of the threads, and may throw to stop the reading.
  std::function<void()> throw_if_cancelled = [] {};
};

MarketMatrix read_matrix_market(InputStream& input, const MarketOptions& options);

/// Writes a coordinate file from contiguous host vectors, whose int32 indices count from 0. The file is replaced whole,
/// or not at all if `throw_if_cancelled` throws.
void write_coordinates(
    const std::filesystem::path& path, int threads, const Shape& shape, const Array& rows, const Array& columns,
    const Array& values, const std::function<void()>& throw_if_cancelled = [] {});

}  // namespace certa::io
