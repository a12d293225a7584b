// Matrix Market's array format (Boisvert, Pozo and Remington, NISTIR 5935), read strictly.
#include <fmt/core.h>

#include <charconv>
#include <fstream>

#include "io/array_file.hpp"
#include "io/text.hpp"

namespace certa::io {
namespace {

constexpr std::size_t longest_line = 1 << 16;

class MtxReader {
 public:
  explicit MtxReader(const std::filesystem::path& path) : path_(path), file_(path, std::ios::binary) {
    platform::File::open(path);  // For its message, if the file cannot be read.
  }

  Array read() {
    read_banner();
    if (!next_data_line() || words_.size() != 2) {
      refuse("the size line must hold the rows and the columns");
    }
    const std::int64_t rows = read_size(words_[0]);
    const std::int64_t columns = read_size(words_[1]);
    const bool is_general = symmetry_ == "general";
    const int skew = symmetry_ == "skew_symmetric" ? 1 : 0;
    if (!is_general && rows != columns) {
      refuse(fmt::format("a {} matrix must be square, not {} by {}", symmetry_, rows, columns));
    }
    const std::int64_t promised = is_general ? rows * columns : rows * (rows + 1) / 2 - skew * rows;
    std::vector<std::complex<double>> stored;
    while (std::ssize(stored) <= promised && next_data_line()) {
      stored.push_back(read_entry());
    }
    if (std::ssize(stored) != promised) {
      refuse(fmt::format("the size line promises {} entries, and the file has {}{}", promised,
                         std::ssize(stored) > promised ? "at least " : "", stored.size()));
    }

    std::vector<std::complex<double>> values(rows * columns);
    auto next = stored.begin();
    for (std::int64_t j = 0; j < columns && rows > 0; ++j) {
      for (std::int64_t i = is_general ? 0 : j + skew; i < rows; ++i, ++next) {
        if (symmetry_ == "hermitian" && i == j && next->imag() != 0) {
          refuse(fmt::format("diagonal entry {} of a Hermitian matrix is not real", i + 1));
        }
        if (!is_general) {
          values[j * columns + i] = symmetry_ == "hermitian" ? std::conj(*next) : *next * (1.0 - 2 * skew);
        }
        values[i * columns + j] = *next;
      }
    }
    return matrix_from(values, {rows, columns}, field_ == "complex");
  }

 private:
  [[noreturn]] void refuse(const std::string& problem,
                           const std::string& remedy = "Correct that line, or export the matrix again.") const {
    throw Error(ErrorCode::invalid_input, fmt::format("{}, line {}: {}", path_.string(), line_number_, problem),
                remedy);
  }

  bool next_line() {
    if (!file_.getline(line_.data(), longest_line) && file_.gcount() == 0) {
      return false;
    }
    ++line_number_;
    if (file_.fail()) {
      refuse(fmt::format("the line is past the limit of {} bytes", longest_line));
    }
    words_.clear();
    for (std::string_view rest =
             trimmed({line_.data(), static_cast<std::size_t>(file_.gcount() - (file_.eof() ? 0 : 1))});
         !rest.empty();) {
      words_.push_back(rest.substr(0, rest.find_first_of(" \t")));
      rest = trimmed(rest.substr(words_.back().size()));
    }
    return true;
  }

  bool next_data_line() {
    while (next_line()) {
      if (!words_.empty() && !words_[0].starts_with('%')) {
        return true;
      }
    }
    return false;
  }

  void read_banner() {
    while (next_line() && words_.empty()) {
    }
    if (words_.size() != 5 || keyword(words_[0]) != "%%matrixmarket" || keyword(words_[1]) != "matrix") {
      refuse(fmt::format("{} is not a Matrix Market banner", quoted(line_.c_str())),
             "Start the file, as UTF-8 text, with: %%MatrixMarket matrix array real general");
    }
    if (keyword(words_[2]) != "array") {
      refuse(fmt::format("the format is {}, and a dense one is needed", quoted(words_[2])),
             "Save it as a dense array.");
    }
    field_ = keyword(words_[3]);
    symmetry_ = keyword(words_[4]);
    const bool known_field = field_ == "real" || field_ == "integer" || field_ == "complex";
    if (!known_field || !(symmetry_ == "general" || symmetry_ == "symmetric" || symmetry_ == "skew_symmetric" ||
                          (symmetry_ == "hermitian" && field_ == "complex"))) {
      refuse(fmt::format("an array cannot be {} and {}", quoted(words_[3]), quoted(words_[4])));
    }
  }

  std::int64_t read_size(std::string_view word) const {
    std::int32_t size = -1;
    if (std::from_chars(word.begin(), word.end(), size).ptr != word.end() || size < 0) {
      refuse(fmt::format("{} is not a size from 0 to 2^31 - 1", quoted(word)));
    }
    return size;
  }

  double read_number(std::string_view word) const {
    const std::string_view digits = word.substr(word.starts_with('+') && !word.starts_with("+-") ? 1 : 0);
    double value = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value);
    if (end != digits.end() || failure != std::errc{}) {
      refuse(fmt::format("{} is not a number that a double holds", quoted(word)), "Write numbers as 1.5 or 1.5e+03.");
    }
    if (field_ == "integer" && (value != std::floor(value) || std::abs(value) >= 0x1p53)) {
      refuse(fmt::format("{} is not an integer below 2^53", quoted(word)), "Call the field real in the banner.");
    }
    return value;
  }

  std::complex<double> read_entry() const {
    if (const std::size_t wanted = field_ == "complex" ? 2 : 1; words_.size() != wanted) {
      refuse(fmt::format("a {} entry has {} numbers here, not {}", field_, words_.size(), wanted));
    }
    return {read_number(words_[0]), words_.size() > 1 ? read_number(words_[1]) : 0};
  }

  const std::filesystem::path& path_;
  std::ifstream file_;
  std::string line_ = std::string(longest_line, '\0');
  std::int64_t line_number_ = 0;
  std::vector<std::string_view> words_;
  std::string field_;
  std::string symmetry_;
};

}  // namespace

Array read_dense_mtx(const std::filesystem::path& path) { return MtxReader(path).read(); }

}  // namespace certa::io
