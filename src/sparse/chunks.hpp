// The arguments of the GPU's product, which is in sparse/chunks.cuh.
#pragma once

#include "sparse/product_tasks.hpp"
#include "sparse/schedule_tasks.hpp"

namespace certa::sparse {

template <class T>
struct ChunkLaunch {
  Product product;
  Schedule schedule;
  /// Each chunk's sum up to its first segment's end, and from its last one's.
  Wide<T>* heads;
  Wide<T>* tails;
};

}  // namespace certa::sparse
