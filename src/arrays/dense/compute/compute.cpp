// Computes a level-3 Problem (problem.hpp) in tiles, which are smaller problems that tile.cpp computes and checks.
//
// The problem is halved recursively until each tile fits the device's memory and takes a short time. It can be cut in
// its batch, in the result's rows or columns, or in its depth, which is the inner dimension k of the product. The cuts
// depend on sizes and never on the clock, because they change the order of the sums in OpenBLAS or cuBLAS.
#include "arrays/dense/compute/compute.hpp"

#include <fmt/core.h>

#include "arrays/dense/check/check.hpp"
#include "arrays/dense/front/operands.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::dense {
namespace {

enum class Dimension { batch, rows, columns, depth };
enum class Half { first, second };

/// The floating-point operations of the problem as a general product. A multiply-add takes 2, or 8 if it is complex.
double operations_of(const Problem& problem) {
  const double per_term = runtime::is_complex(problem.dtype) ? 8 : 2;
  return per_term * static_cast<double>(problem.batch) * static_cast<double>(problem.result.rows) *
         static_cast<double>(problem.result.columns) * static_cast<double>(problem.depth() + 1);
}

/// The dimension to halve, if any can be. A symmetric, Hermitian or triangular matrix stays whole. A general product's
/// depth is cut only to save memory, because that adds a pass over the result.
std::optional<Dimension> dimension_to_cut(const Problem& problem, bool is_short_of_memory) {
  constexpr std::int64_t min_tile_side = 16;
  if (problem.batch > 1) {
    return Dimension::batch;
  }
  const bool is_general = problem.routine == Routine::gemm;
  const bool is_update = is_rank_update(problem.routine);
  const std::int64_t rows = is_general ? problem.result.rows : 1;
  const std::int64_t columns = is_update ? 1 : problem.result.columns;
  const std::int64_t depth = (is_general && is_short_of_memory) || is_update ? problem.depth() : 1;
  const std::int64_t longest = std::max({rows, columns, depth});
  if (longest <= min_tile_side) {
    return std::nullopt;
  }
  if (longest == rows) {
    return Dimension::rows;
  }
  return longest == columns ? Dimension::columns : Dimension::depth;
}

/// Narrows matrices to one half of a dimension.
class Halver {
 public:
  Halver(DType dtype, Half half) : dtype_(dtype), half_(half) {}

  std::int64_t length(std::int64_t whole) const {
    return half_ == Half::first ? first_length(whole) : whole - first_length(whole);
  }

  void cut_members(Matrix& matrix, std::int64_t batch) const { skip_first_half(matrix, batch, matrix.batch_stride); }

  void cut_rows(Matrix& matrix) const {
    skip_first_half(matrix, matrix.rows, matrix.row_stride);
    matrix.rows = length(matrix.rows);
  }

  void cut_columns(Matrix& matrix) const {
    skip_first_half(matrix, matrix.columns, matrix.column_stride);
    matrix.columns = length(matrix.columns);
  }

 private:
  static std::int64_t first_length(std::int64_t whole) {
    // A long dimension is cut at a multiple of this, which suits the libraries' own block sizes.
    constexpr std::int64_t block = 128;
    return whole > 4 * block ? (whole / 2 + block - 1) / block * block : whole / 2;
  }

  void skip_first_half(Matrix& matrix, std::int64_t whole, std::int64_t stride) const {
    if (half_ == Half::second && matrix.exists()) {
      matrix.data = static_cast<char*>(matrix.data) + first_length(whole) * stride * item_size(dtype_);
    }
  }

  DType dtype_;
  Half half_;
};

Problem half_of(Problem problem, Dimension dimension, Half half) {
  const Halver halver(problem.dtype, half);
  switch (dimension) {
    case Dimension::batch:
      for (Matrix* matrix : {&problem.a, &problem.b, &problem.addend, &problem.result}) {
        halver.cut_members(*matrix, problem.batch);
      }
      problem.batch = halver.length(problem.batch);
      break;
    case Dimension::rows:
      for (Matrix* matrix : {&problem.a, &problem.addend, &problem.result}) {
        halver.cut_rows(*matrix);
      }
      break;
    case Dimension::columns:
      for (Matrix* matrix : {&problem.b, &problem.addend, &problem.result}) {
        halver.cut_columns(*matrix);
      }
      break;
    case Dimension::depth:
      halver.cut_columns(problem.a);
      if (is_rank_update(problem.routine)) {
        halver.cut_columns(problem.b);
      } else {
        halver.cut_rows(problem.b);
      }
      // The second half adds to the first half's result.
      if (half == Half::second) {
        problem.addend = problem.result;
        problem.beta = {1, 0};
      }
      break;
  }
  return problem;
}

/// Computes the tiles of one problem in order.
class Tiling {
 public:
  Tiling(const runtime::Queue& queue, const Problem& whole, const ComputeOptions& options,
         runtime::AttemptReport& report)
      : queue_(queue),
        method_{.library = options.library, .modular_use = options.modular_use, .seal = nullptr},
        report_(report),
        total_operations_(operations_of(whole)),
        max_operations_(options.max_tile_operations.value_or(total_operations_)),
        max_bytes_(queue.available(tile_bytes(whole))) {
    // Every backend's limit is above this, so a smaller problem skips the query, which on a GPU calls the driver.
    constexpr double min_operations_to_cut = 1e9;
    if (!options.max_tile_operations && total_operations_ > min_operations_to_cut) {
      max_operations_ = backend_for(queue).max_tile_operations(queue, whole.dtype);
    }
    arrange_checksums(whole, options);
  }

  void run(const Problem& part) {
    if (const std::optional<Dimension> dimension = next_cut(part)) {
      run(half_of(part, *dimension, Half::first));
      run(half_of(part, *dimension, Half::second));
    } else {
      run_tile(part);
    }
  }

  void verify_operands() const {
    for (const Array* const operand : unverified_operands_) {
      runtime::verify(queue_, *operand);
    }
  }

  std::int64_t tiles() const { return tiles_; }
  std::int64_t modular_tiles() const { return modular_tiles_; }

 private:
  /// Sees to it that the operands are verified and the result is sealed. Where it can, that is left to the product's
  /// check, which reads all three anyway.
  void arrange_checksums(const Problem& whole, const ComputeOptions& options) {
    const math::SharedSum seal =
        options.result == nullptr ? math::SharedSum{} : runtime::seal_as_stored(queue_, *options.result);
    const auto suits_check = [&](const Matrix& matrix) {
      return backend_for(queue_).takes_checksum(whole.dtype, matrix);
    };
    if (seal.words != nullptr && options.operands.size() == 2 && whole.batch == 1 && suits_check(whole.a) &&
        suits_check(whole.b) && suits_check(whole.result) && !next_cut(whole)) {
      method_.checksums = {.left = runtime::verify_as_loaded(queue_, in_memory_order(*options.operands[0])),
                           .right = runtime::verify_as_loaded(queue_, in_memory_order(*options.operands[1])),
                           .result = seal};
      return;
    }
    method_.seal = seal.words == nullptr ? nullptr : options.result->seal();
    unverified_operands_ = options.operands;
  }

  std::optional<Dimension> next_cut(const Problem& part) const {
    const bool is_too_big = tile_bytes(part) > max_bytes_ || part.depth() > max_blas_size;
    const bool is_too_long =
        operations_of(part) > max_operations_ || std::max(part.result.rows, part.result.columns) > max_blas_size;
    // A modular product takes one member of a batch at a time.
    const bool has_modular_members = part.batch > 1 && modular::is_preferred(queue_, part, method_.modular_use);
    return is_too_big || is_too_long || has_modular_members ? dimension_to_cut(part, is_too_big) : std::nullopt;
  }

  void run_tile(const Problem& tile) {
    // Once a tile has failed its check, the whole attempt will be discarded.
    if (report_.residual > report_.bound) {
      return;
    }
    runtime::Executor& executor = queue_.executor();
    executor.throw_if_cancelled(queue_.operation());
    modular_tiles_ += compute_tile(queue_, tile, method_, report_) == TileProduct::modular ? 1 : 0;
    ++tiles_;
    done_operations_ = std::min(done_operations_ + operations_of(tile), total_operations_);
    executor.report_progress(queue_.operation(), static_cast<std::int64_t>(done_operations_),
                             static_cast<std::int64_t>(total_operations_));
  }

  const runtime::Queue& queue_;
  TileMethod method_;
  std::span<const Array* const> unverified_operands_;
  runtime::AttemptReport& report_;
  double total_operations_;
  double max_operations_;
  std::int64_t max_bytes_;
  double done_operations_ = 0;
  std::int64_t tiles_ = 0;
  std::int64_t modular_tiles_ = 0;
};

bool has_non_finite_input(const runtime::Queue& queue, const Problem& problem) {
  for (const Complex<double> scalar : {problem.alpha, problem.beta}) {
    if (!std::isfinite(scalar.re) || !std::isfinite(scalar.im)) {
      return true;
    }
  }
  const runtime::Queue at_inputs(queue.executor(), location_of(problem, queue.executor()), queue.operation());
  for (const Matrix& input : {problem.a, problem.b, problem.addend}) {
    if (input.exists() && has_non_finite_entry(at_inputs, problem.dtype, input, problem.batch)) {
      return true;
    }
  }
  return false;
}

/// A tile's check cannot tell overflow from an input that was not finite to begin with, and its own inputs may be
/// results of earlier tiles. So the cause is looked for in the inputs of the whole problem.
void find_cause_of_overflow(const runtime::Queue& queue, const Problem& problem, runtime::AttemptReport& report) {
  constexpr auto overflow = static_cast<std::uint64_t>(runtime::Doubt::overflow);
  if ((report.doubts & overflow) != 0 && has_non_finite_input(queue, problem)) {
    report.doubts &= ~overflow;
    report.add(runtime::CheckResult::in_doubt(runtime::Doubt::non_finite_input));
  }
}

runtime::AttemptReport attempt(const runtime::Queue& queue, Problem problem, const ComputeOptions& options) {
  const Backend& backend = backend_for(queue);
  runtime::AttemptReport report = queue.begin_report(std::string(backend.vendor), "Freivalds' check");
  if (problem.batch == 0 || problem.result.rows == 0 || problem.result.columns == 0) {
    return report;
  }
  problem.allow_tf32 = problem.allow_tf32 && backend.has_tf32 && runtime::real_type(problem.dtype) == DType::float32;

  Tiling tiling(queue, problem, options, report);
  tiling.run(problem);
  tiling.verify_operands();
  find_cause_of_overflow(queue, problem, report);

  constexpr const char* modular_method = "int8 products by the Chinese remainder theorem";
  if (tiling.modular_tiles() == tiling.tiles()) {
    report.method = modular_method;
    report.check = queue.checks() ? "Freivalds' check modulo a prime, which is exact" : "";
  } else if (tiling.modular_tiles() > 0) {
    report.method += fmt::format(" and {}", modular_method);
  }
  if (problem.allow_tf32) {
    report.method += " with TF32";
  } else if (std::optional<std::string> warning = backend.precision_warning();
             warning && tiling.modular_tiles() < tiling.tiles()) {
    report.warnings.push_back(std::move(*warning));
  }
  if (tiling.tiles() > 1) {
    report.method += fmt::format(", in {} tiles", tiling.tiles());
  }
  return report;
}

}  // namespace

Report compute(runtime::Executor& executor, std::string_view operation, const Problem& problem,
               const ComputeOptions& options) {
  constexpr double operations_per_thread_second = 3e10;
  std::int64_t bytes = 0;
  for (const Matrix& matrix : {problem.a, problem.b, problem.addend, problem.result}) {
    bytes += (matrix.batch_stride == 0 ? 1 : problem.batch) * matrix.rows * matrix.columns * item_size(problem.dtype);
  }
  const double cpu_seconds = operations_of(problem) / (operations_per_thread_second * executor.threads());
  const runtime::Inputs inputs =
      runtime::inputs_of_call(executor, problem.resident, {.bytes = bytes, .cpu_seconds = cpu_seconds});
  return runtime::run_checked(executor, operation, inputs, [&](Device device) {
    return attempt(runtime::Queue(executor, device, operation), problem, options);
  });
}

}  // namespace certa::arrays::dense
