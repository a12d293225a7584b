// Scratch memory for code that needs many buffers with one lifetime.
#pragma once

#include <vector>

#include "runtime/queue.hpp"

namespace certa::runtime {

/// Typed buffers on a queue's device, which are all freed with the arena.
class Arena {
 public:
  explicit Arena(const Queue& queue) : queue_(queue) {}
  const Queue& queue() const { return queue_; }

  /// Returns uninitialised memory, which is never null.
  template <class T>
  T* make(std::int64_t count) {
    const std::int64_t bytes = std::max<std::int64_t>(count, 1) * sizeof(T);
    return static_cast<T*>(buffers_.emplace_back(queue_.allocate(bytes)).get());
  }

  template <class T>
  T* zeroed(std::int64_t count) {
    T* const memory = make<T>(count);
    queue_.zero(memory, count * sizeof(T));
    return memory;
  }

  /// Makes host values readable on the device. The CPU gets `values` itself, which must therefore outlive its use.
  template <class T>
  const T* place(const T* values, std::int64_t count) {
    if (!queue_.device().is_cuda() || count == 0) {
      return values;
    }
    T* const memory = make<T>(count);
    queue_.upload(memory, values, count * sizeof(T));
    return memory;
  }

  template <class T>
  const T* place(const std::vector<T>& values) {
    return place(values.data(), std::ssize(values));
  }

  template <class T>
  void fetch(T* to_host, const T* from, std::int64_t count) const {
    queue_.download(to_host, from, count * sizeof(T));
  }

 private:
  const Queue& queue_;
  std::vector<std::shared_ptr<void>> buffers_;
};

}  // namespace certa::runtime
