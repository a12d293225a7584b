// The readers and writers of the formats, among which read_array and write_array choose.
#pragma once

#include "io/array_files/array_file.hpp"
#include "io/files/atomic_file.hpp"

namespace certa::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

Array read_npy(InputStream& input, Integers integers);
void write_npy(AtomicFile& file, const Array& array);

/// Writes row by row, with complex numbers as NumPy reads them.
void write_delimited(AtomicFile& file, const Array& array, char delimiter);
void write_market_array(AtomicFile& file, const Array& array);

ArrayFile read_csv_array(InputStream& input, Integers integers, const TextOptions& options);
ArrayFile read_octave_text(InputStream& input, Integers integers);
ArrayFile read_labview_measurement(InputStream& input, Integers integers);

}  // namespace certa::io
