// The command `certa spmv`, a sparse matrix times a vector or a dense matrix. The sparse one comes from a Matrix Market
// file, a dense array, or a table of triplets (row, column, value).
#include "arrays/sparse/spmv.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "arrays/integers/integer_product.hpp"
#include "arrays/sparse/file.hpp"
#include "cli/commands/array_files.hpp"
#include "io/array_files/array_file.hpp"
#include "io/text/text.hpp"
#include "runtime/arrays.hpp"

namespace certa::cli {
namespace {

constexpr const char* spmv_name = "spmv";

Op op_option(const Arguments& arguments) {
  if (arguments.has("--adjoint")) {
    return Op::adjoint;
  }
  return arguments.has("--transpose") ? Op::transpose : Op::none;
}

std::optional<Shape> matrix_shape_option(const Arguments& arguments) {
  const std::string name = "--shape";
  if (!arguments.has(name)) {
    return std::nullopt;
  }
  const std::vector<Arguments> items = items_of(arguments, name);
  if (items.size() != 2) {
    throw Error(ErrorCode::invalid_argument, "--shape takes two numbers",
                "Give the rows and the columns with no separators of thousands, such as --shape 10000,300000.");
  }
  constexpr std::int64_t max_length = std::numeric_limits<std::int32_t>::max();
  return Shape{items[0].count(name, 0, 0, max_length), items[1].count(name, 0, 0, max_length)};
}

/// Triplets are read by position, so a header in another order would transpose the matrix unseen.
void require_triplet_order(const std::string& path, const std::vector<std::string>& names) {
  if (names.size() != 3) {
    return;
  }
  for (std::size_t place = 0; place < names.size(); ++place) {
    const std::string word = io::keyword(names[place]);
    const bool names_rows = word == "i" || word.starts_with("row");
    const bool names_columns = word == "j" || word == "col" || word == "cols" || word == "column" || word == "columns";
    if ((names_rows && place != 0) || (names_columns && place != 1)) {
      throw Error(ErrorCode::invalid_input,
                  fmt::format("{}: {} is column {} of the header, but triplets are read by position", path,
                              io::quoted(names[place]), place + 1),
                  "Put the columns in the order row, column, value.");
    }
  }
}

struct MatrixFromFile {
  SparseMatrix matrix;
  /// What the file's reader had to assume.
  std::vector<std::string> warnings;
};

/// Reads the matrix in a type that holds both its own values and those of `x`. A matrix takes memory for every row,
/// however few its entries, so a shape that does not suit `x` is refused first.
MatrixFromFile read_matrix(Context& context, const Arguments& arguments, Json& json, Op op, const Array& x) {
  const std::string path = arguments.text("A");
  const std::optional<Shape> shape = matrix_shape_option(arguments);
  const auto choose_type = [&](DType in_file) { return arrays::integers::product_type(in_file, x.dtype()); };
  const auto inspect_shape = [&](const Shape& matrix) {
    arrays::sparse::require_operand_shape(spmv_name, matrix, op, arrays::sparse::Operand::x, x.shape());
  };
  io::InputStream input(path);
  const bool is_market = io::format_of(input) == io::ArrayFormat::matrix_market;
  if (arguments.has("--base") && (is_market || !shape)) {
    throw Error(ErrorCode::invalid_argument, "--base applies only to a table of triplets",
                "Pass a .csv or .npy file with --shape, or leave it out.");
  }
  if (is_market) {
    return {.matrix = arrays::sparse::from_matrix_market(
                context, input, {.shape = shape, .choose_type = choose_type, .inspect_shape = inspect_shape}),
            .warnings = {}};
  }
  if (shape) {
    inspect_shape(*shape);
  }
  const io::ArrayFile file = read_input(arguments, json, "A", input, io::Integers::kept);
  const Array table = runtime::converted(context, file.array, choose_type(file.array.dtype()));
  if (!shape) {
    return {.matrix = SparseMatrix::from_dense(context, table), .warnings = file.warnings};
  }
  require_triplet_order(path, file.column_names);
  const auto base = static_cast<int>(arguments.count("--base", 0, 0, 1));
  return {.matrix = arrays::sparse::from_table(context, path, *shape, table, base), .warnings = file.warnings};
}

void run_spmv(const Arguments& arguments, Json& json) {
  const Op op = op_option(arguments);
  run_on_files(arguments, json, {"X"}, io::Integers::kept, [&](Context& context, const std::vector<io::ArrayFile>& in) {
    const Array& x = in[0].array;
    const auto [a, warnings] = read_matrix(context, arguments, json, op, x);
    Result result = arrays::sparse::named_matmul(context, spmv_name, a, x, op);
    result.report.warnings.insert(result.report.warnings.begin(), warnings.begin(), warnings.end());
    json["matrix"] = {{"shape", a.shape()}, {"entries", a.entries()}, {"bytes", a.bytes()}};
    print_message("matrix: {} with {} entries, built in {:.3f} s\n", to_string(a.shape()), a.entries(),
                  a.report().seconds);
    return result;
  });
}

}  // namespace

Command spmv_command() {
  return {"spmv", "Multiply a sparse matrix by a vector or a dense matrix, and check the product",
          "certa spmv a.mtx x.npy -o y.npy",
          with_text_options(
              {{"A", "FILE", "A Matrix Market file; or an array file, dense or, with --shape, of row,column,value"},
               input_parameter("X"),
               output_parameter(),
               {"--shape", "ROWS,COLS", "The matrix's shape, in place of a .mtx file's own"},
               {"--base", "N", "The first index in a table of triplets: 0 (default) or 1"},
               {"--transpose", "", "Multiply by the transpose"},
               {"--adjoint", "", "Multiply by the conjugate transpose"}}),
          run_spmv};
}

}  // namespace certa::cli
