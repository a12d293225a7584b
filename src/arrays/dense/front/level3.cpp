// The nine public routines of BLAS level 3. Each becomes a Problem (compute/problem.hpp), which is computed into fresh
// memory. The caller's output changes only after that result has passed its check. A call is resident if any operand is
// on the GPU, and the others are then copied there.
#include "arrays/dense/front/level3.hpp"

#include <fmt/core.h>

#include "arrays/dense/compute/compute.hpp"
#include "arrays/dense/compute/copy.hpp"
#include "arrays/dense/front/operands.hpp"
#include "arrays/dense/names.hpp"
#include "math/any_array.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::dense {
namespace {

/// One call of a routine. The constructor validates what all routines share, and one of the public methods finishes it.
class Level3Call {
 public:
  /// The last operand is the output.
  Level3Call(Context& context, Routine routine, Scalar alpha, Scalar beta, std::initializer_list<NamedArray> operands)
      : context_(context), operation_(base::name_of(routine)), output_(*std::rbegin(operands)) {
    require_one_floating_type(operation_, operands);
    const bool resident = any_resident(context, operands);
    const DType dtype = output_.array.dtype();
    for (const NamedArray& operand : operands) {
      require_matrix(operand);
    }
    if (!runtime::is_complex(dtype) && (alpha.imag() != 0 || beta.imag() != 0)) {
      refuse(ErrorCode::invalid_argument,
             fmt::format("{} is complex, but the matrices hold {}", alpha.imag() != 0 ? "alpha" : "beta", name(dtype)),
             "Pass real scalars, or complex matrices.");
    }
    require_writable_output(resident);
    problem_ = {.routine = runtime::is_complex(dtype) ? routine : real_equivalent(routine),
                .dtype = dtype,
                .resident = resident,
                .alpha = rounded(alpha),
                .beta = rounded(beta)};
  }

  Report general_product(const Array& a, Op op_a, const Array& b, Op op_b, const MatmulOptions& options) {
    problem_.allow_tf32 = options.allow_tf32;
    problem_.a = operand(a, op_a);
    problem_.b = operand(b, op_b);
    require_product(problem_.a, problem_.b);
    return finish(matrix_of(output_.array));
  }

  Report symmetric_product(Side side, Triangle triangle, const Array& a, const Array& b) {
    return structured_product(side, triangle, symmetry(), Op::none, a, b);
  }

  /// The product with a triangular matrix or, for trsm, with its inverse.
  Report triangular_product(Side side, Triangle triangle, Op op, Diagonal diagonal, const Array& a, const Array& b) {
    const Structure structure = diagonal == Diagonal::unit ? Structure::unit_triangular : Structure::triangular;
    return structured_product(side, triangle, structure, op, a, b);
  }

  Report rank_k_update(Triangle triangle, Op op, const Array& a) {
    problem_.a = operand(a, op);
    require_product(problem_.a, problem_.a.transposed());
    Matrix target = matrix_of(output_.array);
    target.structure = symmetry();
    target.lower = triangle == Triangle::lower;
    return finish(target);
  }

  Report rank_2k_update(Triangle triangle, Op op, const Array& a, const Array& b) {
    if (a.shape() != b.shape()) {
      refuse(ErrorCode::shape_mismatch,
             fmt::format("a has shape {} and b has shape {}, but they must have the same shape", to_string(a.shape()),
                         to_string(b.shape())),
             "Give them one shape.");
    }
    problem_.b = operand(b, op);
    return rank_k_update(triangle, op, a);
  }

  void require_no_zero_on_diagonal(const Array& square) const {
    // A step along the diagonal is one row and one column.
    const Array view = runtime::view_of(square, {square.shape()[0]}, {square.strides()[0] + square.strides()[1]});
    const Array diagonal = runtime::packed(context_, view).to_host(context_);
    math::visit_floating(square.dtype(), [&]<class T>(T) {
      for (std::int64_t i = 0; i < diagonal.size(); ++i) {
        if (magnitude(widen(runtime::elements<T>(diagonal)[i])) == 0) {
          refuse(ErrorCode::invalid_input, fmt::format("entry ({0}, {0}) of a is 0, so a is singular", i),
                 "Pass a matrix with no zero on its diagonal.");
        }
      }
    });
  }

 private:
  [[noreturn]] void refuse(ErrorCode code, const std::string& cause, const char* remedy) const {
    throw Error(code, fmt::format("{}: {}", operation_, cause), remedy);
  }

  void require_matrix(const NamedArray& operand) const {
    if (operand.array.shape().size() != 2) {
      refuse(ErrorCode::shape_mismatch,
             fmt::format("{} has shape {}, but it must be a matrix", operand.name, to_string(operand.array.shape())),
             "Give it two dimensions. matmul also takes vectors and batches.");
    }
  }

  void require_writable_output(bool resident) const {
    if (resident && !runtime::is_resident(context_, output_.array)) {
      refuse(ErrorCode::invalid_argument,
             fmt::format("an input is on the GPU, but the output {} is on the host", output_.name),
             "Move them to one device.");
    }
    const Matrix target = matrix_of(output_.array);
    const bool repeats =
        (target.rows > 1 && target.row_stride == 0) || (target.columns > 1 && target.column_stride == 0);
    if (repeats && output_.array.size() > 0) {
      refuse(ErrorCode::invalid_argument,
             fmt::format("the output {} has a stride of 0, so its entries share memory", output_.name),
             "Give each entry its own memory.");
    }
  }

  void require_product(const Matrix& left, const Matrix& right) const {
    if (left.columns != right.rows) {
      refuse_product(operation_, {left.rows, left.columns}, {right.rows, right.columns});
    }
    const Shape& output_shape = output_.array.shape();
    if (left.rows != output_shape[0] || right.columns != output_shape[1]) {
      const bool fits_transposed = left.rows == output_shape[1] && right.columns == output_shape[0];
      refuse(ErrorCode::shape_mismatch,
             fmt::format("the product has shape {}, but the output has shape {}",
                         to_string(Shape{left.rows, right.columns}), to_string(output_shape)),
             fits_transposed ? "It would fit after transposing the output." : "Give the output the product's shape.");
    }
  }

  /// The check must use the scalar as the library will see it, in the matrices' own precision.
  Complex<double> rounded(Scalar value) const {
    return math::visit_floating(output_.array.dtype(), [&]<class T>(T) {
      return to_complex(widen(scalar_as<T>({value.real(), value.imag()})));
    });
  }

  Structure symmetry() const { return is_hermitian(problem_.routine) ? Structure::hermitian : Structure::symmetric; }

  /// op(array), on the device of the work.
  Matrix operand(const Array& array, Op op = Op::none) {
    const Matrix matrix = matrix_of(placed_operands_.emplace_back(placed(context_, array, problem_.resident)));
    return op == Op::none ? matrix : matrix.transposed(op == Op::adjoint && runtime::is_complex(problem_.dtype));
  }

  Report structured_product(Side side, Triangle triangle, Structure structure, Op op, const Array& a, const Array& b) {
    Matrix square = operand(a, op);
    if (square.rows != square.columns) {
      refuse(ErrorCode::shape_mismatch, fmt::format("a has shape {}, but it must be square", to_string(a.shape())),
             "Pass a square matrix.");
    }
    square.structure = structure;
    // Transposing turns the stored triangle into the other one.
    square.lower = (triangle == Triangle::lower) == (op == Op::none);
    const Matrix other = operand(b);
    if (side == Side::left) {
      require_product(square, other);
      problem_.a = square;
      problem_.b = other;
      return finish(matrix_of(output_.array));
    }
    // A Problem has its structured operand on the left, so it takes the transposed equation.
    require_product(other, square);
    problem_.a = square.transposed();
    problem_.b = other.transposed();
    return finish(matrix_of(output_.array).transposed());
  }

  /// With alpha = 0, BLAS must not read a and b, and no library is trusted with that. They are replaced by matrices
  /// whose inner dimension is 0. These borrow a pointer, because a null one would mean that the operand is absent.
  void drop_product(const Matrix& target) {
    problem_.a = {.data = target.data, .rows = target.rows, .columns = 0, .row_stride = 1, .column_stride = 1};
    if (is_rank_update(problem_.routine)) {
      problem_.b = {};
    } else {
      problem_.routine = Routine::gemm;
      problem_.b = Matrix::row_major(target.data, 0, target.columns);
    }
  }

  /// Computes the problem, and copies its result into `target`, which is the caller's output or its transpose.
  Report finish(const Matrix& target) {
    if (magnitude(problem_.alpha) == 0) {
      drop_product(target);
    }
    if (magnitude(problem_.beta) != 0) {
      problem_.addend = target;
    }
    const Array result = new_result(context_, problem_.dtype, {target.rows, target.columns}, problem_.resident);
    problem_.result = Matrix::row_major(result.address(), target.rows, target.columns);
    problem_.result.structure = target.structure;
    problem_.result.lower = target.lower;
    std::vector<const Array*> operands{&output_.array};
    for (const Array& operand : placed_operands_) {
      operands.push_back(&operand);
    }
    Report report = compute(context_.executor(), operation_, problem_, {.operands = operands});
    deliver(target, report);
    return report;
  }

  /// Copies the result into the output, and checks the copy. A cancellation must not leave the output half written.
  void deliver(const Matrix& target, Report& report) const {
    const runtime::Queue queue(context_.executor(), output_.array.device(), operation_, runtime::Cancellation::ignored);
    const auto copies_correctly = [&] {
      runtime::write_sealed(queue, {&output_.array, 1},
                            [&] { copy(queue, problem_.dtype, problem_.result, target, 1); });
      return !queue.checks() || output_.array.size() == 0 ||
             !check_copy(queue, problem_.dtype, problem_.result, target, 1).failed();
    };
    if (!copies_correctly()) {
      queue.require_that(copies_correctly(), "the result could not be copied to the output, which is now corrupted");
      report.warnings.push_back(
          fmt::format("{}: the result was corrupted on its way to the output, and was copied again", operation_));
    }
    queue.wait();
  }

  Context& context_;
  std::string_view operation_;
  NamedArray output_;
  Problem problem_;
  /// A Matrix owns no memory, so these keep the operands' copies on the GPU alive.
  std::vector<Array> placed_operands_;
};

}  // namespace

Report trsm_allowing_zeros(Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal, Scalar alpha,
                           const Array& a, const Array& b) {
  Level3Call call(context, Routine::trsm, alpha, 0, {{"a", a}, {"b", b}});
  return call.triangular_product(side, triangle, op, diagonal, a, b);
}

}  // namespace certa::arrays::dense

namespace certa {

using arrays::dense::Level3Call;
using arrays::dense::Routine;

Report gemm(Context& context, Op op_a, Op op_b, Scalar alpha, const Array& a, const Array& b, Scalar beta,
            const Array& c, const MatmulOptions& options) {
  Level3Call call(context, Routine::gemm, alpha, beta, {{"a", a}, {"b", b}, {"c", c}});
  return call.general_product(a, op_a, b, op_b, options);
}

Report symm(Context& context, Side side, Triangle triangle, Scalar alpha, const Array& a, const Array& b, Scalar beta,
            const Array& c) {
  Level3Call call(context, Routine::symm, alpha, beta, {{"a", a}, {"b", b}, {"c", c}});
  return call.symmetric_product(side, triangle, a, b);
}

Report hemm(Context& context, Side side, Triangle triangle, Scalar alpha, const Array& a, const Array& b, Scalar beta,
            const Array& c) {
  Level3Call call(context, Routine::hemm, alpha, beta, {{"a", a}, {"b", b}, {"c", c}});
  return call.symmetric_product(side, triangle, a, b);
}

Report syrk(Context& context, Triangle triangle, Op op, Scalar alpha, const Array& a, Scalar beta, const Array& c) {
  Level3Call call(context, Routine::syrk, alpha, beta, {{"a", a}, {"c", c}});
  return call.rank_k_update(triangle, op, a);
}

Report herk(Context& context, Triangle triangle, Op op, double alpha, const Array& a, double beta, const Array& c) {
  Level3Call call(context, Routine::herk, alpha, beta, {{"a", a}, {"c", c}});
  return call.rank_k_update(triangle, op, a);
}

Report syr2k(Context& context, Triangle triangle, Op op, Scalar alpha, const Array& a, const Array& b, Scalar beta,
             const Array& c) {
  Level3Call call(context, Routine::syr2k, alpha, beta, {{"a", a}, {"b", b}, {"c", c}});
  return call.rank_2k_update(triangle, op, a, b);
}

Report her2k(Context& context, Triangle triangle, Op op, Scalar alpha, const Array& a, const Array& b, double beta,
             const Array& c) {
  Level3Call call(context, Routine::her2k, alpha, beta, {{"a", a}, {"b", b}, {"c", c}});
  return call.rank_2k_update(triangle, op, a, b);
}

Report trmm(Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal, Scalar alpha, const Array& a,
            const Array& b) {
  Level3Call call(context, Routine::trmm, alpha, 0, {{"a", a}, {"b", b}});
  return call.triangular_product(side, triangle, op, diagonal, a, b);
}

Report trsm(Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal, Scalar alpha, const Array& a,
            const Array& b) {
  Level3Call call(context, Routine::trsm, alpha, 0, {{"a", a}, {"b", b}});
  if (diagonal == Diagonal::stored && alpha != 0.0 && a.shape()[0] == a.shape()[1]) {
    call.require_no_zero_on_diagonal(a);
  }
  return call.triangular_product(side, triangle, op, diagonal, a, b);
}

}  // namespace certa
