// certa::transpose, which swaps the last two axes. It is a strided copy that is then compared with its source.
#include "arrays/dense/compute/copy.hpp"
#include "arrays/dense/front/operands.hpp"
#include "certa/dense.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::dense {
namespace {

/// The floating-point type as which the elements are copied. The copy and its check do no arithmetic, so an integer can
/// pass for a floating-point number of its size.
DType type_to_copy_as(DType dtype) {
  if (runtime::is_integer(dtype)) {
    return dtype == DType::int32 ? DType::float32 : DType::float64;
  }
  runtime::require_floating("transpose", dtype);
  return dtype;
}

Result transposed_copy(Context& context, const Array& a) {
  const DType dtype = type_to_copy_as(a.dtype());
  const bool resident = runtime::is_resident(context, a);
  require_dimensions("transpose", "a", a.shape(), 2);
  const Array stack = with_flat_batch(context, a, batch_shape_of(a.shape()));
  const std::int64_t batch = stack.shape().size() > 2 ? stack.shape()[0] : 1;
  Shape shape = a.shape();
  std::swap(shape[shape.size() - 2], shape.back());
  Array result = new_result(context, a.dtype(), std::move(shape), resident);
  const Matrix from = matrix_of(stack).transposed();
  const Matrix to = Matrix::row_major(result.address(), from.rows, from.columns, true);

  const runtime::Inputs inputs = runtime::inputs_of_call(context.executor(), resident, {});
  Report report = runtime::run_checked(context.executor(), "transpose", inputs, [&](Device /*device*/) {
    // The work is done where the array is, because the transfers to and from a GPU would take longer than the copy.
    const runtime::Queue queue(context.executor(), a.device(), "transpose");
    runtime::AttemptReport attempt =
        queue.begin_report(resident ? "tiled copy" : "tiled copy on the host", "every entry compared");
    copy(queue, dtype, from, to, batch);
    runtime::verify(queue, stack);
    runtime::seal_result(queue, result);
    if (queue.checks() && a.size() > 0) {
      attempt.add(check_copy(queue, dtype, from, to, batch));
    }
    queue.wait();
    return attempt;
  });
  return {.array = std::move(result), .report = std::move(report)};
}

}  // namespace
}  // namespace certa::arrays::dense

namespace certa {

Result transpose(Context& context, const Array& a) { return arrays::dense::transposed_copy(context, a); }

}  // namespace certa
