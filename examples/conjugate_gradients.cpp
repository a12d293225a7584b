// Solves A x = b by conjugate gradients. The vectors stay on the device, and every product is checked.
//
// usage: conjugate_gradients [MATRIX.mtx]
// The matrix is real, symmetric and positive definite. Without one, it is the heat equation's on a square plate.
#include <certa/certa.hpp>
#include <cmath>
#include <iostream>

namespace {

using certa::Arithmetic;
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
  const Array column = Array::empty(certa::DType::float64, {length});
  std::ranges::fill(column.values<double>(), value);
  return column.to_device(context);
}

int solve(certa::Context& context, const certa::SparseMatrix& a) {
  const auto dot = [&](const Array& u, const Array& v) {
    return certa::dot(context, u, v).array.to_host(context).values<double>()[0];
  };
  const auto step = [&](const Array& from, double length, const Array& along) {
    const Array move = certa::map(context, Arithmetic::multiply, Array::scalar(length), along).array;
    return certa::map(context, Arithmetic::add, from, move).array;
  };

  const std::int64_t order = a.shape()[0];
  const Array b = filled(context, order, 1);
  Array x = filled(context, order, 0);
  Array residual = b;
  Array direction = b;
  const double start = dot(b, b);
  std::int64_t steps = 0;
  for (double square = start; square > 1e-20 * start && steps < 20 * order; ++steps) {
    const Array product = certa::matmul(context, a, direction).array;
    const double length = square / dot(direction, product);
    x = step(x, length, direction);
    residual = step(residual, -length, product);
    const double next = dot(residual, residual);
    direction = step(residual, next / square, direction);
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
