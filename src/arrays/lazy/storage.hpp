// What lies behind a LazyArray. graph/value.hpp explains storages and values.
#pragma once

#include "arrays/lazy/evaluate/evaluator.hpp"
#include "arrays/lazy/graph/recorder.hpp"

namespace certa::arrays::lazy {

struct Storage {
  Storage(std::shared_ptr<detail::LazyRunner> own_runner, Device own_device, std::shared_ptr<Value> first)
      : runner(std::move(own_runner)), device(own_device) {
    replace(std::move(first));
  }
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { value->has_storage = false; }

  /// `next` must belong to no other storage.
  void replace(std::shared_ptr<Value> next) {
    if (value) {
      value->has_storage = false;
    }
    value = std::move(next);
    value->has_storage = true;
  }

  Evaluator evaluator() const { return {*runner, device}; }
  Recorder recorder(const char* name) const { return {name, runner->provenance()}; }

  std::shared_ptr<detail::LazyRunner> runner;
  Device device;
  std::shared_ptr<Value> value;
};

/// The library's way into a LazyArray's private members.
struct Access {
  static Storage& storage(const LazyArray& array) { return *array.storage_; }
  static Layout layout(const LazyArray& array) {
    return {.shape = array.shape_, .strides = array.strides_, .offset = array.offset_};
  }
  static View view(const LazyArray& array) { return {.value = array.storage_->value, .layout = layout(array)}; }
  static const Shape& strides(const LazyArray& array) { return array.strides_; }
  static bool is_writable(const LazyArray& array) { return array.is_writable_; }

  static LazyArray make(std::shared_ptr<Storage> storage, const Layout& layout, bool is_writable) {
    LazyArray array;
    array.storage_ = std::move(storage);
    array.shape_ = layout.shape;
    array.strides_ = layout.strides;
    array.offset_ = layout.offset;
    array.is_writable_ = is_writable;
    return array;
  }

  /// Another view of the same storage. One that shows an element twice cannot be assigned to.
  static LazyArray view_of(const LazyArray& array, const Layout& layout) {
    const bool is_writable = array.is_writable_ && !layout.is_stretched();
    return make(array.storage_, layout, is_writable);
  }
};

/// A new array for a value that was just recorded. It evaluates the value if that is due.
LazyArray new_array(std::shared_ptr<detail::LazyRunner> runner, Device device, View recorded);
inline LazyArray new_array(const Storage& beside, View recorded) {
  return new_array(beside.runner, beside.device, std::move(recorded));
}

/// Throws if the operand is an array on another device than `storage`.
Term term_of(const char* operation, const Storage& storage, const LazyOperand& operand);

/// The offsets of the elements that `indices` select in `array`.
View offsets_of(const Recorder& recorder, const LazyArray& array, std::span<const LazyArray> indices);

}  // namespace certa::arrays::lazy
