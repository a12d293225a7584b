// Reads a Matrix Market file: its banner (the first line), its size line, and then its entries in three steps. The
// threads parse chunks of lines. The chunks are then validated in order, so that an error names the first bad line.
// Lastly they are gathered into arrays, with the mirror image of each entry if the file stores only one triangle.
#include "io/matrix_market/matrix_market.hpp"

#include <fmt/core.h>

#include <atomic>
#include <charconv>
#include <deque>
#include <mutex>

#include "certa/error.hpp"
#include "cpu/thread_pool.hpp"
#include "io/array_files/foreign_formats.hpp"
#include "io/matrix_market/market_lines.hpp"
#include "io/text/text.hpp"
#include "runtime/arrays.hpp"

namespace certa::io {
namespace {

using runtime::elements;
using Field = MarketHeader::Field;
using Symmetry = MarketHeader::Symmetry;

/// A chunk of this size is parsed while it is still in the core's cache. No line may be longer.
constexpr std::size_t chunk_bytes = 256 << 10;

/// The value that a word of the banner names, in any letter case.
template <class Enum>
std::optional<Enum> value_of_banner_word(std::string_view word) {
  for (const base::Named<Enum>& entry : base::name_table<Enum>) {
    if (keyword(entry.name) == keyword(word)) {
      return entry.value;
    }
  }
  return std::nullopt;
}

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
    parse_chunks();
    MarketMatrix matrix;
    matrix.is_coordinate = header_.is_coordinate;
    matrix.is_integer = header_.field == Field::integer;
    matrix.shape = {header_.rows, header_.columns};
    const std::vector<EntryOffsets> offsets = validate_chunks(matrix.first_stray_line);
    if (header_.is_coordinate) {
      gather_entries(offsets, matrix);
    } else {
      gather_array(matrix);
    }
    return matrix;
  }

 private:
  /// How many stored entries, and how many mirror images, the chunks before a given one have.
  struct EntryOffsets {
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
    // One extra byte is read to look past the chunk, and there is room to add a final line feed.
    buffer.resize(chunk_bytes + 2);
    std::size_t size = unfinished_line_.copy(buffer.data(), unfinished_line_.size());
    size += input_.read({buffer.data() + size, chunk_bytes + 1 - size});
    if (size <= chunk_bytes) {
      // The file has ended, and its last line may lack an ending.
      unfinished_line_.clear();
      if (size > 0 && !is_line_end(buffer[size - 1])) {
        buffer[size++] = '\n';
      }
      return {buffer.data(), size};
    }
    // The chunk ends after its last line ending. The byte past it shows whether that would split a CR LF.
    std::size_t cut = chunk_bytes;
    while (cut > 0 && (!is_line_end(buffer[cut - 1]) || (buffer[cut - 1] == '\r' && buffer[cut] == '\n'))) {
      --cut;
    }
    unfinished_line_.assign(buffer, cut, size - cut);
    return {buffer.data(), cut};
  }

  void refuse_if_line_is_too_long() {
    if (unfinished_line_.size() > chunk_bytes) {
      ++line_;
      refuse(fmt::format("the line is past the limit of {} bytes", chunk_bytes));
    }
  }

  /// The words of the header's next line that has any. There are none at the file's end.
  std::vector<std::string_view> next_words() {
    std::vector<std::string_view> words;
    while (words.empty()) {
      if (header_text_.empty()) {
        header_text_ = next_lines(header_buffer_);
      }
      if (header_text_.empty()) {
        refuse_if_line_is_too_long();
        break;
      }
      ++line_;
      words = take_words(header_text_);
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

  void read_field_and_symmetry(std::string_view field_word, std::string_view symmetry_word) {
    const std::optional<Field> field = value_of_banner_word<Field>(field_word);
    const std::optional<Symmetry> symmetry = value_of_banner_word<Symmetry>(symmetry_word);
    const bool is_pattern = field == Field::pattern;
    const bool has_no_negatives = is_pattern || keyword(field_word) == "unsigned_integer";
    if (!field || !symmetry || (is_pattern && !header_.is_coordinate) ||
        (has_no_negatives && symmetry == Symmetry::skew)) {
      refuse(fmt::format("{} cannot be {} and {}", header_.is_coordinate ? "a matrix" : "an array", quoted(field_word),
                         quoted(symmetry_word)),
             "Give real, integer, complex or pattern, and then general, symmetric, skew-symmetric or hermitian.");
    }
    header_.field = *field;
    header_.symmetry = *symmetry;
    // SciPy writes real Hermitian matrices, which are symmetric.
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
    constexpr int index_bits = 31;
    constexpr int entry_count_bits = 36;
    const Shape stated{read_size(words[0], index_bits), read_size(words[1], index_bits)};
    const Shape shape = options_.shape.value_or(stated);
    if (shape.size() != 2 || (shape != stated && !header_.is_coordinate)) {
      refuse(fmt::format("a matrix of shape {} cannot take the shape {}", to_string(stated), to_string(shape)),
             "Leave the shape out.");
    }
    const std::int64_t rows = shape[0];
    const std::int64_t columns = shape[1];
    if (header_.symmetry != Symmetry::general && rows != columns) {
      refuse(fmt::format("a {} matrix must be square, not {} by {}", symmetry_name(), rows, columns));
    }
    header_.rows = rows;
    header_.columns = columns;
    if (header_.is_coordinate) {
      header_.promised_entries = read_size(words[2], entry_count_bits);
    } else if (header_.symmetry == Symmetry::general) {
      header_.promised_entries = rows * columns;
    } else if (header_.symmetry == Symmetry::skew) {
      header_.promised_entries = rows * (rows - 1) / 2;  // The diagonal is zero, and is not stored.
    } else {
      header_.promised_entries = rows * (rows + 1) / 2;
    }
  }

  std::string_view symmetry_name() const { return base::name_of(header_.symmetry); }
  std::int64_t entries_in(const MarketChunk& chunk) const {
    return std::ssize(chunk.values) / header_.doubles_per_value();
  }
  DType dtype() const { return header_.field == Field::complex ? DType::complex128 : DType::float64; }

  /// The threads take turns to read a chunk, and parse them side by side. The memory taken follows from what the file
  /// holds, and never from what its header promises.
  void parse_chunks() {
    chunks_.push_back(parse_entries(header_, header_text_));
    std::mutex mutex;
    std::int64_t entries_seen = entries_in(chunks_[0]);
    std::atomic<bool> is_over = !chunks_[0].problem.empty();
    const auto parse_until_over = [&] {
      std::string buffer;
      std::unique_lock lock(mutex);
      while (!is_over && entries_seen <= header_.promised_entries) {
        const std::string_view lines = next_lines(buffer);
        MarketChunk& chunk = chunks_.emplace_back();
        lock.unlock();
        options_.throw_if_cancelled();
        chunk = parse_entries(header_, lines);
        lock.lock();
        entries_seen += entries_in(chunk);
        if (lines.empty() || !chunk.problem.empty()) {
          is_over = true;
        }
      }
    };
    // No unfinished line means that the file ended within its first chunk, which leaves nothing to share out.
    const int threads = unfinished_line_.empty() ? 1 : options_.threads;
    cpu::parallel_for(threads, threads, [&](std::int64_t) {
      try {
        parse_until_over();
      } catch (...) {
        is_over = true;  // The other threads would read the rest of the file.
        throw;
      }
    });
  }

  /// Throws for the file's first problem. Returns each chunk's offsets, and then the totals.
  std::vector<EntryOffsets> validate_chunks(std::int64_t& first_line_out_of_bounds) {
    std::vector<EntryOffsets> offsets{{.stored = 0, .mirrored = 0}};
    std::int64_t first_line_above_diagonal = 0;
    std::int64_t first_line_below_diagonal = 0;
    for (const MarketChunk& chunk : chunks_) {
      const auto keep_first = [&](std::int64_t& line_in_file, std::int64_t line_in_chunk) {
        if (line_in_file == 0 && line_in_chunk > 0) {
          line_in_file = line_ + line_in_chunk;
        }
      };
      keep_first(first_line_above_diagonal, chunk.first_line_above_diagonal);
      keep_first(first_line_below_diagonal, chunk.first_line_below_diagonal);
      keep_first(first_line_out_of_bounds, chunk.first_line_out_of_bounds);
      if (first_line_above_diagonal > 0 && first_line_below_diagonal > 0) {
        line_ = std::max(first_line_above_diagonal, first_line_below_diagonal);
        refuse(fmt::format(
                   "a {} file holds one triangle, but this entry and that of line {} lie on both sides of the diagonal",
                   symmetry_name(), std::min(first_line_above_diagonal, first_line_below_diagonal)),
               "If the file holds the whole matrix, call it general in the banner.");
      }
      line_ += chunk.lines;
      if (!chunk.problem.empty()) {
        refuse(chunk.problem, chunk.remedy);
      }
      offsets.push_back(
          {.stored = offsets.back().stored + entries_in(chunk),
           .mirrored = offsets.back().mirrored + chunk.entries_above_diagonal + chunk.entries_below_diagonal});
      if (offsets.back().stored > header_.promised_entries) {
        break;
      }
    }
    const std::int64_t found = offsets.back().stored;
    if (found <= header_.promised_entries) {
      refuse_if_line_is_too_long();
    }
    if (found != header_.promised_entries) {
      refuse(fmt::format("the size line promises {} entries, and the file has {}{}", header_.promised_entries,
                         found > header_.promised_entries ? "at least " : "", found),
             "Correct the size line, or fetch or export the whole file again.");
    }
    return offsets;
  }

  /// Writes the value across the diagonal from `from`: the same, its negative, or its complex conjugate.
  void mirror(const double* from, double* to) const {
    for (int part = 0; part < header_.doubles_per_value(); ++part) {
      const bool negates = header_.symmetry == Symmetry::skew || (header_.symmetry == Symmetry::hermitian && part == 1);
      to[part] = negates ? -from[part] : from[part];
    }
  }

  void gather_entries(const std::vector<EntryOffsets>& offsets, MarketMatrix& matrix) {
    const Shape length{offsets.back().stored + offsets.back().mirrored};
    matrix.rows = Array::empty(DType::int32, length);
    matrix.columns = Array::empty(DType::int32, length);
    matrix.values = Array::empty(dtype(), length);
    auto* const rows = elements<std::int32_t>(matrix.rows);
    auto* const columns = elements<std::int32_t>(matrix.columns);
    auto* const values = elements<double>(matrix.values);
    cpu::parallel_for(options_.threads, std::ssize(chunks_), [&](std::int64_t index) {
      options_.throw_if_cancelled();
      // The chunk is moved out, so that its memory is freed as soon as it has been copied.
      const MarketChunk chunk = std::move(chunks_[index]);
      std::copy(chunk.rows.begin(), chunk.rows.end(), rows + offsets[index].stored);
      std::copy(chunk.columns.begin(), chunk.columns.end(), columns + offsets[index].stored);
      std::copy(chunk.values.begin(), chunk.values.end(), values + offsets[index].stored * header_.doubles_per_value());
      std::int64_t to = offsets.back().stored + offsets[index].mirrored;
      const std::int64_t end = offsets.back().stored + offsets[index + 1].mirrored;
      for (std::size_t k = 0; to < end; ++k) {
        if (chunk.rows[k] != chunk.columns[k]) {
          rows[to] = chunk.columns[k];
          columns[to] = chunk.rows[k];
          mirror(&chunk.values[k * header_.doubles_per_value()], values + to * header_.doubles_per_value());
          ++to;
        }
      }
    });
  }

  /// The file goes column by column. With a symmetry each column starts at the diagonal, or below it if that is zero.
  void gather_array(MarketMatrix& matrix) const {
    matrix.values = Array::empty(dtype(), matrix.shape);
    const auto at = [&](std::int64_t i, std::int64_t j) {
      return elements<double>(matrix.values) + (i * header_.columns + j) * header_.doubles_per_value();
    };
    const bool is_general = header_.symmetry == Symmetry::general;
    const int skew = header_.symmetry == Symmetry::skew ? 1 : 0;
    for (std::int64_t i = 0; i < skew * header_.rows; ++i) {
      std::fill_n(at(i, i), header_.doubles_per_value(), 0);
    }
    std::int64_t i = skew;
    std::int64_t j = 0;
    for (const MarketChunk& chunk : chunks_) {
      options_.throw_if_cancelled();
      for (std::size_t k = 0; k < chunk.values.size(); k += header_.doubles_per_value()) {
        if (header_.symmetry == Symmetry::hermitian && i == j && chunk.values[k + 1] != 0) {
          throw Error(ErrorCode::invalid_input,
                      fmt::format("{}: diagonal entry {} of a Hermitian matrix is not real", path_.string(), i + 1),
                      "Correct that entry, or the banner.");
        }
        if (!is_general) {
          mirror(&chunk.values[k], at(j, i));
        }
        std::copy_n(&chunk.values[k], header_.doubles_per_value(), at(i, j));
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
  /// The start of a line that the last chunk left.
  std::string unfinished_line_;
  std::string header_buffer_;
  /// What is left of the chunk from which the header is read.
  std::string_view header_text_;
  /// The last line that has been accounted for, which errors name.
  std::int64_t line_ = 0;
  MarketHeader header_;
  std::deque<MarketChunk> chunks_;
};

}  // namespace

MarketMatrix read_matrix_market(InputStream& input, const MarketOptions& options) {
  return MarketReader(input, options).read();
}

}  // namespace certa::io
