// NumPy's format, versions 1 to 3.
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cstring>

#include "core/arrays.hpp"
#include "io/array_file.hpp"
#include "io/text.hpp"

namespace certa::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_header = 65535;

class NpyReader {
 public:
  NpyReader(const std::filesystem::path& path, Integers integers)
      : path_(path), integers_(integers), file_(platform::File::open(path)) {}

  Array read() {
    read_header();
    const std::string_view descr = value_of("descr");
    const std::string_view quoted_type = descr.substr(0, descr.find_first_of("'\"", 1));
    if (descr.starts_with('[') || quoted_type.size() < 3) {
      refuse("it holds a structured array", "Save one numeric field by itself.");
    }
    const std::string_view type = quoted_type.substr(2);
    if (type.starts_with('O')) {
      refuse("it holds Python objects, which certa never unpickles",
             "Save it with a numeric dtype, as by x.astype(float).");
    }
    const std::string_view order = value_of("fortran_order");
    if (!order.starts_with("True") && !order.starts_with("False")) {
      refuse("its fortran_order is neither True nor False");
    }
    Shape shape = read_shape();
    if (order.starts_with("True")) {
      std::reverse(shape.begin(), shape.end());
    }
    const Array array = read_data(type, quoted_type[1] == '>', shape);
    return order.starts_with("True") ? core::view_of(array, {shape.rbegin(), shape.rend()},
                                                     {array.strides().rbegin(), array.strides().rend()})
                                     : array;
  }

 private:
  [[noreturn]] void refuse(const std::string& problem,
                           const std::string& remedy = "Save it again with numpy.save.") const {
    throw Error(ErrorCode::invalid_input, fmt::format("{}: {}", path_.string(), problem), remedy);
  }

  std::string take(std::size_t count) {
    std::string bytes(count, '\0');
    if (file_.read(bytes) != count) {
      refuse("it is truncated within its header");
    }
    offset_ += count;
    return bytes;
  }

  void read_header() {
    const std::string start = take(8);
    if (!start.starts_with(magic)) {
      refuse(start.starts_with("PK") ? "it is a .npz archive"
                                     : "it is not a .npy file; it starts " + io::quoted(start));
    }
    if (start[6] < 1 || start[6] > 3) {
      refuse(fmt::format("it has format version {}", static_cast<int>(start[6])));
    }
    std::uint32_t length = 0;
    const std::string length_bytes = take(start[6] == 1 ? 2 : 4);
    std::memcpy(&length, length_bytes.data(), length_bytes.size());
    if (length > longest_header) {
      refuse(fmt::format("its header has {} bytes, past the limit of {}", length, longest_header));
    }
    header_ = take(length);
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
      if (failure != std::errc{} || shape.back() < 0 ||
          (end != item.end() && std::string_view(end, item.end()) != "L")) {
        refuse(fmt::format("its shape holds {}", quoted(item)));
      }
      rest = trimmed(rest.substr(std::min(rest.find(','), rest.size() - 1) + 1));
    }
    return shape;
  }

  /// The size is compared with the file's before anything is allocated.
  void require_size(const Shape& shape, std::size_t item) const {
    long double expected = item;
    for (const std::int64_t length : shape) {
      expected *= length;
    }
    std::error_code not_a_file;
    const std::uintmax_t found = std::filesystem::file_size(path_, not_a_file) - offset_;
    if (not_a_file || expected != found) {
      refuse(fmt::format("it {}: shape {} needs {:.0f} bytes of data, and there are {}",
                         expected > found ? "is truncated" : "has bytes past its array", to_string(shape), expected,
                         not_a_file ? 0 : found));
    }
  }

  void fill(char* data, std::size_t bytes, std::size_t word, bool big_endian) {
    if (file_.read({data, bytes}) != bytes) {
      refuse("it was truncated while it was being read");
    }
    for (std::size_t start = 0; big_endian && start < bytes; start += word) {
      std::reverse(data + start, data + start + word);
    }
  }

  template <class Integer>
  Array read_integers(bool big_endian, const Shape& shape) {
    require_size(shape, sizeof(Integer));
    std::vector<Integer> integers(core::bytes_of(DType::uint8, shape));
    fill(reinterpret_cast<char*>(integers.data()), integers.size() * sizeof(Integer), sizeof(Integer), big_endian);
    const auto convert = [&]<class To>(To) {
      Array array = Array::empty(dtype_of<To>(), shape);
      std::transform(integers.begin(), integers.end(), core::elements<To>(array), [this](Integer value) {
        if (static_cast<long double>(static_cast<To>(value)) != value) {
          refuse(fmt::format("the integer {} has no exact {}", +value, name(dtype_of<To>())),
                 "Convert the array to float64 yourself, if rounding is acceptable.");
        }
        return static_cast<To>(value);
      });
      return array;
    };
    return integers_ == Integers::kept
               ? convert(std::conditional_t < std::numeric_limits<Integer>::digits<32, std::int32_t, std::int64_t>{})
               : convert(double{});
  }

  Array read_data(std::string_view type, bool big_endian, const Shape& shape) {
    for (const auto& [code, dtype] : {std::pair("f4", DType::float32),
                                      {"f8", DType::float64},
                                      {"c8", DType::complex64},
                                      {"c16", DType::complex128}}) {
      if (type == code) {
        require_size(shape, item_size(dtype));
        Array array = Array::empty(dtype, shape);
        fill(static_cast<char*>(array.data()), array.bytes(), item_size(dtype) / (core::is_complex(dtype) ? 2 : 1),
             big_endian);
        return array;
      }
    }
    using Read = Array (NpyReader::*)(bool, const Shape&);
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
        return (this->*reader)(big_endian, shape);
      }
    }
    refuse(fmt::format("its dtype {} is not supported", quoted(type)),
           "Save it as integers, float32, float64, complex64 or complex128.");
  }

  const std::filesystem::path& path_;
  Integers integers_;
  platform::File file_;
  std::size_t offset_ = 0;
  std::string header_;
};

}  // namespace

Array read_npy(const std::filesystem::path& path, Integers integers) { return NpyReader(path, integers).read(); }

void write_npy(AtomicFile& file, const Array& array) {
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': {}, }}",
                                   core::is_complex(array.dtype())   ? 'c'
                                   : core::is_integer(array.dtype()) ? 'i'
                                                                     : 'f',
                                   item_size(array.dtype()), to_string(array.shape()));
  header += std::string(63 - (header.size() + 10) % 64, ' ') + '\n';
  file.write(std::string(magic) + '\1' + '\0' + static_cast<char>(header.size() % 256) +
             static_cast<char>(header.size() / 256) + header);
  file.write({static_cast<const char*>(array.data()), static_cast<std::size_t>(array.bytes())});
}

}  // namespace certa::io
