#include "io/matrix_market.hpp"

#include <fmt/core.h>

#include <charconv>
#include <deque>
#include <mutex>

#include "certa/error.hpp"
#include "cpu/thread_pool.hpp"
#include "io/foreign_formats.hpp"
#include "io/market_lines.hpp"
#include "io/text.hpp"
#include "runtime/arrays.hpp"

namespace certa::io {
namespace {

using runtime::elements;
using Field = MarketHeader::Field;
using Symmetry = MarketHeader::Symmetry;

/// Also the longest line. A piece is parsed while it is still in the core's cache.
constexpr std::size_t piece_bytes = 256 << 10;

class MarketReader {
 public:
  MarketReader(InputStream& input, const MarketOptions& options)
      : path_(input.path()), options_(options), input_(input) {}

  MarketMatrix read() {
    read_banner();
    read_sizes();
    if (options_.inspect_shape) {
      options_.inspect_shape({header_.rows, header_.columns});
    }
    parse_pieces();
    MarketMatrix matrix{
        header_.is_coordinate, header_.field == Field::integer, {header_.rows, header_.columns}, {}, {}, {}};
    const std::vector<Place> places = survey(matrix.first_stray_line);
    header_.is_coordinate ? gather_entries(places, matrix) : gather_array(matrix);
    return matrix;
  }

 private:
  /// Where a piece's entries go, and their mirror images.
  struct Place {
    std::int64_t stored;
    std::int64_t mirrored;
  };

  [[noreturn]] void refuse(const std::string& problem,
                           const std::string& remedy = "Correct that line, or export the matrix again.") const {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{}, line {}: {}", path_.string(), std::max<std::int64_t>(line_, 1), problem), remedy);
  }

  /// The next whole lines, in `buffer`. There are none at the file's end, or at a line that is too long.
  std::string_view next_lines(std::string& buffer) {
    buffer.resize(piece_bytes + 2);
    std::size_t size = rest_.copy(buffer.data(), rest_.size());
    size += input_.read({buffer.data() + size, piece_bytes + 1 - size});
    if (size <= piece_bytes) {
      rest_.clear();
      buffer[size] = '\n';
      return {buffer.data(), size + (size > 0 && !is_line_end(buffer[size - 1]) ? 1 : 0)};
    }
    std::size_t cut = piece_bytes;
    while (cut > 0 && (!is_line_end(buffer[cut - 1]) || (buffer[cut - 1] == '\r' && buffer[cut] == '\n'))) {
      --cut;
    }
    rest_.assign(buffer, cut, size - cut);
    return {buffer.data(), cut};
  }

  void refuse_long_line() {
    if (rest_.size() > piece_bytes) {
      ++line_;
      refuse(fmt::format("the line is past the limit of {} bytes", piece_bytes));
    }
  }

  /// The words of the header's next line that has any. There are none at the file's end.
  std::vector<std::string_view> next_words() {
    std::vector<std::string_view> words;
    while (words.empty()) {
      head_ = head_.empty() ? next_lines(head_buffer_) : head_;
      if (head_.empty()) {
        refuse_long_line();
        break;
      }
      ++line_;
      words = take_words(head_);
    }
    return words;
  }

  void read_banner() {
    const std::vector<std::string_view> words = next_words();
    const std::string signature = words.empty() ? "" : keyword(words[0]);
    if (words.size() != 5 || (signature != "%%matrixmarket" && signature != "%matrixmarket") ||
        keyword(words[1]) != "matrix") {
      refuse_if_foreign(path_, input_.start());
      const std::string_view line = words.empty() ? "" : std::string_view(words.front().begin(), words.back().end());
      if (line.find('\0') != std::string_view::npos) {
        refuse("this is not text; it may be a binary file, or UTF-16 with no byte-order mark",
               "Save it as Matrix Market text in UTF-8.");
      }
      refuse(fmt::format("{} is not a Matrix Market banner", quoted(line)),
             fmt::format("Start the file with a line such as: %%MatrixMarket matrix {} real general",
                         options_.must_be_dense ? "array" : "coordinate"));
    }
    header_.is_coordinate = keyword(words[2]) == "coordinate";
    if (keyword(words[2]) != "array" && (options_.must_be_dense || !header_.is_coordinate)) {
      refuse(fmt::format("the format is {}, and {} is needed", quoted(words[2]),
                         options_.must_be_dense ? "a dense one" : "coordinate or array"),
             options_.must_be_dense ? "Save it as a dense array, or use `certa spmv`." : "Correct the banner.");
    }
    read_field_and_symmetry(words[3], words[4]);
  }

  /// Beyond the standard, SciPy writes the field unsigned-integer and real Hermitian matrices, which are symmetric.
  /// Some programs call the real field double.
  void read_field_and_symmetry(std::string_view field_word, std::string_view symmetry_word) {
    const auto position = [](std::string_view word, const std::string_view(&names)[4]) {
      return std::find_if(names, names + 4, [&](std::string_view name) { return keyword(name) == keyword(word); }) -
             names;
    };
    const bool is_unsigned = keyword(field_word) == "unsigned_integer";
    const std::string_view standard_word = is_unsigned                       ? "integer"
                                           : keyword(field_word) == "double" ? "real"
                                                                             : field_word;
    const auto field = position(standard_word, MarketHeader::field_names);
    const auto symmetry = position(symmetry_word, MarketHeader::symmetry_names);
    header_.field = static_cast<Field>(field % 4);
    header_.symmetry = static_cast<Symmetry>(symmetry % 4);
    const bool is_pattern = header_.field == Field::pattern;
    if (field == 4 || symmetry == 4 || (is_pattern && !header_.is_coordinate) ||
        ((is_pattern || is_unsigned) && header_.symmetry == Symmetry::skew)) {
      refuse(fmt::format("{} cannot be {} and {}", header_.is_coordinate ? "a matrix" : "an array", quoted(field_word),
                         quoted(symmetry_word)),
             "Give real, integer, complex or pattern, and then general, symmetric, skew-symmetric or hermitian.");
    }
    if (header_.symmetry == Symmetry::hermitian && header_.field != Field::complex) {
      header_.symmetry = Symmetry::symmetric;
    }
  }

  std::int64_t read_size(std::string_view word, int bits) const {
    std::int64_t size = -1;
    if (std::from_chars(word.begin(), word.end(), size).ptr != word.end() || size < 0 || size >> bits != 0) {
      refuse(fmt::format("{} is not a size from 0 to 2^{} - 1", quoted(word), bits));
    }
    return size;
  }

  void read_sizes() {
    std::vector<std::string_view> words = next_words();
    while (!words.empty() && words[0].starts_with('%')) {
      words = next_words();
    }
    if (words.size() != (header_.is_coordinate ? 3 : 2)) {
      refuse(header_.is_coordinate ? "the size line must hold the rows, the columns and the entries"
                                   : "the size line must hold the rows and the columns");
    }
    const Shape stated{read_size(words[0], 31), read_size(words[1], 31)};
    const Shape shape = options_.shape.value_or(stated);
    if (shape.size() != 2 || (shape != stated && !header_.is_coordinate)) {
      refuse(fmt::format("a matrix of shape {} cannot take the shape {}", to_string(stated), to_string(shape)),
             "Leave the shape out.");
    }
    const std::int64_t rows = header_.rows = shape[0];
    const std::int64_t columns = header_.columns = shape[1];
    if (header_.symmetry != Symmetry::general && rows != columns) {
      refuse(fmt::format("a {} matrix must be square, not {} by {}", symmetry_name(), rows, columns));
    }
    header_.promised = header_.is_coordinate ? read_size(words[2], 36)
                       : header_.symmetry == Symmetry::general
                           ? rows * columns
                           : rows * (rows + (header_.symmetry == Symmetry::skew ? -1 : 1)) / 2;
  }

  std::string_view symmetry_name() const { return MarketHeader::symmetry_names[static_cast<int>(header_.symmetry)]; }
  std::int64_t entries_in(const MarketPiece& piece) const { return std::ssize(piece.values) / header_.parts(); }
  DType dtype() const { return header_.field == Field::complex ? DType::complex128 : DType::float64; }

  /// Memory follows what the file holds, never what it promises.
  void parse_pieces() {
    pieces_.push_back(parse_entries(header_, head_));
    std::mutex mutex;
    std::int64_t seen = entries_in(pieces_[0]);
    bool is_over = !pieces_[0].fault.empty();
    const int threads = rest_.empty() ? 1 : options_.threads;
    cpu::parallel_for(threads, threads, [&](std::int64_t) {
      std::string buffer;
      for (std::unique_lock lock(mutex); !is_over && seen <= header_.promised;) {
        const std::string_view lines = next_lines(buffer);
        MarketPiece& piece = pieces_.emplace_back();
        lock.unlock();
        piece = parse_entries(header_, lines);
        lock.lock();
        seen += entries_in(piece);
        is_over = is_over || lines.empty() || !piece.fault.empty();
      }
    });
  }

  /// Throws for the first fault. The last place holds the totals.
  std::vector<Place> survey(std::int64_t& first_stray) {
    std::vector<Place> places{{0, 0}};
    std::int64_t first_above = 0;
    std::int64_t first_below = 0;
    for (const MarketPiece& piece : pieces_) {
      const auto note = [&](std::int64_t& first, std::int64_t in_piece) {
        first = first == 0 && in_piece > 0 ? line_ + in_piece : first;
      };
      note(first_above, piece.first_above);
      note(first_below, piece.first_below);
      note(first_stray, piece.first_stray);
      if (first_above > 0 && first_below > 0) {
        line_ = std::max(first_above, first_below);
        refuse(fmt::format(
                   "a {} file holds one triangle, but this entry and that of line {} lie on both sides of the diagonal",
                   symmetry_name(), std::min(first_above, first_below)),
               "If the file holds the whole matrix, call it general in the banner.");
      }
      line_ += piece.lines;
      if (!piece.fault.empty()) {
        refuse(piece.fault, piece.remedy);
      }
      places.push_back({places.back().stored + entries_in(piece),
                        places.back().mirrored + piece.above_diagonal + piece.below_diagonal});
      if (places.back().stored > header_.promised) {
        break;
      }
    }
    const std::int64_t found = places.back().stored;
    if (found <= header_.promised) {
      refuse_long_line();
    }
    if (found != header_.promised) {
      refuse(fmt::format("the size line promises {} entries, and the file has {}{}", header_.promised,
                         found > header_.promised ? "at least " : "", found),
             "Correct the size line, or fetch or export the whole file again.");
    }
    return places;
  }

  void mirror(const double* from, double* to) const {
    for (int part = 0; part < header_.parts(); ++part) {
      const bool negates = header_.symmetry == Symmetry::skew || (header_.symmetry == Symmetry::hermitian && part == 1);
      to[part] = negates ? -from[part] : from[part];
    }
  }

  void gather_entries(const std::vector<Place>& places, MarketMatrix& matrix) {
    const Shape length{places.back().stored + places.back().mirrored};
    matrix.rows = Array::empty(DType::int32, length);
    matrix.columns = Array::empty(DType::int32, length);
    matrix.values = Array::empty(dtype(), length);
    auto* const rows = elements<std::int32_t>(matrix.rows);
    auto* const columns = elements<std::int32_t>(matrix.columns);
    auto* const values = elements<double>(matrix.values);
    cpu::parallel_for(options_.threads, std::ssize(pieces_), [&](std::int64_t index) {
      const MarketPiece piece = std::move(pieces_[index]);
      std::copy(piece.rows.begin(), piece.rows.end(), rows + places[index].stored);
      std::copy(piece.columns.begin(), piece.columns.end(), columns + places[index].stored);
      std::copy(piece.values.begin(), piece.values.end(), values + places[index].stored * header_.parts());
      std::int64_t to = places.back().stored + places[index].mirrored;
      for (std::size_t k = 0; to < places.back().stored + places[index + 1].mirrored; ++k) {
        if (piece.rows[k] != piece.columns[k]) {
          rows[to] = piece.columns[k];
          columns[to] = piece.rows[k];
          mirror(&piece.values[k * header_.parts()], values + to++ * header_.parts());
        }
      }
    });
  }

  /// The file goes column by column.
  void gather_array(MarketMatrix& matrix) const {
    matrix.values = Array::empty(dtype(), matrix.shape);
    const auto at = [&](std::int64_t i, std::int64_t j) {
      return elements<double>(matrix.values) + (i * header_.columns + j) * header_.parts();
    };
    const bool is_general = header_.symmetry == Symmetry::general;
    const int skew = header_.symmetry == Symmetry::skew ? 1 : 0;
    for (std::int64_t i = 0; i < skew * header_.rows; ++i) {
      std::fill_n(at(i, i), header_.parts(), 0);
    }
    std::int64_t i = skew;
    std::int64_t j = 0;
    for (const MarketPiece& piece : pieces_) {
      for (std::size_t k = 0; k < piece.values.size(); k += header_.parts()) {
        if (header_.symmetry == Symmetry::hermitian && i == j && piece.values[k + 1] != 0) {
          throw Error(ErrorCode::invalid_input,
                      fmt::format("{}: diagonal entry {} of a Hermitian matrix is not real", path_.string(), i + 1),
                      "Correct that entry, or the banner.");
        }
        if (!is_general) {
          mirror(&piece.values[k], at(j, i));
        }
        std::copy_n(&piece.values[k], header_.parts(), at(i, j));
        if (++i == header_.rows) {
          ++j;
          i = is_general ? 0 : j + skew;
        }
      }
    }
  }

  const std::filesystem::path& path_;
  const MarketOptions& options_;
  InputStream& input_;
  /// The start of a line that the last piece left.
  std::string rest_;
  std::string head_buffer_;
  std::string_view head_;
  std::int64_t line_ = 0;
  MarketHeader header_;
  std::deque<MarketPiece> pieces_;
};

}  // namespace

MarketMatrix read_matrix_market(InputStream& input, const MarketOptions& options) {
  return MarketReader(input, options).read();
}

}  // namespace certa::io
