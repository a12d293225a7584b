// The level-3 routines. Each computes into fresh memory, and changes its output only once that has passed.
#include <fmt/core.h>

#include "arrays/dense/check.hpp"
#include "arrays/dense/front.hpp"
#include "math/any_array.hpp"

namespace certa {
namespace {

using arrays::dense::Matrix;
using arrays::dense::Routine;
using arrays::dense::Structure;

class Call {
 public:
  Call(Context& context, Routine routine, Scalar alpha, Scalar beta, std::initializer_list<const Array*> operands,
       const Array& output)
      : context_(context), output_(output), operation_(name(routine)) {
    const bool resident = arrays::dense::inspect(context, operation_, operands);
    const bool complex = runtime::is_complex(output.dtype());
    for (const Array* operand : operands) {
      require(operand->shape().size() == 2, ErrorCode::shape_mismatch,
              "an operand has shape " + to_string(operand->shape()), "Pass matrices.");
    }
    require(complex || (alpha.imag() == 0 && beta.imag() == 0), ErrorCode::invalid_argument,
            "a complex scalar multiplies real matrices", "Pass complex matrices.");
    require(!resident || output.device().is_cuda(), ErrorCode::invalid_argument,
            "an input is on the GPU but the output is on the host", "Move them to one device.");
    const Matrix target = arrays::dense::matrix_of(output);
    require(output.size() == 0 ||
                ((target.rows == 1 || target.row_stride != 0) && (target.columns == 1 || target.column_stride != 0)),
            ErrorCode::invalid_argument, "the output has a stride of 0", "Give each entry its own memory.");
    // A real Hermitian matrix is symmetric. Each Hermitian routine follows its symmetric one.
    const bool hermitian = routine == Routine::hemm || routine == Routine::herk || routine == Routine::her2k;
    symmetry_ = hermitian && complex ? Structure::hermitian : Structure::symmetric;
    problem = {.routine = hermitian && !complex ? static_cast<Routine>(static_cast<int>(routine) - 1) : routine,
               .dtype = output.dtype(),
               .resident = resident,
               .alpha = rounded(alpha),
               .beta = rounded(beta)};
  }

  Matrix operand(const Array& array, Op op = Op::none) {
    const Matrix matrix =
        arrays::dense::matrix_of(kept_.emplace_back(arrays::dense::placed(context_, array, problem.resident)));
    return op == Op::none ? matrix : matrix.transposed(op == Op::adjoint && runtime::is_complex(problem.dtype));
  }

  Report product(const Matrix& a, const Matrix& b) {
    require_product(a, b);
    problem.a = a;
    problem.b = b;
    return finish(arrays::dense::matrix_of(output_));
  }

  /// With `a` on the right, the transposed equation has it on the left.
  Report structured(Side side, Triangle triangle, Structure structure, Op op, const Array& a, const Array& b) {
    Matrix square = operand(a, op);
    require(square.rows == square.columns, ErrorCode::shape_mismatch, "a has shape " + to_string(a.shape()),
            "Pass a square matrix.");
    square.structure = structure;
    square.lower = (triangle == Triangle::lower) == (op == Op::none);
    const Matrix other = operand(b);
    side == Side::left ? require_product(square, other) : require_product(other, square);
    const auto turned = [&](const Matrix& matrix) { return side == Side::left ? matrix : matrix.transposed(); };
    problem.a = turned(square);
    problem.b = turned(other);
    return finish(turned(arrays::dense::matrix_of(output_)));
  }

  Report rank_update(Triangle triangle, Op op, const Array& a, const Array* b) {
    problem.a = operand(a, op);
    problem.b = b != nullptr ? operand(*b, op) : Matrix{};
    require(b == nullptr || a.shape() == b->shape(), ErrorCode::shape_mismatch,
            fmt::format("a has shape {} and b has shape {}", to_string(a.shape()),
                        to_string(b != nullptr ? b->shape() : Shape())),
            "Give them one shape.");
    require_product(problem.a, problem.a.transposed());
    Matrix target = arrays::dense::matrix_of(output_);
    target.structure = symmetry_;
    target.lower = triangle == Triangle::lower;
    return finish(target);
  }

  Structure symmetry() const { return symmetry_; }

  void refuse_zero_diagonal(const Array& a) const {
    const Array diagonal =
        runtime::packed(context_, runtime::view_of(a, {a.shape()[0]}, {a.strides()[0] + a.strides()[1]}))
            .to_host(context_);
    math::visit_floating(a.dtype(), [&]<class T>(T) {
      for (std::int64_t i = 0; i < diagonal.size(); ++i) {
        if (math::magnitude(math::widen(static_cast<const T*>(diagonal.data())[i])) == 0) {
          require(false, ErrorCode::invalid_input, fmt::format("entry ({0}, {0}) of a is 0, so a is singular", i),
                  "Pass a matrix with no zero on its diagonal.");
        }
      }
    });
  }

  arrays::dense::Problem problem;

 private:
  void require(bool holds, ErrorCode code, const std::string& found, const char* remedy) const {
    if (!holds) {
      throw Error(code, fmt::format("{}: {}", operation_, found), remedy);
    }
  }

  /// To the value that the library will see, which the check must use too.
  math::Complex<double> rounded(Scalar value) const {
    return math::visit_floating(output_.dtype(), [&]<class T>(T) {
      return math::to_complex(
          math::widen(math::narrow<T>(math::from_complex<math::Wide<T>>({value.real(), value.imag()}))));
    });
  }

  void require_product(const Matrix& left, const Matrix& right) const {
    if (left.columns != right.rows) {
      arrays::dense::refuse_product(operation_, {left.rows, left.columns}, {right.rows, right.columns});
    }
    if (const Shape shape{left.rows, right.columns}; shape != output_.shape()) {
      require(false, ErrorCode::shape_mismatch,
              fmt::format("the product has shape {}, but the output has shape {}", to_string(shape),
                          to_string(output_.shape())),
              shape == Shape{output_.shape()[1], output_.shape()[0]} ? "It would fit after transposing the output."
                                                                     : "Give the output the product's shape.");
    }
  }

  Report finish(const Matrix& target) {
    // No library is trusted to leave a and b unread: without them this is a product of no depth.
    if (math::magnitude(problem.alpha) == 0) {
      problem.routine = problem.is_rank_update() ? problem.routine : Routine::gemm;
      problem.a = {target.data, target.rows, 0, 1, 1};
      problem.b = problem.is_rank_update() ? Matrix{} : Matrix{target.data, 0, target.columns, target.columns, 1};
    }
    const Array fresh =
        arrays::dense::new_result(context_, problem.dtype, {target.rows, target.columns}, problem.resident);
    problem.addend = math::magnitude(problem.beta) != 0 ? target : Matrix{};
    problem.result = {fresh.data(), target.rows, target.columns, target.columns, 1, 0, target.structure, target.lower};
    Report report = arrays::dense::solve(context_.executor(), operation_, problem);
    const runtime::Queue queue(context_.executor(), output_.device(), operation_);
    const auto delivers = [&] {
      arrays::dense::copy(queue, problem.dtype, problem.result, target, 1);
      if (!queue.checks() || fresh.size() == 0) {
        return true;
      }
      const runtime::CheckResult found = arrays::dense::compare(queue, problem.dtype, problem.result, target, 1);
      return !found.failed();
    };
    if (!delivers()) {
      queue.require_that(delivers(), "the result could not be copied to the output, which is now spoilt");
      report.warnings.emplace_back("the result was spoilt on its way to the output, and was copied again");
    }
    queue.wait();
    return report;
  }

  Context& context_;
  const Array& output_;
  std::string_view operation_;
  Structure symmetry_;
  std::vector<Array> kept_;
};

Structure triangular(Diagonal diagonal) {
  return diagonal == Diagonal::unit ? Structure::unit_triangular : Structure::triangular;
}

Report symmetric_product(Context& context, Routine routine, Side side, Triangle triangle, Scalar alpha, const Array& a,
                         const Array& b, Scalar beta, const Array& c) {
  Call call(context, routine, alpha, beta, {&a, &b, &c}, c);
  return call.structured(side, triangle, call.symmetry(), Op::none, a, b);
}

}  // namespace

Report gemm(Context& context, Op op_a, Op op_b, Scalar alpha, const Array& a, const Array& b, Scalar beta,
            const Array& c, const MatmulOptions& options) {
  Call call(context, Routine::gemm, alpha, beta, {&a, &b, &c}, c);
  call.problem.allow_tf32 = options.allow_tf32;
  return call.product(call.operand(a, op_a), call.operand(b, op_b));
}

Report symm(Context& context, Side side, Triangle triangle, Scalar alpha, const Array& a, const Array& b, Scalar beta,
            const Array& c) {
  return symmetric_product(context, Routine::symm, side, triangle, alpha, a, b, beta, c);
}

Report hemm(Context& context, Side side, Triangle triangle, Scalar alpha, const Array& a, const Array& b, Scalar beta,
            const Array& c) {
  return symmetric_product(context, Routine::hemm, side, triangle, alpha, a, b, beta, c);
}

Report syrk(Context& context, Triangle triangle, Op op, Scalar alpha, const Array& a, Scalar beta, const Array& c) {
  return Call(context, Routine::syrk, alpha, beta, {&a, &c}, c).rank_update(triangle, op, a, nullptr);
}

Report herk(Context& context, Triangle triangle, Op op, double alpha, const Array& a, double beta, const Array& c) {
  return Call(context, Routine::herk, alpha, beta, {&a, &c}, c).rank_update(triangle, op, a, nullptr);
}

Report syr2k(Context& context, Triangle triangle, Op op, Scalar alpha, const Array& a, const Array& b, Scalar beta,
             const Array& c) {
  return Call(context, Routine::syr2k, alpha, beta, {&a, &b, &c}, c).rank_update(triangle, op, a, &b);
}

Report her2k(Context& context, Triangle triangle, Op op, Scalar alpha, const Array& a, const Array& b, double beta,
             const Array& c) {
  return Call(context, Routine::her2k, alpha, beta, {&a, &b, &c}, c).rank_update(triangle, op, a, &b);
}

Report trmm(Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal, Scalar alpha, const Array& a,
            const Array& b) {
  return Call(context, Routine::trmm, alpha, 0, {&a, &b}, b).structured(side, triangle, triangular(diagonal), op, a, b);
}

Report arrays::dense::trsm_allowing_zeros(Context& context, Side side, certa::Triangle triangle, Op op,
                                          Diagonal diagonal, Scalar alpha, const Array& a, const Array& b) {
  return Call(context, Routine::trsm, alpha, 0, {&a, &b}, b).structured(side, triangle, triangular(diagonal), op, a, b);
}

Report trsm(Context& context, Side side, Triangle triangle, Op op, Diagonal diagonal, Scalar alpha, const Array& a,
            const Array& b) {
  Call call(context, Routine::trsm, alpha, 0, {&a, &b}, b);
  if (diagonal == Diagonal::stored && alpha != 0.0 && a.shape()[0] == a.shape()[1]) {
    call.refuse_zero_diagonal(a);
  }
  return call.structured(side, triangle, triangular(diagonal), op, a, b);
}

}  // namespace certa
