// The text that Octave's `save` writes by default: comments that give a variable's name, type and size, and then its
// elements. With `# rows:` they go row by row. With `# ndims:` the lengths come first, and the first index runs
// fastest.
#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "io/array_files/array_formats.hpp"
#include "io/delimited/array_cells.hpp"
#include "io/text/text.hpp"
#include "runtime/arrays.hpp"

namespace certa::io {
namespace {

/// A range or a diagonal matrix is far larger in memory than in its file.
constexpr std::int64_t max_implied_elements = 1 << 25;

class OctaveReader {
 public:
  OctaveReader(InputStream& input, Integers integers)
      : records_(input), builder_(records_, integers, {.stated = '.'}) {}

  ArrayFile read() {
    while (const std::optional<Record> record = records_.next()) {
      line_ = record->line;
      const std::string_view text = trimmed(record->text);
      if (text.starts_with('#')) {
        read_keyword(text.substr(1));
      } else {
        read_elements(*record);
      }
    }
    const std::string layout = fmt::format("Octave {} {}", type_, io::quoted(name_));
    if (kind() == Kind::range) {
      // A range is stored as its base, its limit and its increment.
      ArrayFile file = finish({3}, layout);
      file.array = expand_range(file.array);
      return file;
    }
    if (kind() == Kind::scalar) {
      return finish({1, 1}, layout);
    }
    if (dimensions_ > 0) {
      ArrayFile file = finish({lengths_.rbegin(), lengths_.rend()}, layout);
      file.array = runtime::view_of(file.array, lengths_, {file.array.strides().rbegin(), file.array.strides().rend()});
      return file;
    }
    if (lengths_.size() != 2) {
      refuse("the variable's rows and columns are not stated");
    }
    if (kind() == Kind::diagonal) {
      ArrayFile file = finish({std::min(lengths_[0], lengths_[1])}, layout);
      file.array = expand_diagonal(file.array);
      return file;
    }
    return finish(lengths_, layout);
  }

 private:
  enum class Kind { scalar, matrix, diagonal, range };

  [[noreturn]] void refuse(std::string_view problem,
                           const std::string& remedy = "Save the variable again in Octave.") const {
    records_.refuse(line_, problem, remedy);
  }

  /// Throws for a type that is not a dense array of numbers.
  Kind kind() const {
    if (type_.find("sparse") == std::string::npos && type_.find("permutation") == std::string::npos) {
      if (type_.ends_with("range")) {
        return Kind::range;
      }
      if (type_.ends_with("matrix")) {
        return type_.ends_with("diagonal matrix") ? Kind::diagonal : Kind::matrix;
      }
      if (type_.ends_with("scalar") || type_.ends_with("bool")) {
        return Kind::scalar;
      }
    }
    refuse(fmt::format("the variable {} has the type {}, which is not a dense array of numbers", io::quoted(name_),
                       io::quoted(type_)),
           "Save a numeric array, such as full(A). For `certa spmv`, save [i, j, v] from find(A), and pass --shape "
           "and --base 1.");
  }

  std::int64_t read_length(std::string_view text) const {
    std::int32_t length = -1;
    if (std::from_chars(text.begin(), text.end(), length).ptr != text.end() || length < 0) {
      refuse(fmt::format("{} is not a size from 0 to 2^31 - 1", io::quoted(text)));
    }
    return length;
  }

  void read_keyword(std::string_view text) {
    const std::size_t colon = text.find(':');
    const std::string_view key = trimmed(text.substr(0, colon));
    const std::string_view value = colon == std::string_view::npos ? "" : trimmed(text.substr(colon + 1));
    if (key == "name") {
      if (!type_.empty()) {
        refuse(fmt::format("the file holds several variables, starting with {} and {}", io::quoted(name_),
                           io::quoted(value)),
               "Save one by itself, as by save('a.txt', 'A').");
      }
      name_ = value;
    } else if (key == "type") {
      type_ = value;
      kind();  // This refuses an unsupported type at its own line.
    } else if (key == "rows" || key == "columns") {
      if (lengths_.size() != (key == "rows" ? 0 : 1)) {
        refuse("the rows and then the columns must each be stated once");
      }
      lengths_.push_back(read_length(value));
    } else if (key == "ndims") {
      dimensions_ = read_length(value);
      if (dimensions_ > 32) {
        refuse("the array is past the limit of 32 dimensions");
      }
    } else if (key == "base, length, increment") {
      refuse("the variable is a range with no increment", "Save full(A) + 0, which is a matrix.");
    }
  }

  void read_elements(const Record& record) {
    records_.split(record, blank_delimiter, cells_);
    for (std::size_t column = 0; column < cells_.size(); ++column) {
      const std::string_view text = cells_[column].text;
      if (std::ssize(lengths_) < dimensions_) {
        lengths_.push_back(read_length(text));
      } else if (const std::size_t comma = text.find(','); comma != std::string_view::npos) {
        if (!text.starts_with('(') || !text.ends_with(')')) {
          refuse(fmt::format("{} is not a number", io::quoted(text)));
        }
        builder_.append_complex(
            {read_part(text.substr(1, comma - 1)), read_part(text.substr(comma + 1, text.size() - comma - 2))});
      } else if (!builder_.append(text, line_, column)) {
        refuse(fmt::format("{} is not a number", io::quoted(text)));
      }
    }
  }

  double read_part(std::string_view text) const {
    double value = NAN;
    if (const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
        text != "NA" && (failure != std::errc{} || end != text.end())) {
      refuse(fmt::format("{} is not a number", io::quoted(text)));
    }
    return value;
  }

  ArrayFile finish(const Shape& shape, const std::string& layout) {
    if (std::ssize(lengths_) < dimensions_) {
      refuse("the file ends before the variable's size");
    }
    // The bytes of a uint8 array are its number of elements, and bytes_of refuses a product that overflows.
    if (const std::int64_t promised = runtime::bytes_of(DType::uint8, shape); promised != builder_.size()) {
      refuse(fmt::format("the header promises {} numbers, and the file has {}", promised, builder_.size()));
    }
    return builder_.finish(shape, layout);
  }

  void require_implied_size(double elements) const {
    if (!(elements <= max_implied_elements)) {
      refuse(fmt::format("the {} is past the limit of {} elements", type_, max_implied_elements),
             "Save it as an ordinary matrix, as by A = full(A)(:, :).");
    }
  }

  Array expand_diagonal(const Array& diagonal) const {
    require_implied_size(static_cast<double>(lengths_[0]) * static_cast<double>(lengths_[1]));
    Array matrix = Array::empty(diagonal.dtype(), lengths_);
    const std::int64_t item = item_size(diagonal.dtype());
    std::fill_n(runtime::elements<char>(matrix), matrix.bytes(), 0);
    for (std::int64_t i = 0; i < diagonal.size(); ++i) {
      std::copy_n(runtime::elements<char>(diagonal) + i * item, item,
                  runtime::elements<char>(matrix) + i * (lengths_[1] + 1) * item);
    }
    return matrix;
  }

  /// The row base:increment:limit. As in Octave, a last element that misses the limit only by rounding is kept, and
  /// does not pass the limit.
  Array expand_range(const Array& stored) const {
    if (runtime::is_complex(stored.dtype())) {
      refuse("the range is complex");
    }
    const auto at = [&](int i) {
      return stored.dtype() == DType::int64 ? static_cast<double>(runtime::elements<std::int64_t>(stored)[i])
                                            : runtime::elements<double>(stored)[i];
    };
    const double base = at(0);
    const double limit = at(1);
    const double increment = at(2);
    const double steps = std::round((limit - base) / increment);
    const double last = base + steps * increment;
    const double rounding = 3 * std::numeric_limits<double>::epsilon() * std::max(std::abs(last), std::abs(limit));
    const bool overshoots = (increment > 0 ? last - limit : limit - last) > rounding;
    const double count = overshoots ? steps : steps + 1;
    require_implied_size(count);
    Array row = Array::empty(DType::float64, {1, static_cast<std::int64_t>(std::max(count, 0.0))});
    for (std::int64_t i = 0, size = row.size(); i < size; ++i) {
      const double value = base + static_cast<double>(i) * increment;
      runtime::elements<double>(row)[i] = increment > 0 ? std::min(value, limit) : std::max(value, limit);
    }
    return row;
  }

  RecordReader records_;
  ArrayBuilder builder_;
  std::vector<Cell> cells_;
  std::int64_t line_ = 1;
  std::string name_;
  std::string type_;
  std::int64_t dimensions_ = 0;
  Shape lengths_;
};

}  // namespace

ArrayFile read_octave_text(InputStream& input, Integers integers) { return OctaveReader(input, integers).read(); }

}  // namespace certa::io
