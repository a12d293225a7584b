#include "arrays/dense/problem.hpp"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "arrays/dense/check.hpp"

namespace certa::arrays::dense {
namespace {

using runtime::Queue;

constexpr std::int64_t largest_blas_size = std::numeric_limits<std::int32_t>::max();

double operations(const Problem& problem) {
  const auto count = [](std::int64_t n) { return static_cast<double>(n); };
  return (runtime::is_complex(problem.dtype) ? 8 : 2) * count(problem.batch) * count(problem.result.rows) *
         count(problem.result.columns) * count(problem.a.columns + 1);
}

/// About 100 ms. A card that drives a display is taken to be a GeForce, with weak double precision.
double operations_per_launch(const Queue& queue, DType dtype) {
  if (!queue.on_gpu()) {
    return 2e10 * queue.executor().threads();
  }
  if (cuda::attribute(queue.executor().device().index, cuda::Attribute::watchdog) == 0) {
    return 5e12;
  }
  return dtype == DType::float32 || dtype == DType::complex64 ? 4e11 : 1.5e10;
}

bool is_row_major(const Matrix& matrix) {
  return (matrix.column_stride == 1 || matrix.columns <= 1) &&
         (matrix.rows <= 1 || (matrix.row_stride >= matrix.columns && matrix.row_stride <= largest_blas_size));
}

BlasCall::Operand operand_of(const Matrix& row_major) {
  return {row_major.data, std::max<std::int64_t>(row_major.rows <= 1 ? row_major.columns : row_major.row_stride, 1),
          row_major.batch_stride};
}

/// One tile, with the copies that it needs.
class Tile {
 public:
  Tile(const Queue& queue, const Problem& problem) : queue_(queue), problem_(problem) {}

  void run(const Library& library, runtime::AttemptReport& verdict) {
    const Matrix destination = problem_.result;
    const bool transfers = queue_.on_gpu() && !problem_.resident;
    if (transfers) {
      for (Matrix* input : {&problem_.a, &problem_.b, &problem_.addend}) {
        *input = uploaded(*input);
      }
      problem_.result = fresh(queue_, destination, problem_.batch);
    } else if (problem_.addend.data == destination.data) {
      problem_.addend = packed(queue_, problem_.addend);
    }
    compute(library);
    if (queue_.checks()) {
      check_into(library, verdict);
    }
    if (transfers) {
      download(destination);
    }
    queue_.wait();
  }

 private:
  std::int64_t members(const Matrix& matrix) const { return matrix.batch_stride == 0 ? 1 : problem_.batch; }
  std::int64_t bytes(const Matrix& matrix) const {
    return members(matrix) * matrix.rows * matrix.columns * item_size(problem_.dtype);
  }
  bool is_dense(const Matrix& matrix) const {
    return is_row_major(matrix) && (matrix.rows <= 1 || matrix.row_stride == matrix.columns) &&
           (members(matrix) == 1 || matrix.batch_stride == matrix.rows * matrix.columns);
  }
  Queue host() const { return {queue_.executor(), Device::cpu(), ""}; }

  Matrix fresh(const Queue& queue, const Matrix& like, std::int64_t count) {
    Matrix matrix{nullptr,        like.rows, like.columns, like.columns, 1, count > 1 ? like.rows * like.columns : 0,
                  like.structure, like.lower};
    matrix.data = memory_.emplace_back(queue.allocate(std::max<std::int64_t>(bytes(matrix), 1))).get();
    return matrix;
  }

  Matrix packed(const Queue& queue, const Matrix& matrix) {
    const Matrix copied = fresh(queue, matrix, members(matrix));
    if (matrix.structure != Structure::general) {
      queue.zero(copied.data, bytes(copied));
    }
    copy(queue, problem_.dtype, matrix, copied, members(matrix));
    return copied;
  }

  Matrix uploaded(const Matrix& matrix) {
    if (matrix.data == nullptr) {
      return matrix;
    }
    if (!is_dense(matrix) && is_dense(matrix.transposed())) {
      return uploaded(matrix.transposed()).transposed();
    }
    const Matrix source = is_dense(matrix) ? matrix : packed(host(), matrix);
    Matrix target = fresh(queue_, source, members(source));
    target.conjugated = source.conjugated;
    queue_.upload(target.data, source.data, bytes(source));
    return target;
  }

  void download(const Matrix& destination) {
    const Matrix landing = is_dense(destination) ? destination : fresh(host(), destination, problem_.batch);
    queue_.download(landing.data, problem_.result.data, bytes(problem_.result));
    if (landing.data != destination.data) {
      copy(host(), problem_.dtype, landing, destination, problem_.batch);
    }
  }

  /// Row-major memory is the transpose in BLAS's terms, so BLAS computes the transposed equation.
  BlasCall::Operand prepare(const Matrix& matrix, char* op = nullptr) {
    if (matrix.batch_stride >= 0 && is_row_major(matrix) && !matrix.conjugated) {
      return operand_of(matrix);
    }
    if (matrix.batch_stride >= 0 && is_row_major(matrix.transposed()) && op != nullptr) {
      *op = matrix.conjugated ? 'C' : 'T';
      return operand_of(matrix.transposed());
    }
    return operand_of(packed(queue_, matrix));
  }

  void compute(const Library& library) {
    const Problem& p = problem_;
    const bool in_place = p.routine == Routine::trmm || p.routine == Routine::trsm;
    if (in_place || p.addend.data != nullptr) {
      copy(queue_, p.dtype, in_place ? p.b : p.addend, p.result, p.batch);
    }
    BlasCall call{.routine = p.routine,
                  .dtype = p.dtype,
                  .allow_tf32 = p.allow_tf32,
                  .m = p.result.columns,
                  .n = p.result.rows,
                  .k = p.a.columns,
                  .batch = p.batch,
                  .alpha = p.alpha,
                  .beta = p.beta,
                  .c = operand_of(p.result)};
    if (p.routine == Routine::gemm) {
      call.a = prepare(p.b, &call.op_a);
      call.b = prepare(p.a, &call.op_b);
    } else if (p.is_rank_update()) {
      call.lower = !p.result.lower;
      call.op_a = p.result.structure == Structure::hermitian ? 'C' : 'T';
      call.b = prepare(p.a);
      call.a = p.b.data != nullptr ? prepare(p.b) : call.b;
    } else {
      call.lower = !p.a.lower;
      call.unit_diagonal = p.a.structure == Structure::unit_triangular;
      call.a = prepare(p.a);
      call.b = in_place ? call.b : prepare(p.b);
    }
    library(queue_, call);
  }

  Equation equation() const {
    const Problem& p = problem_;
    Equation result{.products = 1,
                    .alpha = {p.alpha},
                    .left = {p.a},
                    .right = {p.b},
                    .beta = p.beta,
                    .addend = p.addend,
                    .result = p.result,
                    .batch = p.batch,
                    .rows = p.result.rows,
                    .columns = p.result.columns,
                    .operand_rounding = p.allow_tf32 ? 0x1p-10 : 0};
    if (p.is_rank_update()) {
      const bool hermitian = p.result.structure == Structure::hermitian;
      result.products = p.b.data != nullptr ? 2 : 1;
      result.right[0] = (p.b.data != nullptr ? p.b : p.a).transposed(hermitian);
      result.alpha[1] = hermitian ? conj(p.alpha) : p.alpha;
      result.left[1] = p.b;
      result.right[1] = p.a.transposed(hermitian);
    } else if (p.routine == Routine::trsm) {
      result.alpha[0] = {-1, 0};
      result.right[0] = std::exchange(result.result, {});
      result.beta = p.alpha;
      result.addend = p.b;
    }
    return result;
  }

  void check_into(const Library& library, runtime::AttemptReport& verdict) {
    runtime::CheckResult findings = check(queue_, problem_.dtype, equation());
    // A solution is an operand of its own check, so one that a fault made infinite would excuse itself.
    if (problem_.routine == Routine::trsm && findings.is_inconclusive()) {
      compute(library);
      findings = check(queue_, problem_.dtype, equation());
    }
    if (problem_.routine == Routine::trsm && findings.worst_ratio > 1) {
      substitute(queue_, problem_.dtype, problem_.a, problem_.b, problem_.result, problem_.alpha);
      findings = check(queue_, problem_.dtype, equation());
      verdict.warnings.assign(
          {"the library's solution had too large a backward error, so it was redone by substitution"});
    }
    verdict.add(findings);
  }

  const Queue& queue_;
  Problem problem_;
  std::vector<std::shared_ptr<void>> memory_;
};

enum class Cut { batch, rows, columns, depth };

/// Halves a problem until it fits the device's memory and one launch's time.
class Tiling {
 public:
  Tiling(const Queue& queue, std::string_view operation, const Problem& whole, const Library& library,
         double max_operations)
      : queue_(queue),
        operation_(operation),
        library_(library),
        total_(operations(whole)),
        available_(queue.available(bytes_needed(whole))) {
    max_operations_ =
        max_operations > 0 ? max_operations : (total_ > 1e9 ? operations_per_launch(queue, whole.dtype) : total_);
  }

  void run(const Problem& problem, runtime::AttemptReport& verdict) {
    const bool too_big = bytes_needed(problem) > available_ || problem.a.columns > largest_blas_size;
    const bool too_long = operations(problem) > max_operations_ ||
                          std::max(problem.result.rows, problem.result.columns) > largest_blas_size;
    if (const std::optional<Cut> cut = too_big || too_long ? longest_cut(problem, too_big) : std::nullopt) {
      run(half(problem, *cut, false), verdict);
      run(half(problem, *cut, true), verdict);
    } else if (verdict.residual <= 1) {
      queue_.executor().throw_if_cancelled(operation_);
      Tile(queue_, problem).run(library_, verdict);
      ++tiles_;
      done_ += operations(problem);
      queue_.executor().report_progress(operation_, static_cast<std::int64_t>(std::min(done_, total_)),
                                        static_cast<std::int64_t>(total_));
    }
  }

  std::int64_t tiles() const { return tiles_; }

 private:
  /// Allows for a packed copy of each operand.
  static std::int64_t bytes_needed(const Problem& p) {
    const auto bytes = [&](const Matrix& matrix) {
      return matrix.data == nullptr ? 0 : p.batch * matrix.rows * matrix.columns * item_size(p.dtype);
    };
    const auto copies = [&](const Matrix& matrix) {
      const bool serves = is_row_major(matrix) || (p.routine == Routine::gemm && is_row_major(matrix.transposed()));
      return ((p.resident ? 0 : 1) + (serves && !matrix.conjugated ? 0 : 1)) * bytes(matrix);
    };
    return copies(p.a) + copies(p.b) + (p.resident ? 0 : bytes(p.result)) + bytes(p.addend) +
           check_bytes(p.batch, p.result.rows, p.result.columns, p.a.columns);
  }

  /// A structured operand stays whole. The depth is cut only for memory, as that adds a pass over the result.
  static std::optional<Cut> longest_cut(const Problem& p, bool for_memory) {
    const bool general = p.routine == Routine::gemm;
    const std::int64_t rows = general ? p.result.rows : 1;
    const std::int64_t columns = p.is_rank_update() ? 1 : p.result.columns;
    const std::int64_t depth = (general && for_memory) || p.is_rank_update() ? p.a.columns : 1;
    const std::int64_t longest = std::max({rows, columns, depth});
    if (p.batch > 1) {
      return Cut::batch;
    }
    if (longest <= 16) {
      return std::nullopt;
    }
    return longest == rows ? Cut::rows : (longest == columns ? Cut::columns : Cut::depth);
  }

  static Problem half(Problem p, Cut cut, bool second) {
    const auto narrow = [&](Matrix& matrix, std::int64_t& length, std::int64_t stride) {
      // Whole multiples of 128 suit the libraries' own tiles.
      const std::int64_t first = length > 512 ? (length / 2 + 127) / 128 * 128 : length / 2;
      if (second && matrix.data != nullptr) {
        matrix.data = static_cast<char*>(matrix.data) + first * stride * item_size(p.dtype);
      }
      length = second ? length - first : first;
    };
    const auto rows = [&](Matrix& matrix) { narrow(matrix, matrix.rows, matrix.row_stride); };
    const auto columns = [&](Matrix& matrix) { narrow(matrix, matrix.columns, matrix.column_stride); };
    const std::int64_t batch = p.batch;
    switch (cut) {
      case Cut::batch:
        for (Matrix* matrix : {&p.a, &p.b, &p.addend, &p.result}) {
          p.batch = batch;
          narrow(*matrix, p.batch, matrix->batch_stride);
        }
        break;
      case Cut::rows: rows(p.a), rows(p.addend), rows(p.result); break;
      case Cut::columns: columns(p.b), columns(p.addend), columns(p.result); break;
      case Cut::depth:
        columns(p.a);
        p.is_rank_update() ? columns(p.b) : rows(p.b);
        p.addend = second ? p.result : p.addend;
        p.beta = second ? Complex<double>{1, 0} : p.beta;
        break;
    }
    return p;
  }

  const Queue& queue_;
  std::string_view operation_;
  const Library& library_;
  double total_;
  std::int64_t available_;
  double max_operations_;
  double done_ = 0;
  std::int64_t tiles_ = 0;
};

}  // namespace

Report solve(runtime::Executor& executor, std::string_view operation, const Problem& problem, const Library& library,
             double max_operations) {
  return runtime::run_checked(
      executor, operation, problem.resident ? runtime::Inputs::on_device : runtime::Inputs::on_host,
      [&](Device device) {
        const Queue queue(executor, device, operation);
        runtime::AttemptReport verdict = queue.begin_report(queue.on_gpu() ? "cuBLAS" : "OpenBLAS", "projection");
        if (problem.batch == 0 || problem.result.rows == 0 || problem.result.columns == 0) {
          return verdict;
        }
        Problem placed = problem;
        placed.allow_tf32 = problem.allow_tf32 && queue.on_gpu() &&
                            (problem.dtype == DType::float32 || problem.dtype == DType::complex64);
        Tiling tiling(queue, operation, placed, library, max_operations);
        tiling.run(placed, verdict);
        verdict.method += placed.allow_tf32 ? " with TF32" : "";
        verdict.method += tiling.tiles() > 1 ? fmt::format(", in {} tiles", tiling.tiles()) : "";
        if (const std::string variable = queue.on_gpu() ? precision_override() : "";
            !variable.empty() && !placed.allow_tf32) {
          verdict.warnings.push_back(
              fmt::format("{} is set, so cuBLAS ran in its pedantic mode to keep full precision", variable));
        }
        return verdict;
      });
}

}  // namespace certa::arrays::dense
