#include "cuda/gpu.hpp"

#include <array>
#include <limits>
#include <utility>

namespace certa::cuda {

int attribute(int device, Attribute which) {
  int value = 0;
  api::device_attribute(&value, which, device);
  return value;
}

std::string device_name(int device) {
  std::array<char, 256> name{};
  api::device_name(name.data(), name.size() - 1, device);
  return name.data();
}

int compute_capability(int device) {
  return 10 * attribute(device, Attribute::capability_major) + attribute(device, Attribute::capability_minor);
}

Gpu& Gpu::at(int index) {
  static std::mutex mutex;
  static auto* const gpus = new std::map<int, Gpu*>;
  const std::scoped_lock lock(mutex);
  Gpu*& gpu = (*gpus)[index];
  if (gpu == nullptr) {
    gpu = new Gpu(index);
  }
  return *gpu;
}

Gpu::Gpu(int index) : index_(index), name_(device_name(index)) {
  api::retain_context(&context_, index);
  const Scope scope(*this, "making a memory pool");
  api::device_attribute.status(&has_ecc_, Attribute::ecc, index);
  int has_pools = 0;
  api::device_attribute.status(&has_pools, Attribute::memory_pools, index);
  if (has_pools != 0) {
    const PoolProperties properties{.device = index};
    api::create_pool(&pool_, &properties);
    // Freed memory stays in the pool until the last stream that used it closes.
    constexpr int release_threshold = 4;
    std::uint64_t everything = std::numeric_limits<std::uint64_t>::max();
    api::set_pool_attribute(pool_, release_threshold, &everything);
  }
}

std::int64_t Gpu::free_memory() const {
  std::size_t free = 0;
  std::size_t total = 0;
  api::memory_info(&free, &total);
  return static_cast<std::int64_t>(free);
}

Handle Gpu::function(const core::Embedded& image, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  Handle& function = functions_[name];
  if (function == nullptr) {
    Handle& module = modules_[image.begin];
    if (module == nullptr) {
      api::load_module(&module, image.begin);
    }
    api::module_function(&function, module, name.c_str());
  }
  return function;
}

Scope::Scope(const Gpu& gpu, std::string_view operation) {
  driver_library();
  throw_if_lost();
  api::push_context(gpu.context());
  outer_ = std::exchange(current_activity(), {operation, gpu.index()});
}

Scope::~Scope() {
  Handle popped = nullptr;
  api::pop_context.status(&popped);
  current_activity() = outer_;
}

}  // namespace certa::cuda
