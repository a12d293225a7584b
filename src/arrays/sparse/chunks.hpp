// The arguments of the GPU's product, which is in sparse/chunks.cuh.
#pragma once

#include "arrays/sparse/product_tasks.hpp"
#include "arrays/sparse/schedule_tasks.hpp"

namespace certa::arrays::sparse {

template <class T>
struct ChunkLaunch {
  Product product;
  Schedule schedule;
  /// Each chunk's sum up to its first segment's end, and from its last one's.
  Wide<T>* heads;
  Wide<T>* tails;
};

template <class T>
struct MultiplyChunks : ChunkLaunch<T> {};
template <class T>
struct MultiplyPanels : ChunkLaunch<T> {};
template <class T>
struct JoinChunks : ChunkLaunch<T> {};

}  // namespace certa::arrays::sparse
