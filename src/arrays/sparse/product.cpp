// Chooses and runs the kernels of a product.
#include "arrays/sparse/chunks.hpp"
#include "arrays/sparse/kernel_list.hpp"
#include "arrays/sparse/product_lanes.hpp"
#include "arrays/sparse/storage.hpp"
#include "cpu/thread_pool.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::elements;
using runtime::Queue;

void multiply_on_host(const Queue& queue, DType dtype, const Product& product) {
  const Layout& layout = product.layout;
  const std::int64_t work = layout.entries + layout.segments();
  const std::int64_t pieces = std::clamp<std::int64_t>(work >> 15, 1, 16L * queue.executor().threads());
  const auto start = [&](std::int64_t piece) {
    return first_past(0, layout.segments(),
                      [&](std::int64_t s) { return layout.offsets[s] + s >= work * piece / pieces; });
  };
  cpu::parallel_for(queue.executor().threads(), pieces,
                    [&](std::int64_t piece) { multiply_segments(product, dtype, start(piece), start(piece + 1)); });
}

template <class T>
void multiply_on_gpu(const Queue& queue, const Storage& storage, const Product& product) {
  const Layout& layout = product.layout;
  const bool has_empties = storage.filled.size() > 0;
  if (has_empties && layout.is_panelled) {
    queue.zero(product.partials, layout.segments() * sizeof(Wide<T>));
  } else if (has_empties) {
    queue.run(FinishRow<T>{product}, layout.rows, 1);
  }
  const std::int64_t chunks = storage.chunks.shape()[0] - 1;
  if (chunks == 0) {
    return;
  }
  const std::shared_ptr<void> ends = queue.allocate(2 * chunks * sizeof(Wide<T>));
  const ChunkLaunch<T> launch{
      product,
      {elements<Chunk>(storage.chunks), chunks, has_empties ? elements<std::int32_t>(storage.filled) : nullptr},
      static_cast<Wide<T>*>(ends.get()),
      static_cast<Wide<T>*>(ends.get()) + chunks};
  const cuda::Grid grid = cuda::Grid::covering(32 * chunks, 32 * warps_per_block(layout.is_panelled));
  layout.is_panelled ? queue.launch(grid, MultiplyPanels<T>{launch}) : queue.launch(grid, MultiplyChunks<T>{launch});
  queue.launch(cuda::Grid::covering(chunks, 128), JoinChunks<T>{launch});
}

template <class T>
void multiply_vector(const Queue& queue, const Storage& storage, Product product) {
  const Layout& layout = product.layout;
  const std::shared_ptr<void> partials =
      layout.is_panelled ? queue.allocate(layout.segments() * sizeof(Wide<T>)) : nullptr;
  product.partials = partials.get();
  queue.on_gpu() ? multiply_on_gpu<T>(queue, storage, product) : multiply_on_host(queue, storage.dtype(), product);
  if (layout.is_panelled) {
    queue.run(FinishRow<T>{product}, layout.rows, layout.panels);
  }
}

template <class T>
void multiply_by_columns(const Queue& queue, const Storage& storage, const Product& whole) {
  const Array column = queue.array(storage.dtype(), {whole.layout.columns});
  for (std::int64_t c = 0; c < whole.width; ++c) {
    queue.executor().throw_if_cancelled("spmv");
    queue.run(TakeColumn<T>{static_cast<const T*>(whole.x) + c, whole.width, elements<T>(column)}, column.size(), 1);
    Product product = whole;
    product.x = column.data();
    product.y = static_cast<T*>(whole.y) + c;
    product.addend = whole.addend != nullptr ? static_cast<const T*>(whole.addend) + c : nullptr;
    product.stride = whole.width;
    multiply_vector<T>(queue, storage, product);
    if (c % 4 == 3) {
      queue.wait();
    }
  }
}

template <class T>
void multiply_by_strips(const Queue& queue, const Product& product) {
  MultiplyStrip<T> task{product, 0};
  const std::int64_t row_length = product.layout.entries / product.layout.rows + 1;
  queue.for_slices(product.layout.rows * task.strips_across(), {1 << 18, 1 << 30},
                   [&](std::int64_t begin, std::int64_t count) {
                     task.first = begin;
                     queue.run(task, count, task.strip * row_length);
                     queue.wait();
                   });
}

/// A GPU thread walks a whole row of a strip alone, at about the time in which the balanced kernel does 20,000
/// entries for each of its own.
bool prefers_strips(const Queue& queue, const Storage& storage, std::int64_t width) {
  const double by_columns = static_cast<double>(width) * static_cast<double>(storage.shape.entries + 5'000'000);
  return width > 2 && (!queue.on_gpu() || storage.witness.longest_row * 2e4 < by_columns);
}

template <class T>
std::string multiply_as(const Queue& queue, const Storage& storage, const Product& product) {
  const Layout& layout = product.layout;
  if (magnitude(product.alpha) == 0 || layout.entries == 0) {
    queue.run(FinishRow<T>{product}, layout.rows * product.width, 1);
    return "scaling alone";
  }
  if (prefers_strips(queue, storage, product.width)) {
    multiply_by_strips<T>(queue, product);
    return "rows times strips of x";
  }
  product.width == 1 ? multiply_vector<T>(queue, storage, product) : multiply_by_columns<T>(queue, storage, product);
  return layout.is_panelled ? "column panels with 16-bit indices" : "CSR in equal shares";
}

}  // namespace

std::string multiply(const Queue& queue, const Storage& storage, Product product) {
  return math::visit_floating(storage.dtype(), [&]<class T>(T) { return multiply_as<T>(queue, storage, product); });
}

}  // namespace certa::arrays::sparse
