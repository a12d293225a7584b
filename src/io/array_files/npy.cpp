// NumPy's .npy format, versions 1 to 3. A file has a signature, two bytes of version, the header's length, the header,
// and the elements. The header is a Python dictionary with the keys descr, fortran_order and shape.
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "io/array_files/array_formats.hpp"
#include "io/text/text.hpp"
#include "runtime/arrays.hpp"

namespace certa::io {
namespace {

constexpr std::size_t max_header_bytes = 65535;

/// NumPy writes a kind and a size, such as f8, but reads any spelling of a dtype, and other programs write those.
std::string_view kind_and_size(std::string_view type) {
  constexpr std::array<std::array<std::string_view, 5>, 14> spellings{{{"f2", "e", "float16", "half"},
                                                                       {"f4", "f", "float32", "single"},
                                                                       {"f8", "d", "float64", "double", "float"},
                                                                       {"c8", "F", "complex64", "csingle"},
                                                                       {"c16", "D", "complex128", "cdouble", "complex"},
                                                                       {"b1", "?", "bool"},
                                                                       {"i1", "b", "int8", "byte"},
                                                                       {"u1", "B", "uint8", "ubyte"},
                                                                       {"i2", "h", "int16", "short"},
                                                                       {"u2", "H", "uint16", "ushort"},
                                                                       {"i4", "i", "int32", "intc"},
                                                                       {"u4", "I", "uint32", "uintc"},
                                                                       {"i8", "q", "int64", "l", "int"},
                                                                       {"u8", "Q", "uint64", "L", "uint"}}};
  for (const auto& same : spellings) {
    if (!type.empty() && std::ranges::find(same, type) != same.end()) {
      return same[0];
    }
  }
  return type;
}

/// IEEE 754 binary16 has a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction.
float from_float16(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  const float special = fraction == 0 ? INFINITY : NAN;
  // A normal number has an implicit leading bit, 1024. The 25 is the bias plus the bits of the fraction.
  const float finite = std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
  return std::copysign(exponent == 31 ? special : finite, bits >> 15 == 0 ? 1.0F : -1.0F);
}

/// Completes the sentence "Its dtype ...".
std::string_view why_unsupported(std::string_view type) {
  if (type == "f12" || type == "f16" || type == "c24" || type == "c32") {
    return "is a long double, whose format depends on the machine";
  }
  if (type.starts_with('S') || type.starts_with('U')) {
    return "is text";
  }
  if (type.starts_with('M') || type.starts_with('m')) {
    return "is a date or a duration";
  }
  return "is not supported";
}

char numpy_kind_of(DType dtype) {
  if (runtime::is_complex(dtype)) {
    return 'c';
  }
  return runtime::is_integer(dtype) ? 'i' : 'f';
}

class NpyReader {
 public:
  NpyReader(InputStream& input, Integers integers) : input_(input), integers_(integers) {}

  Array read() {
    read_header();
    const std::string_view descr = value_of("descr");
    if (!descr.starts_with('\'') && !descr.starts_with('"')) {
      refuse("it holds a structured array", "Save one numeric field by itself.");
    }
    std::string_view type = descr.substr(1, descr.find(descr[0], 1) - 1);
    big_endian_ = type.starts_with('>');
    type.remove_prefix(type.find_first_of("<>=|") == 0 ? 1 : 0);
    if (type.starts_with('O') || type == "object") {
      refuse("it holds Python objects, which certa never unpickles",
             "Save it with a numeric dtype, as by x.astype(float).");
    }
    const std::string_view order = value_of("fortran_order");
    if (!order.starts_with("True") && !order.starts_with("False")) {
      refuse("its fortran_order is neither True nor False");
    }
    Shape shape = read_shape();
    // A column-major array is the transpose of a row-major one with the reversed shape.
    const bool is_column_major = order.starts_with("True");
    if (is_column_major) {
      std::reverse(shape.begin(), shape.end());
    }
    Array array = read_data(kind_and_size(type), shape);
    // Reading to the end also verifies a compressed file's checksum.
    if (char extra = 0; input_.read({&extra, 1}) != 0) {
      refuse("it has bytes past its array", one_array_remedy);
    }
    if (!is_column_major) {
      return array;
    }
    return runtime::view_of(array, {shape.rbegin(), shape.rend()}, {array.strides().rbegin(), array.strides().rend()});
  }

 private:
  static constexpr const char* one_array_remedy = "Save one array in each file.";

  [[noreturn]] void refuse(const std::string& problem,
                           const std::string& remedy = "Save it again with numpy.save.") const {
    throw Error(ErrorCode::invalid_input, fmt::format("{}: {}", input_.path().string(), problem), remedy);
  }

  std::string read_header_bytes(std::size_t count) {
    std::string bytes(count, '\0');
    if (input_.read(bytes) != count) {
      refuse("it is truncated within its header");
    }
    offset_ += count;
    return bytes;
  }

  void read_header() {
    const std::string start = read_header_bytes(npy_signature.size() + 2);
    if (!start.starts_with(npy_signature)) {
      refuse("it is not a .npy file; it starts " + io::quoted(start));
    }
    const char version = start[npy_signature.size()];
    if (version < 1 || version > 3) {
      refuse(fmt::format("it has format version {}", static_cast<int>(version)));
    }
    std::uint32_t length = 0;
    // The length is little-endian, and takes two bytes in version 1 and four in later versions.
    const std::string length_bytes = read_header_bytes(version == 1 ? 2 : 4);
    std::memcpy(&length, length_bytes.data(), length_bytes.size());
    if (length > max_header_bytes) {
      refuse(fmt::format("its header has {} bytes, past the limit of {}", length, max_header_bytes));
    }
    header_ = read_header_bytes(length);
  }

  /// The rest of the header from the key's value on.
  std::string_view value_of(std::string_view key) const {
    const std::size_t colon = header_.find(':', header_.find(key));
    if (colon == std::string::npos) {
      refuse(fmt::format("its header has no {}", key));
    }
    return trimmed(std::string_view(header_).substr(colon + 1));
  }

  Shape read_shape() const {
    const std::string_view text = value_of("shape");
    if (!text.starts_with('(') || text.find(')') == std::string_view::npos) {
      refuse("its shape is malformed");
    }
    Shape shape;
    for (std::string_view rest = trimmed(text.substr(1, text.find(')') - 1)); !rest.empty();) {
      const std::string_view item = trimmed(rest.substr(0, rest.find(',')));
      const auto [end, failure] = std::from_chars(item.begin(), item.end(), shape.emplace_back());
      // Python 2 wrote long integers with an L.
      if (failure != std::errc{} || shape.back() < 0 ||
          (end != item.end() && std::string_view(end, item.end()) != "L")) {
        refuse(fmt::format("its shape holds {}", quoted(item)));
      }
      rest = trimmed(rest.substr(std::min(rest.find(','), rest.size() - 1) + 1));
    }
    return shape;
  }

  /// The size is compared with the file's, or with the limit on unpacking, before anything is allocated.
  void require_size(const Shape& shape, std::size_t item) const {
    long double expected = item;
    for (const std::int64_t length : shape) {
      expected *= length;
    }
    if (!input_.size()) {
      input_.require_within_limit(expected < 0x1p63L ? static_cast<std::uint64_t>(expected) : UINT64_MAX);
    } else if (const std::uint64_t found = *input_.size() - offset_; expected != found) {
      refuse(fmt::format("it {}: shape {} needs {:.0f} bytes of data, and there are {}",
                         expected > found ? "is truncated" : "has bytes past its array", to_string(shape), expected,
                         found),
             expected > found ? "Fetch or save the whole file again." : one_array_remedy);
    }
  }

  void read_elements(void* target, std::size_t bytes, std::size_t scalar_bytes) {
    char* const data = static_cast<char*>(target);
    if (input_.read({data, bytes}) != bytes) {
      refuse("it is truncated within its data", "Fetch or save the whole file again.");
    }
    if (big_endian_) {
      for (std::size_t start = 0; start < bytes; start += scalar_bytes) {
        std::reverse(data + start, data + start + scalar_bytes);
      }
    }
  }

  /// Converts a block at a time, so that the stored elements are never all in memory.
  template <class From, class To, class Convert>
  Array read_converted(const Shape& shape, Convert convert) {
    require_size(shape, sizeof(From));
    Array array = Array::empty(dtype_of<To>(), shape);
    std::vector<From> block(1 << 15);
    for (std::span<To> rest = array.values<To>(); !rest.empty();) {
      const std::size_t count = std::min(rest.size(), block.size());
      read_elements(block.data(), count * sizeof(From), sizeof(From));
      std::transform(block.data(), block.data() + count, rest.data(), convert);
      rest = rest.subspan(count);
    }
    return array;
  }

  template <class To, class From>
  To convert_exactly(From value) const {
    if constexpr (std::numeric_limits<From>::digits > std::numeric_limits<To>::digits) {
      if (static_cast<long double>(static_cast<To>(value)) != value) {
        refuse(fmt::format("the integer {} has no exact {}", value, name(dtype_of<To>())),
               "Convert the array to float64 yourself, if rounding is acceptable.");
      }
    }
    return static_cast<To>(value);
  }

  template <class Integer>
  Array read_integers(const Shape& shape) {
    using Kept = std::conditional_t<(std::numeric_limits<Integer>::digits < 32), std::int32_t, std::int64_t>;
    return integers_ == Integers::kept
               ? read_converted<Integer, Kept>(shape, [this](Integer value) { return convert_exactly<Kept>(value); })
               : read_converted<Integer, double>(shape,
                                                 [this](Integer value) { return convert_exactly<double>(value); });
  }

  Array read_data(std::string_view type, const Shape& shape) {
    for (const auto& [code, dtype] : {std::pair("f4", DType::float32),
                                      {"f8", DType::float64},
                                      {"c8", DType::complex64},
                                      {"c16", DType::complex128}}) {
      if (type == code) {
        require_size(shape, item_size(dtype));
        Array array = Array::empty(dtype, shape);
        read_elements(array.data(), array.bytes(), item_size(runtime::real_type(dtype)));
        return array;
      }
    }
    if (type == "f2") {
      return read_converted<std::uint16_t, float>(shape, from_float16);
    }
    using Read = Array (NpyReader::*)(const Shape&);
    const std::array<std::pair<std::string_view, Read>, 9> readers{{
        {"b1", &NpyReader::read_integers<std::uint8_t>},
        {"u1", &NpyReader::read_integers<std::uint8_t>},
        {"i1", &NpyReader::read_integers<std::int8_t>},
        {"u2", &NpyReader::read_integers<std::uint16_t>},
        {"i2", &NpyReader::read_integers<std::int16_t>},
        {"u4", &NpyReader::read_integers<std::uint32_t>},
        {"i4", &NpyReader::read_integers<std::int32_t>},
        {"u8", &NpyReader::read_integers<std::uint64_t>},
        {"i8", &NpyReader::read_integers<std::int64_t>},
    }};
    for (const auto& [code, reader] : readers) {
      if (type == code) {
        return (this->*reader)(shape);
      }
    }
    refuse(fmt::format("its dtype {} {}", quoted(type), why_unsupported(type)),
           "Convert it with astype to integers, float32, float64, complex64 or complex128.");
  }

  InputStream& input_;
  Integers integers_;
  std::size_t offset_ = 0;
  std::string header_;
  bool big_endian_ = false;
};

}  // namespace

Array read_npy(InputStream& input, Integers integers) { return NpyReader(input, integers).read(); }

void write_npy(AtomicFile& file, const Array& array) {
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': {}, }}",
                                   numpy_kind_of(array.dtype()), item_size(array.dtype()), to_string(array.shape()));
  // Spaces and a line feed end the header, so that the elements start at a multiple of 64 bytes.
  constexpr std::size_t alignment = 64;
  constexpr std::size_t bytes_before_header = 10;
  header += std::string(alignment - 1 - (bytes_before_header + header.size()) % alignment, ' ') + '\n';
  const std::string version{'\1', '\0'};
  const std::string length{static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  file.write(std::string(npy_signature) + version + length + header);
  file.write({static_cast<const char*>(array.data()), static_cast<std::size_t>(array.bytes())});
}

}  // namespace certa::io
