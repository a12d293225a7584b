// Computes one tile, which is a Problem (problem.hpp) small enough for one call of the library, OpenBLAS or cuBLAS. Its
// matrices are copied to the device if they are elsewhere, and repacked if BLAS cannot address them. The result then
// gets Freivalds' check (check/check.hpp). A large product on a GPU is tried as a modular one first, which has its own
// check. A member is one matrix of a batch.
#include "arrays/dense/compute/tile.hpp"

#include <fmt/core.h>

#include <vector>

#include "arrays/dense/check/check.hpp"
#include "arrays/dense/compute/copy.hpp"
#include "arrays/dense/cuda/kernel_list.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::dense {
namespace {

using runtime::Queue;

/// The relative error of an operand that is cut to TF32's 10 bits of fraction.
constexpr double tf32_rounding = 0x1p-10;

/// The equation that the problem's result must satisfy.
Equation equation_of(const Problem& problem) {
  Equation equation{.products = 1,
                    .alpha = {problem.alpha},
                    .left = {problem.a},
                    .right = {problem.b},
                    .beta = problem.beta,
                    .addend = problem.addend,
                    .result = problem.result,
                    .batch = problem.batch,
                    .rows = problem.result.rows,
                    .columns = problem.result.columns,
                    .operand_rounding = problem.allow_tf32 ? tf32_rounding : 0};
  if (is_rank_update(problem.routine)) {
    const bool is_adjoint = problem.result.structure == Structure::hermitian;
    equation.products = problem.b.exists() ? 2 : 1;
    equation.right[0] = (problem.b.exists() ? problem.b : problem.a).transposed(is_adjoint);
    equation.alpha[1] = is_adjoint ? conj(problem.alpha) : problem.alpha;
    equation.left[1] = problem.b;
    equation.right[1] = problem.a.transposed(is_adjoint);
  } else if (problem.routine == Routine::trsm) {
    // The solution x must satisfy -a x + alpha b = 0.
    equation.alpha[0] = {-1, 0};
    equation.right[0] = problem.result;
    equation.beta = problem.alpha;
    equation.addend = problem.b;
    equation.result = {};
  }
  return equation;
}

/// BLAS is column-major, so it sees a matrix with contiguous rows as its transpose.
BlasCall::Operand blas_operand(const Matrix& matrix) {
  const std::int64_t leading_dimension = matrix.rows <= 1 ? matrix.columns : matrix.row_stride;
  return {.data = matrix.data,
          .leading_dimension = std::max<std::int64_t>(leading_dimension, 1),
          .batch_stride = matrix.batch_stride};
}

/// Makes the copies of a tile's matrices, and keeps their memory.
class Copies {
 public:
  Copies(const Queue& queue, DType dtype, std::int64_t batch) : queue_(queue), dtype_(dtype), batch_(batch) {}

  /// A contiguous row-major copy of a matrix on the queue's device.
  Matrix packed(const Matrix& matrix) { return packed_on(queue_, matrix); }

  /// A copy of a host matrix on the queue's device.
  Matrix uploaded(const Matrix& matrix) {
    if (!matrix.exists()) {
      return matrix;
    }
    if (!is_contiguous(matrix) && is_contiguous(matrix.transposed())) {
      return uploaded(matrix.transposed()).transposed();
    }
    const Matrix source = is_contiguous(matrix) ? matrix : packed_on(host_queue(), matrix);
    if (source.data != matrix.data) {
      require_same(host_queue(), matrix, source);
    }
    Matrix target = allocate(queue_, source, members(source));
    target.conjugated = source.conjugated;
    uploads_.push_back({.buffer = target.data,
                        .bytes = bytes(source),
                        .checksum = queue_.upload(target.data, source.data, bytes(source))});
    return target;
  }

  /// A contiguous matrix on the queue's device, for a result that will be downloaded to `like`.
  Matrix result_like(const Matrix& like) {
    const Matrix result = allocate(queue_, like, batch_);
    result_seal_.emplace(queue_, result.data, bytes(result));
    return result;
  }

  /// Takes the checksum of that result, if there is one. Its check must follow, and so vouches for the checksum.
  void seal_result() {
    if (result_seal_) {
      runtime::ChecksumPass pass(queue_);
      pass.renew(*result_seal_);
      pass.run();
    }
  }

  /// Verifies the uploaded operands, which have now been read for the last time, and copies that result to the host.
  void download_result(const Matrix& to_host) {
    runtime::ChecksumPass pass(queue_);
    for (const Upload& upload : uploads_) {
      pass.verify_upload(upload.buffer, upload.bytes, upload.checksum);
    }
    pass.run();
    if (is_contiguous(to_host)) {
      return runtime::download_sealed(queue_, to_host.data, *result_seal_);
    }
    const Matrix contiguous = allocate(host_queue(), to_host, batch_);
    runtime::download_sealed(queue_, contiguous.data, *result_seal_);
    copy(host_queue(), dtype_, contiguous, to_host, batch_);
    require_same(host_queue(), contiguous, to_host);
  }

  /// For a copy that takes the place of its source in Freivalds' check, which therefore cannot see a fault in it.
  void require_same(const Queue& queue, const Matrix& from, const Matrix& to) const {
    queue.require_that(!queue.checks() || !check_copy(queue, dtype_, from, to, members(from)).failed(),
                       "a copy of a matrix differs from its source");
  }

 private:
  struct Upload {
    const void* buffer;
    std::int64_t bytes;
    std::uint64_t checksum;
  };

  Queue host_queue() const { return {queue_.executor(), Device::cpu(), queue_.operation()}; }

  /// The number of different matrices in the batch.
  std::int64_t members(const Matrix& matrix) const { return matrix.batch_stride == 0 ? 1 : batch_; }
  std::int64_t bytes(const Matrix& matrix) const {
    return members(matrix) * matrix.rows * matrix.columns * item_size(dtype_);
  }

  bool is_contiguous(const Matrix& matrix) const {
    return has_contiguous_rows(matrix) && (matrix.rows <= 1 || matrix.row_stride == matrix.columns) &&
           (members(matrix) == 1 || matrix.batch_stride == matrix.rows * matrix.columns);
  }

  Matrix allocate(const Queue& queue, const Matrix& like, std::int64_t count) {
    Matrix matrix = Matrix::row_major(nullptr, like.rows, like.columns, count > 1);
    matrix.structure = like.structure;
    matrix.lower = like.lower;
    matrix.data = memory_.emplace_back(queue.allocate(std::max<std::int64_t>(bytes(matrix), 1))).get();
    return matrix;
  }

  Matrix packed_on(const Queue& queue, const Matrix& matrix) {
    const Matrix copied = allocate(queue, matrix, members(matrix));
    if (matrix.structure != Structure::general) {
      queue.zero(copied.data, bytes(copied));
    }
    copy(queue, dtype_, matrix, copied, members(matrix));
    return copied;
  }

  const Queue& queue_;
  DType dtype_;
  std::int64_t batch_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<Upload> uploads_;
  std::optional<runtime::Seal> result_seal_;
};

/// The work on a tile whose matrices are all on the queue's device.
class TileOnDevice {
 public:
  TileOnDevice(const Queue& queue, const Problem& tile, const TileMethod& method, Copies& copies)
      : queue_(queue), tile_(tile), method_(method), copies_(copies) {}

  TileProduct run(runtime::AttemptReport& report) const {
    if (tile_.batch == 1 && modular::is_preferred(queue_, tile_, method_.modular_use)) {
      if (const auto checked =
              modular::try_product(queue_, tile_, [&](const auto& write) { write_result(write); }, method_.checksums)) {
        report.add(*checked);
        return TileProduct::modular;
      }
    }
    call_library();
    if (queue_.checks()) {
      report.add(tile_.routine == Routine::trsm ? check_and_repair_solution(report) : check_result());
    }
    return TileProduct::by_library;
  }

 private:
  struct OperandWithOp {
    BlasCall::Operand operand;
    Op op;
  };

  /// An operand that BLAS takes untransposed. It is copied if BLAS cannot address it.
  BlasCall::Operand plain_operand(const Matrix& matrix) const {
    return blas_operand(is_usable_as_stored(matrix) ? matrix : copies_.packed(matrix));
  }

  /// An operand of gemm, which can also transpose a matrix with contiguous columns.
  OperandWithOp gemm_operand(const Matrix& matrix) const {
    if (!is_usable_as_stored(matrix) && matrix.batch_stride >= 0 && has_contiguous_rows(matrix.transposed())) {
      return {.operand = blas_operand(matrix.transposed()), .op = matrix.conjugated ? Op::adjoint : Op::transpose};
    }
    return {.operand = plain_operand(matrix), .op = Op::none};
  }

  static bool is_usable_as_stored(const Matrix& matrix) {
    return matrix.batch_stride >= 0 && has_contiguous_rows(matrix) && !matrix.conjugated;
  }

  /// BLAS sees every matrix transposed, so it is given the transposed equation. That swaps the rows and the columns,
  /// the two operands, and the two triangles.
  void call_library() const {
    // BLAS works in place on the result.
    if (is_triangular(tile_.routine)) {
      copy(queue_, tile_.dtype, tile_.b, tile_.result, tile_.batch);
    } else if (tile_.addend.exists()) {
      copy(queue_, tile_.dtype, tile_.addend, tile_.result, tile_.batch);
    }
    BlasCall call{.routine = tile_.routine,
                  .dtype = tile_.dtype,
                  .allow_tf32 = tile_.allow_tf32,
                  .m = tile_.result.columns,
                  .n = tile_.result.rows,
                  .k = tile_.depth(),
                  .batch = tile_.batch,
                  .alpha = tile_.alpha,
                  .beta = tile_.beta,
                  .c = blas_operand(tile_.result)};
    if (tile_.routine == Routine::gemm) {
      const OperandWithOp first = gemm_operand(tile_.b);
      const OperandWithOp second = gemm_operand(tile_.a);
      call.a = first.operand;
      call.op_a = first.op;
      call.b = second.operand;
      call.op_b = second.op;
    } else if (is_rank_update(tile_.routine)) {
      call.lower = !tile_.result.lower;
      // BLAS sees the transpose s of `a`, so it must form s' s rather than s s'.
      call.op_a = tile_.result.structure == Structure::hermitian ? Op::adjoint : Op::transpose;
      call.b = plain_operand(tile_.a);
      call.a = tile_.b.exists() ? plain_operand(tile_.b) : call.b;
    } else {
      call.lower = !tile_.a.lower;
      call.unit_diagonal = tile_.a.structure == Structure::unit_triangular;
      call.a = plain_operand(tile_.a);
      if (!is_triangular(tile_.routine)) {
        call.b = plain_operand(tile_.b);
      }
    }
    write_result([&] { method_.library(queue_, call); });
  }

  /// Calls `write`, and adds the result that it wrote to the seal.
  void write_result(const std::function<void()>& write) const {
    if (!method_.seal) {
      write();
      return copies_.seal_result();
    }
    const Matrix& result = tile_.result;
    Array view = Array::borrow(result.data, tile_.dtype, {tile_.batch, result.rows, result.columns},
                               {result.batch_stride, result.row_stride, 1}, queue_.device());
    view.set_seal(method_.seal);
    // The second half of a cut in the depth replaces the first half's result.
    if (tile_.addend.exists()) {
      runtime::add_to_seal(queue_, view, /*subtracts=*/true);
    }
    write();
    runtime::add_to_seal(queue_, view);
  }

  runtime::CheckResult check_result() const {
    return check(queue_, tile_.dtype, equation_of(tile_), method_.checksums);
  }

  /// Checks the result of trsm. If it fails, the system is solved again by plain substitution, which is backward
  /// stable.
  runtime::CheckResult check_and_repair_solution(runtime::AttemptReport& report) const {
    runtime::CheckResult result = check_result();
    // A solution is an operand of its own check, so one that a fault made infinite would pass for an overflow. An
    // inconclusive solve is therefore repeated once.
    if (result.is_inconclusive()) {
      call_library();
      result = check_result();
    }
    if (result.failed()) {
      solve_by_substitution();
      copies_.seal_result();
      result = check_result();
      report.warnings = {
          fmt::format("{}: the library's solution had too large a backward error, so it was redone by substitution",
                      queue_.operation())};
    }
    return result;
  }

  void solve_by_substitution() const {
    math::visit_floating(tile_.dtype, [&]<class T>(T) {
      const Substitution<T> task{
          .triangle = tile_.a, .right_side = tile_.b, .solution = tile_.result, .alpha = tile_.alpha};
      queue_.run(task, tile_.b.columns, tile_.a.rows * tile_.a.rows);
    });
  }

  const Queue& queue_;
  const Problem& tile_;
  const TileMethod& method_;
  Copies& copies_;
};

}  // namespace

TileProduct compute_tile(const Queue& queue, const Problem& tile, const TileMethod& method,
                         runtime::AttemptReport& report) {
  Copies copies(queue, tile.dtype, tile.batch);
  Problem on_device = tile;
  TileProduct product{};
  if (location_of(tile, queue.executor()) == queue.device()) {
    // When compute.cpp has cut the inner dimension, the addend is the result so far. The library overwrites that, so
    // the check needs a copy.
    if (tile.addend.data == tile.result.data) {
      on_device.addend = copies.packed(tile.addend);
      copies.require_same(queue, tile.addend, on_device.addend);
    }
    product = TileOnDevice(queue, on_device, method, copies).run(report);
  } else {
    on_device.a = copies.uploaded(tile.a);
    on_device.b = copies.uploaded(tile.b);
    on_device.addend = copies.uploaded(tile.addend);
    on_device.result = copies.result_like(tile.result);
    product = TileOnDevice(queue, on_device, method, copies).run(report);
    copies.download_result(tile.result);
  }
  queue.wait();
  return product;
}

std::int64_t tile_bytes(const Problem& tile) {
  const auto bytes = [&](const Matrix& matrix) {
    return matrix.exists() ? tile.batch * matrix.rows * matrix.columns * item_size(tile.dtype) : 0;
  };
  const auto packed_bytes = [&](const Matrix& operand) {
    const bool may_transpose = tile.routine == Routine::gemm;
    const bool is_addressable =
        has_contiguous_rows(operand) || (may_transpose && has_contiguous_rows(operand.transposed()));
    return is_addressable && !operand.conjugated && operand.batch_stride >= 0 ? 0 : bytes(operand);
  };
  const std::int64_t transferred_bytes = tile.resident ? 0 : bytes(tile.a) + bytes(tile.b) + bytes(tile.result);
  return transferred_bytes + packed_bytes(tile.a) + packed_bytes(tile.b) + bytes(tile.addend) +
         check_bytes(tile.batch, tile.result.rows, tile.result.columns, tile.depth());
}

}  // namespace certa::arrays::dense
