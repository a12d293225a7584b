#include "arrays/dense/check.hpp"

#include <cstdlib>

#include "arrays/dense/kernel_list.hpp"
#include "arrays/dense/projection_lanes.hpp"
#include "cpu/thread_pool.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::dense {
namespace {

using runtime::Queue;

/// A GPU thread takes a short strip of a column, so that both sides of a transpose use whole sectors.
template <class T>
void run_copy(const Queue& queue, const Matrix& from, const Matrix& to, std::int64_t batch,
              runtime::CheckResult* findings) {
  const bool by_columns = std::abs(to.row_stride) < std::abs(to.column_stride) && to.rows > 1;
  Copy<T> task{by_columns ? from.transposed() : from, by_columns ? to.transposed() : to, queue.on_gpu() ? 8 : 32,
               queue.on_gpu() ? 1 : 32, findings};
  task.last_index = batch * task.tiles_down() * task.tiles_across() - 1;
  queue.run(task, task.last_index + 1, task.tile_rows * task.tile_columns);
}

/// Whole blocks go to the SIMD lanes, and the rows and columns left over to the shared loop.
template <class T>
void project_on_lanes(const Queue& queue, const Projection<T>& projection) {
  const Matrix& matrix = projection.matrix;
  LaneProjection lanes{matrix, sizeof(T) == sizeof(float), projection.is_second, {}, {}, {}};
  for (std::int64_t j = 0; j < matrix.columns; ++j) {
    const Sum<T> factor = projection.factor(0, j);
    lanes.value.push_back(factor.value);
    lanes.size.push_back(factor.size);
    lanes.spread.push_back(factor.spread);
  }
  constexpr int block = LaneProjection::block;
  const int threads = matrix.rows * matrix.columns > 1 << 17 ? queue.executor().threads() : 1;
  cpu::parallel_for(threads, (matrix.rows + block - 1) / block, [&](std::int64_t index) {
    const std::int64_t top = index * block;
    const std::int64_t done = top + block <= matrix.rows ? matrix.columns / 8 * 8 : 0;
    double sums[block][3] = {};
    project_block(lanes, top, done, sums);
    for (int first = 0; first < block && top + first < matrix.rows; first += Projection<T>::rows_together) {
      Sum<T> rest[Projection<T>::rows_together]{};
      projection.add_up(rest, 0, top + first, done, matrix.columns, 1);
      for (int r = 0; r < Projection<T>::rows_together && top + first + r < matrix.rows; ++r) {
        const double* mine = sums[first + r];
        projection.output[top + first + r] = {rest[r].value + mine[0], rest[r].size + mine[1],
                                              rest[r].spread + mine[2]};
      }
    }
  });
}

template <class T>
void project(const Queue& queue, const Projection<T>& projection, std::int64_t batch) {
  const Matrix& matrix = projection.matrix;
  const std::int64_t groups = batch * projection.row_groups();
  if constexpr (std::is_floating_point_v<T>) {
    if (!queue.on_gpu() && batch == 1 && matrix.rows >= LaneProjection::block && projection.is_plain() &&
        (matrix.column_stride == 1 || matrix.row_stride == 1)) {
      project_on_lanes(queue, projection);
      return;
    }
  }
  if (!queue.on_gpu()) {
    queue.for_each(groups, Projection<T>::rows_together * matrix.columns, projection);
    return;
  }
  const int lanes = std::abs(matrix.column_stride) <= std::abs(matrix.row_stride) && matrix.columns >= 32 ? 32 : 1;
  const std::int64_t chunk = lanes == 32 ? 1024 : 128;
  const std::int64_t chunks = (matrix.columns + chunk - 1) / chunk;
  if (groups * chunks > 0) {
    queue.launch(cuda::Grid::covering(groups * chunks * lanes, 128),
                 ProjectionLaunch<T>{projection, lanes, chunk, chunks, groups});
  }
}

template <class T>
runtime::CheckResult check_as(const Queue& queue, const Equation& equation, bool left_may_be_scaled) {
  const std::int64_t rows = equation.batch * equation.rows;
  const std::int64_t inner = equation.batch * equation.left[0].columns;
  constexpr std::int64_t header = (sizeof(Suspects) + 31) / 32 * 32;
  const std::int64_t bytes =
      header + (equation.columns + equation.products * inner + 4 * rows) * static_cast<std::int64_t>(sizeof(Sum<T>));
  const std::shared_ptr<void> memory = queue.allocate(bytes);
  queue.zero(memory.get(), bytes);
  auto* const suspects = static_cast<Suspects*>(memory.get());
  auto* const sums = reinterpret_cast<Sum<T>*>(static_cast<char*>(memory.get()) + header);
  Sum<T>* const weights = sums + 4 * rows;

  // A library may scale an operand by alpha first, and that can underflow or overflow by itself.
  constexpr Precision precision = precision_of<T>();
  const double alpha = magnitude(equation.alpha[0]);
  const double floor =
      precision.smallest_normal / precision.unit_roundoff * 0x1p-20 / std::min(alpha > 0 ? alpha : 1, 1.0);
  queue.run(Weights<T>{weights, runtime::fresh_seed()}, equation.columns, 8);
  for (int term = 0; term < equation.products; ++term) {
    Sum<T>* const middle = weights + equation.columns + term * inner;
    project<T>(queue, {equation.right[term], weights, middle, false, 0, 0}, equation.batch);
    project<T>(
        queue,
        {equation.left[term], middle, sums + term * rows, true, 2 * floor * static_cast<double>(equation.columns),
         precision.largest / std::max(alpha, 1.0), left_may_be_scaled ? floor : 0},
        equation.batch);
  }
  for (const auto& [matrix, slot] : {std::pair(&equation.addend, 2), std::pair(&equation.result, 3)}) {
    if (matrix->data != nullptr) {
      project<T>(queue, {*matrix, weights, sums + slot * rows, false, 0, 0}, equation.batch);
    }
  }
  queue.run(JudgeRow<T>{equation, sums, suspects}, rows, 64);
  const Suspects found = queue.read(suspects);
  if (found.count == 0 || found.findings.worst_ratio > 1) {
    return found.findings;
  }

  // Suspects are sampled where recomputing them all would cost more than the product did.
  const std::int64_t affordable =
      std::clamp<std::int64_t>((1 << 27) / (equation.columns * (equation.depth() + 1)), 4, Suspects::most);
  const std::int64_t settled = std::min(static_cast<std::int64_t>(found.count), affordable);
  queue.run(JudgeEntry<T>{equation, suspects, floor}, settled * equation.columns, 4 * equation.depth());
  runtime::CheckResult findings = queue.read(&suspects->findings);
  // With enough terms, even an entry's own bound nears the size of a typical entry.
  const bool is_blunt = worst_rounding<T>(equation, 0) * std::sqrt(equation.depth()) > 0.5;
  if (is_blunt || static_cast<std::int64_t>(found.count) > settled) {
    findings.record(runtime::Doubt::wide_error_bound);
  }
  return findings;
}

}  // namespace

void copy(const Queue& queue, DType dtype, const Matrix& from, const Matrix& to, std::int64_t batch) {
  math::visit_floating(dtype, [&]<class T>(T) { run_copy<T>(queue, from, to, batch, nullptr); });
}

runtime::CheckResult compare(const Queue& queue, DType dtype, const Matrix& from, const Matrix& to,
                             std::int64_t batch) {
  const std::shared_ptr<void> memory = queue.allocate(sizeof(runtime::CheckResult));
  auto* const findings = static_cast<runtime::CheckResult*>(memory.get());
  queue.zero(findings, sizeof(runtime::CheckResult));
  math::visit_floating(dtype, [&]<class T>(T) { run_copy<T>(queue, from, to, batch, findings); });
  return queue.read(findings);
}

runtime::CheckResult check(const Queue& queue, DType dtype, const Equation& equation) {
  return math::visit_floating(dtype, [&]<class T>(T) {
    // Allowing for the left operand too is slower, and rarely matters.
    const runtime::CheckResult findings = check_as<T>(queue, equation, false);
    return findings.worst_ratio > 1 && magnitude(equation.alpha[0]) != 1 ? check_as<T>(queue, equation, true)
                                                                         : findings;
  });
}

std::int64_t check_bytes(std::int64_t batch, std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  return 1024 +
         (columns + batch * (2 * depth + 4 * rows)) * static_cast<std::int64_t>(sizeof(Sum<StoredComplex<double>>));
}

void substitute(const Queue& queue, DType dtype, const Matrix& triangle, const Matrix& given, const Matrix& solution,
                Complex<double> alpha) {
  math::visit_floating(dtype, [&]<class T>(T) {
    queue.run(Substitution<T>{triangle, given, solution, alpha}, given.columns, triangle.rows * triangle.rows);
  });
}

}  // namespace certa::arrays::dense
