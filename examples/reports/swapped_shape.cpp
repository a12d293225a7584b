// A 10,000 x 300,000 sparse matrix, first with its rows and columns swapped.
// A second argument gives the entries in each row. 30000 fills a tenth of it, as in the report.
#include <certa/error.hpp>
#include <certa/sparse.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  constexpr int rows = 10'000;
  constexpr int columns = 300'000;
  certa::Context context(certa::Device::parse(argc > 1 ? argv[1] : "auto"));
  const int per_row = std::clamp(argc > 2 ? std::stoi(argv[2]) : 30, 1, columns);
  std::vector<std::int32_t> i;
  std::vector<std::int32_t> j;
  for (int row = 0; row < rows; ++row) {
    for (int k = 0; k < per_row; ++k) {
      i.push_back(row);
      j.push_back((row + k * (columns / per_row)) % columns);
    }
  }
  const std::vector<double> values(i.size(), 1);
  const certa::Triplets entries{certa::Array::view(i), certa::Array::view(j), certa::Array::view(values)};

  try {
    certa::SparseMatrix::from_triplets(context, {columns, rows}, entries);
  } catch (const certa::Error& error) {
    std::cout << "refused: " << error.what() << '\n';
  }

  const auto a = certa::SparseMatrix::from_triplets(context, {rows, columns}, entries);
  const auto [sums, report] = certa::matmul(context, a, certa::Array::from(std::vector<double>(columns, 1)));
  std::cout << std::ranges::count(sums.values<double>(), per_row) << " rows sum to " << per_row << ", check "
            << name(report.outcome) << '\n'
            << a.entries() << " entries take " << a.bytes() << " bytes\n";
} catch (const certa::Error& error) {
  std::cerr << error.what() << '\n';
  return certa::exit_status(error.code());
}
