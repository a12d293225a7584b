// Runs the Copy task of tasks.hpp, either to copy strided matrices or to compare a copy with its source.
#include "arrays/dense/compute/copy.hpp"

#include <cstdlib>

#include "arrays/dense/backend.hpp"
#include "arrays/dense/cuda/kernel_list.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::dense {
namespace {

void run_copy_task(const runtime::Queue& queue, DType dtype, const Matrix& from, const Matrix& to, std::int64_t batch,
                   runtime::CheckResult* comparison) {
  const Backend& backend = backend_for(queue);
  // The task goes along rows, so it is given the view in which those are the contiguous direction of `to`.
  const bool is_column_major = std::abs(to.row_stride) < std::abs(to.column_stride) && to.rows > 1;
  math::visit_floating(dtype, [&]<class T>(T) {
    const Copy<T> task{.from = is_column_major ? from.transposed() : from,
                       .to = is_column_major ? to.transposed() : to,
                       .block_rows = backend.copy_block_rows,
                       .block_columns = backend.copy_block_columns,
                       .comparison = comparison};
    queue.run(task, batch * task.blocks_down() * task.blocks_across(), task.block_rows * task.block_columns);
  });
}

}  // namespace

void copy(const runtime::Queue& queue, DType dtype, const Matrix& from, const Matrix& to, std::int64_t batch) {
  run_copy_task(queue, dtype, from, to, batch, nullptr);
}

runtime::CheckResult check_copy(const runtime::Queue& queue, DType dtype, const Matrix& from, const Matrix& to,
                                std::int64_t batch) {
  const std::shared_ptr<void> memory = queue.allocate(sizeof(runtime::CheckResult));
  auto* const result = static_cast<runtime::CheckResult*>(memory.get());
  queue.zero(result, sizeof(runtime::CheckResult));
  run_copy_task(queue, dtype, from, to, batch, result);
  return queue.read(result);
}

}  // namespace certa::arrays::dense
