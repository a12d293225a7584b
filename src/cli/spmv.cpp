#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "certa/sparse.hpp"
#include "cli/array_files.hpp"
#include "core/arrays.hpp"
#include "io/array_file.hpp"
#include "io/csv_reader.hpp"
#include "io/text.hpp"
#include "sparse/file.hpp"

namespace certa::cli {
namespace {

std::optional<Shape> shape_for(const Arguments& arguments) {
  const std::string name = "--shape";
  if (!arguments.has(name)) {
    return std::nullopt;
  }
  const std::vector<Arguments> items = items_of(arguments, name);
  if (items.size() != 2) {
    throw Error(ErrorCode::invalid_argument, "--shape takes two numbers",
                "Give the rows and the columns with no separators of thousands, such as --shape 10000,300000.");
  }
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  return Shape{items[0].count(name, 0, 0, most), items[1].count(name, 0, 0, most)};
}

/// Triplets are read by position, so a header in another order would transpose the matrix unseen.
void require_triplet_order(const std::string& path) {
  io::CsvRows rows;
  io::CsvReader(path, {}).read(rows);
  for (std::int64_t row = 0; row < rows.size() && rows.line(row) <= io::CsvReader::most_title_lines; ++row) {
    for (std::size_t place = 0; place < 3 && rows.width(row) >= 3; ++place) {
      const std::string word = io::keyword(rows.cell(row, place));
      if (place > 0 && (word == "i" || word.starts_with("row"))) {
        throw Error(ErrorCode::invalid_input,
                    fmt::format("{}, line {}: {} is column {} of the header", path, rows.line(row),
                                io::quoted(rows.cell(row, place)), place + 1),
                    "Put the columns in the order row, column, value.");
      }
    }
  }
}

/// In a type that holds both its own values and those of `other`.
SparseMatrix read_matrix(Context& context, const Arguments& arguments, DType other, std::vector<std::string>& notes) {
  const std::string path = arguments.text("A");
  const std::optional<Shape> shape = shape_for(arguments);
  io::require_array_extension(path);
  const bool is_market = io::extension_of(path) == ".mtx";
  if (arguments.has("--base") && (is_market || !shape)) {
    throw Error(ErrorCode::invalid_argument, "--base applies only to a table of triplets",
                "Pass a .csv or .npy file with --shape, or leave it out.");
  }
  if (is_market) {
    return sparse::read_market(context, path, shape, [&](DType own) { return core::common_floating(own, other); });
  }
  if (shape && io::extension_of(path) == ".csv" && std::filesystem::is_regular_file(path)) {
    require_triplet_order(path);
  }
  const Array table = io::read_array(path, arguments.decimal_mark(), io::Integers::as_float64, notes);
  const Array values = core::converted(context, table, core::common_floating(table.dtype(), other));
  return shape ? sparse::from_table(context, path, *shape, values, static_cast<int>(arguments.count("--base", 0, 0, 1)))
               : SparseMatrix::from_dense(context, values);
}

void run_spmv(const Arguments& arguments, Json& json) {
  const Op op = arguments.has("--adjoint") ? Op::adjoint : arguments.has("--transpose") ? Op::transpose : Op::none;
  run_on_files(arguments, json, {"X"}, io::Integers::as_float64, [&](Context& context, const std::vector<Array>& in) {
    std::vector<std::string> notes;
    const SparseMatrix a = read_matrix(context, arguments, in[0].dtype(), notes);
    Result result = matmul(context, a, core::converted(context, in[0], a.dtype()), op);
    result.report.warnings.insert(result.report.warnings.begin(), notes.begin(), notes.end());
    json["matrix"] = {{"shape", a.shape()}, {"entries", a.entries()}, {"bytes", a.bytes()}};
    fmt::print(stderr, "matrix: {} with {} entries, built in {:.3f} s\n", to_string(a.shape()), a.entries(),
               a.report().seconds);
    return result;
  });
}

}  // namespace

Command spmv_command() {
  return {"spmv",
          "Multiply a sparse matrix by a vector or a dense matrix, and check the product",
          "certa spmv a.mtx x.npy -o y.npy",
          {{"A", "FILE", "A Matrix Market file; or a .csv or .npy file, dense or, with --shape, of row,column,value"},
           {"X", "FILE", "A .npy, .mtx or .csv file"},
           output_parameter(),
           {"--shape", "ROWS,COLS", "The matrix's shape, in place of a .mtx file's own"},
           {"--base", "N", "The first index in a table of triplets: 0 (default) or 1"},
           {"--transpose", "", "Multiply by the transpose"},
           {"--adjoint", "", "Multiply by the conjugate transpose"},
           decimal_parameter()},
          run_spmv};
}

}  // namespace certa::cli
