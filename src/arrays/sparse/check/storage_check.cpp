// Checks a stored matrix against the entries that it was made from, by multiplying random vectors. storage_check.hpp
// gives the method.
#include "arrays/sparse/check/storage_check.hpp"

#include "arrays/sparse/check/product_check.hpp"
#include "arrays/sparse/check/rounding.hpp"
#include "arrays/sparse/cuda/kernel_list.hpp"
#include "arrays/sparse/product/product.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::sparse {
namespace {

/// A wrong column index goes unseen if x has nearly the same value in the wrong column as in the right one. In single
/// precision one draw of x leaves that too likely, so this many more are checked.
constexpr int extra_draws_in_single_precision = 4;

template <class T>
runtime::CheckResult check_storage_as(const runtime::Queue& queue, const Storage& storage, const RowSums& rows) {
  const Array x = queue.array(storage.dtype(), {storage.dimensions.columns});
  const Array y = queue.array(storage.dtype(), {storage.dimensions.rows});
  const Spmv spmv{.matrix = storage.view(), .x = x.address(), .y = y.address()};
  const auto multiply_weights = [&](std::uint64_t seed) {
    queue.run(FillWithWeights<T>{.weights = {.seed = seed}, .x = runtime::elements<T>(x)}, x.size(), /*cost=*/4);
    multiply(queue, storage, spmv);
  };

  multiply_weights(rows.seed);
  const Checksum& checksum = storage.checksum;
  const CompareRows<T> comparison{.expected = runtime::elements<LineSums>(rows.sums),
                                  .y = runtime::elements<T>(y),
                                  // Both of the sums that are compared have rounding errors.
                                  .relative_error = 2 * relative_error<T>(checksum),
                                  .absolute_error = absolute_error<T>(checksum),
                                  .doubt_if_out_of_range = checksum.has_non_finite_entry
                                                               ? runtime::Doubt::non_finite_input
                                                               : runtime::Doubt::overflow};
  runtime::CheckResult result = queue.reduce(comparison, y.size());
  result.merge(check_product(queue, storage, spmv));

  if constexpr (sizeof(T) < sizeof(Wide<T>)) {
    for (int draw = 0; draw < extra_draws_in_single_precision; ++draw) {
      multiply_weights(runtime::fresh_seed());
      result.merge(check_product(queue, storage, spmv));
    }
  }
  return result;
}

}  // namespace

runtime::CheckResult check_storage(const runtime::Queue& queue, const Storage& storage, const RowSums& rows) {
  return visit_floating(storage.dtype(), [&]<class T>(T) { return check_storage_as<T>(queue, storage, rows); });
}

runtime::CheckResult check_exported_values(const runtime::Queue& queue, const Storage& storage, const Array& values) {
  return visit_floating(storage.dtype(), [&]<class T>(T) {
    const BalanceValues<T> task{.stored = runtime::elements<T>(storage.values),
                                .exported = runtime::elements<T>(values)};
    return runtime::CheckResult::exact(values.size() == storage.dimensions.entries &&
                                       queue.reduce(task, values.size()).balance == 0);
  });
}

}  // namespace certa::arrays::sparse
