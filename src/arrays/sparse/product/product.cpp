// Queues y = alpha A x + beta addend. A vector x is multiplied segment by segment (format/panel_csr.hpp). A matrix x is
// multiplied either one column at a time, or by strips of four neighbouring elements of y (MultiplyStrip).
#include "arrays/sparse/product/product.hpp"

#include "arrays/sparse/backend.hpp"
#include "arrays/sparse/cuda/kernel_list.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::Queue;

/// A strip of fewer columns would waste half of its arithmetic or more.
constexpr std::int64_t min_width_for_strips = 3;
/// The host waits after this many columns, so that a cancellation does not find a long queue of work on a GPU.
constexpr std::int64_t columns_between_waits = 4;
constexpr runtime::Slicing strip_slicing{.first = 1 << 18, .largest = 1 << 30};

template <class T>
void multiply_vector(const Queue& queue, const Storage& storage, Spmv spmv) {
  const PanelCsr& matrix = spmv.matrix;
  const std::shared_ptr<void> segment_sums =
      matrix.is_panelled ? queue.allocate(matrix.segments() * sizeof(Wide<T>)) : nullptr;
  spmv.segment_sums = segment_sums.get();
  backend_for(queue).multiply_segments(queue, storage, spmv);
  if (matrix.is_panelled) {
    queue.run(FinishRow<T>{spmv}, matrix.rows, /*cost=*/matrix.panels);
  }
}

template <class T>
void multiply_column_by_column(const Queue& queue, const Storage& storage, const Spmv& whole) {
  const Array x_column = queue.array(storage.dtype(), {whole.matrix.columns});
  for (std::int64_t c = 0; c < whole.width; ++c) {
    queue.run(
        CopyColumn<T>{
            .from = static_cast<const T*>(whole.x) + c, .stride = whole.width, .to = runtime::elements<T>(x_column)},
        x_column.size(), /*cost=*/1);
    Spmv column = whole;
    column.x = x_column.address();
    column.y = static_cast<T*>(whole.y) + c;
    column.addend = whole.addend != nullptr ? static_cast<const T*>(whole.addend) + c : nullptr;
    column.y_stride = whole.width;
    multiply_vector<T>(queue, storage, column);
    if ((c + 1) % columns_between_waits == 0) {
      queue.wait();
    }
  }
}

template <class T>
void multiply_by_strips(const Queue& queue, const Spmv& spmv) {
  MultiplyStrip<T> task{.spmv = spmv, .first_strip = 0};
  const std::int64_t mean_row_length = spmv.matrix.entries / spmv.matrix.rows + 1;
  queue.for_slices(spmv.matrix.rows * task.strips_per_row(), strip_slicing,
                   [&](std::int64_t first, std::int64_t count) {
                     task.first_strip = first;
                     queue.run(task, count, /*cost=*/task.strip_width * mean_row_length);
                   });
}

template <class T>
std::string multiply_as(const Queue& queue, const Storage& storage, const Spmv& spmv) {
  const PanelCsr& matrix = spmv.matrix;
  if (magnitude(spmv.alpha) == 0 || matrix.entries == 0) {
    // Without segment sums, FinishRow takes A x as 0, and its index may run over all the elements of y.
    queue.run(FinishRow<T>{spmv}, matrix.rows * spmv.width, /*cost=*/1);
    return "scaling alone";
  }
  if (spmv.width >= min_width_for_strips && backend_for(queue).prefers_strips(storage, spmv.width)) {
    multiply_by_strips<T>(queue, spmv);
    return "rows times strips of x";
  }
  if (spmv.width == 1) {
    multiply_vector<T>(queue, storage, spmv);
  } else {
    multiply_column_by_column<T>(queue, storage, spmv);
  }
  return matrix.is_panelled ? "column panels with 16-bit indices" : "CSR in equal shares";
}

}  // namespace

std::string multiply(const Queue& queue, const Storage& storage, const Spmv& spmv) {
  return visit_floating(storage.dtype(), [&]<class T>(T) { return multiply_as<T>(queue, storage, spmv); });
}

}  // namespace certa::arrays::sparse
