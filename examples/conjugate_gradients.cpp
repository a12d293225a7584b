// Solves A x = b by conjugate gradients. The vectors stay on the device, and every product is checked.
//
// usage: conjugate_gradients [MATRIX.mtx]
// The matrix is real, symmetric and positive definite. Without one, it is the heat equation's on a square plate.
#include <certa/certa.hpp>
#include <cmath>
#include <iostream>

namespace {

using certa::Array;
using certa::Op;

certa::SparseMatrix plate(certa::Context& context, int side) {
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  std::vector<double> values;
  for (int i = 0; i < side * side; ++i) {
    for (const int j : {i, i - side, i + side, i % side > 0 ? i - 1 : -1, (i + 1) % side > 0 ? i + 1 : -1}) {
      if (j >= 0 && j < side * side) {
        rows.push_back(i);
        columns.push_back(j);
        values.push_back(i == j ? 4 : -1);
      }
    }
  }
  const std::int64_t order = std::int64_t{side} * side;
  return certa::SparseMatrix::from_triplets(context, {order, order},
                                            {Array::view(rows), Array::view(columns), Array::view(values)});
}

Array filled(certa::Context& context, std::int64_t length, double value) {
  const Array column = Array::empty(certa::DType::float64, {length, 1});
  std::ranges::fill(column.values<double>(), value);
  return column.to_device(context);
}

int solve(certa::Context& context, const certa::SparseMatrix& a) {
  const Array one = filled(context, 1, 1);
  const auto dot = [&](const Array& u, const Array& v) {
    const Array product = Array::empty(certa::DType::float64, {1, 1});
    certa::gemm(context, Op::transpose, Op::none, 1, u, v, 0, product);
    return product.values<double>()[0];
  };
  const auto update = [&](double alpha, const Array& u, double beta, const Array& v) {
    certa::gemm(context, Op::none, Op::none, alpha, u, one, beta, v);
  };

  const std::int64_t order = a.shape()[0];
  const Array b = filled(context, order, 1);
  const Array x = filled(context, order, 0);
  const Array residual = filled(context, order, 1);
  const Array direction = filled(context, order, 1);
  const double start = dot(b, b);
  std::int64_t steps = 0;
  for (double square = start; square > 1e-20 * start && steps < 20 * order; ++steps) {
    const Array product = certa::matmul(context, a, direction).array;
    const double length = square / dot(direction, product);
    update(length, direction, 1, x);
    update(-length, product, 1, residual);
    const double next = dot(residual, residual);
    update(1, residual, next / square, direction);
    square = next;
  }

  certa::spmv(context, Op::none, -1, a, x, 1, b);
  const double error = std::sqrt(dot(b, b) / start);
  std::cout << order << " unknowns on " << context.device_name() << ": relative residual " << error << " after "
            << steps << " steps\n";
  return error < 1e-8 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    certa::Context context;
    return solve(context, argc > 1 ? certa::SparseMatrix::read(context, argv[1]) : plate(context, 64));
  } catch (const certa::Error& error) {
    std::cerr << error.what() << '\n';
    return certa::exit_status(error.code());
  }
}
