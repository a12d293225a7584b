#pragma once

#include "arrays/sparse/cuda/schedule_tasks.hpp"
#include "arrays/sparse/format/storage.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::sparse {

/// Cuts a matrix on a GPU into chunks. They depend on the matrix alone, so a product has the same bits on every GPU.
void add_schedule(const runtime::Queue& queue, Storage& storage);

/// A view of what `add_schedule` stored.
Schedule schedule_of(const Storage& storage);

}  // namespace certa::arrays::sparse
