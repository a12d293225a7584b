// See vector_product.hpp.
#include "arrays/dense/front/vector_product.hpp"

#include <algorithm>

#include "certa/lazy_array.hpp"
#include "runtime/arrays.hpp"
#include "runtime/checked_run.hpp"

namespace certa::arrays::dense {
namespace {

/// Below this, the operands stay in the cache for the check.
constexpr std::int64_t min_elements = 1 << 16;
/// A fused kernel is slow if a row of its domain is short.
constexpr std::int64_t min_side = 64;

bool has_long_sides(const Array& array) { return std::ranges::min(array.shape()) >= min_side; }

/// Returns nothing unless the array is row-major or column-major. Nothing writes to it during the call, so it counts as
/// private, which lets the operations on it be fused.
std::optional<LazyArray> viewed(const std::shared_ptr<detail::LazyRunner>& runner, const Array& array) {
  if (array.is_contiguous()) {
    return detail::adopt(runner, array, /*is_private=*/true);
  }
  const Shape& shape = array.shape();
  const Shape& strides = array.strides();
  const Array turned = runtime::view_of(array, {shape.rbegin(), shape.rend()}, {strides.rbegin(), strides.rend()});
  return turned.is_contiguous() ? std::optional(detail::adopt(runner, turned, /*is_private=*/true).transpose({{1, 0}}))
                                : std::nullopt;
}

/// The sums over the rows or the columns of `matrix`, each of whose elements is weighted by one of `weights`. The
/// kernel goes through the matrix in the order of its memory.
LazyArray weighted_sums(const LazyArray& matrix, int axis, const LazyArray& weights) {
  if (detail::strides_of(matrix)[1] != 1) {
    return weighted_sums(matrix.transpose({{1, 0}}), 1 - axis, weights);
  }
  return sum(matrix * (axis == 0 ? weights(Slice{}, NewAxis{}) : weights), {{axis}});
}

}  // namespace

std::optional<Result> try_vector_product(Context& context, const Array& a, const Array& b) {
  const std::size_t axes = a.shape().size() + b.shape().size();
  const bool is_resident = runtime::is_resident(context, a) || runtime::is_resident(context, b);
  if (axes > 3 || runtime::is_complex(a.dtype()) || std::max(a.size(), b.size()) < min_elements || !has_long_sides(a) ||
      !has_long_sides(b) || is_resident || runtime::device_for_one_pass(context.executor(), false) != a.device()) {
    return std::nullopt;
  }
  const auto runner = std::make_shared<detail::ImmediateRunner>(context, detail::NonFinite::warn);
  const std::optional<LazyArray> left = viewed(runner, a);
  const std::optional<LazyArray> right = viewed(runner, b);
  if (!left || !right) {
    return std::nullopt;
  }
  const LazyArray product = axes == 2               ? sum(*left * *right)
                            : a.shape().size() == 2 ? weighted_sums(*left, 1, *right)
                                                    : weighted_sums(*right, 0, *left);
  Result result = product.evaluate();
  result.report.operation = "matmul";
  if (a.device() != context.device()) {
    result.report.device_reason = runtime::not_worth_copying_reason;
  }
  return result;
}

}  // namespace certa::arrays::dense
