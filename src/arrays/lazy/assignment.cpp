// The public functions of lazy arrays that write.
//
// Assigning to all of an array only gives it a new pending value, so `a += b` is fused like any other operation. If
// that value could be refused, it is evaluated first, so that an error leaves the array as it was. Assigning to part of
// one writes into its memory at once, after the pending operations that read that memory have run.
#include <fmt/core.h>

#include "arrays/lazy/storage.hpp"
#include "certa/error.hpp"

namespace certa::arrays::lazy {
namespace {

void require_writable(const LazyArray& array) {
  if (!Access::is_writable(array)) {
    throw Error(ErrorCode::invalid_argument,
                "assign: the array is read-only, or is a broadcast that shows elements twice",
                "Assign to a copy of it.");
  }
}

/// A new value that holds `values` with the given type and shape. As in NumPy, leading axes of length 1 may be dropped.
View source_for(const Recorder& recorder, Term values, DType dtype, const PerAxis& shape) {
  View* const view = std::get_if<View>(&values);
  const DType own = view != nullptr ? view->dtype() : default_type(std::get<LazyScalar>(values));
  if (category_of(own) == Category::complex && category_of(dtype) != Category::complex && dtype != DType::boolean) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("assign: an array of {} cannot hold complex values", name(dtype)),
                "Assign their real parts, or make the array complex.");
  }
  if (view == nullptr) {
    return recorder.conformed(values, dtype, shape);
  }
  for (Layout& layout = view->layout; layout.rank() > std::ssize(shape) && layout.shape[0] == 1;) {
    layout = layout.sliced({{std::int64_t{0}}});
  }
  view->layout = view->layout.broadcast_to("assign", shape);
  return recorder.convert(*view, dtype);
}

/// Makes the storage's value ready, and leaves no pending value of a user's array that reads it. Nothing else then sees
/// a write to its memory.
void prepare_for_writing(Storage& storage) {
  const Evaluator evaluator = storage.evaluator();
  evaluator.evaluate({storage.value});
  // A value that is cheap to compute is not stored when only its readers are evaluated, so this goes on until none is
  // left.
  for (auto readers = dependent_arrays(*storage.value); !readers.empty(); readers = dependent_arrays(*storage.value)) {
    evaluator.evaluate(std::move(readers));
  }
  // A result of `evaluate` may still show the memory.
  if (const Value& value = *storage.value; !value.is_shared() && value.memory.use_count() > 1) {
    const View all{.value = storage.value, .layout = Layout::row_major(value.shape)};
    storage.replace(storage.recorder("copy").convert(all, value.dtype).value);
    evaluator.evaluate({storage.value});
  }
}

}  // namespace

View offsets_of(const Recorder& recorder, const LazyArray& array, std::span<const LazyArray> indices) {
  std::vector<View> views;
  views.reserve(indices.size());
  for (const LazyArray& index : indices) {
    views.push_back(std::get<View>(term_of("index", Access::storage(array), index)));
  }
  return recorder.offsets_of(Access::layout(array), views);
}

}  // namespace certa::arrays::lazy

namespace certa {

void LazyArray::assign(const LazyOperand& values) const {
  using namespace arrays::lazy;
  require_writable(*this);
  Storage& storage = *storage_;
  // Python's `a[i] += b` ends by assigning a view to itself.
  if (values.array != nullptr && shares_memory_with(*values.array) &&
      Access::layout(*values.array) == Access::layout(*this)) {
    return;
  }
  const Recorder recorder = storage.recorder("assign");
  View source = source_for(recorder, term_of("assign", storage, values), dtype(), shape_);
  if (source.layout.size() == 0) {
    return;
  }
  if (Access::view(*this).is_whole() && !storage.value->is_shared()) {
    if (source.value->can_fail || is_due(*source.value)) {
      storage.evaluator().evaluate({source.value});
    }
    storage.replace(std::move(source.value));
    return;
  }
  prepare_for_writing(storage);
  // Another array may show the same shared memory, which the graph cannot tell.
  if (source.value->reads_shared_memory) {
    storage.evaluator().evaluate({source.value});
  }
  storage.evaluator().assign(Access::view(*this), source);
}

void LazyArray::put(std::span<const LazyArray> indices, const LazyOperand& values) const {
  using namespace arrays::lazy;
  require_writable(*this);
  Storage& storage = *storage_;
  const Recorder recorder = storage.recorder("assign");
  const View offsets = offsets_of(recorder, *this, indices);
  const View source = source_for(recorder, term_of("assign", storage, values), dtype(), offsets.shape());
  if (source.layout.size() > 0) {
    prepare_for_writing(storage);
    storage.evaluator().scatter(Access::view(*this), offsets, source);
  }
}

Array detail::share(const LazyArray& array) {
  using namespace arrays::lazy;
  Storage& storage = Access::storage(array);
  prepare_for_writing(storage);
  std::shared_ptr<void> loan = storage.value->loan.lock();
  if (!loan) {
    loan = std::make_shared<std::shared_ptr<void>>(storage.value->memory);
    storage.value->loan = loan;
  }
  const Array view = array_of(Access::view(array), storage.device);
  Array lent = Array::borrow(view.address(), view.dtype(), view.shape(), view.strides(), view.device(), [loan] {});
  lent.set_seal(view.seal());
  return lent;
}

}  // namespace certa
