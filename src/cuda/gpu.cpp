// Sets up each GPU's primary CUDA context, memory pool and modules, and makes that context current for a Scope.
#include "cuda/gpu.hpp"

#include <array>
#include <limits>
#include <optional>
#include <utility>

#include "cuda/imitation.hpp"
#include "platform/fork.hpp"

namespace certa::cuda {

int attribute(int device, Attribute which) {
  if (const std::optional<int> imitated = imitated_attribute(which)) {
    return *imitated;
  }
  // Calls ask about the watchdog to size their work, and the driver takes longer to answer that than to launch a
  // kernel.
  thread_local std::optional<std::pair<int, int>> device_and_watchdog;
  if (which == Attribute::watchdog && device_and_watchdog && device_and_watchdog->first == device) {
    return device_and_watchdog->second;
  }
  int value = 0;
  api::device_attribute(&value, which, device);
  if (which == Attribute::watchdog) {
    device_and_watchdog = {device, value};
  }
  // A card that cannot raise its limit on shared memory may report 0 for the raised one.
  return which == Attribute::shared_memory_opt_in && value == 0 ? attribute(device, Attribute::shared_memory_per_block)
                                                                : value;
}

std::string device_name(int device) {
  std::array<char, 256> name{};
  api::device_name(name.data(), name.size() - 1, device);
  return name.data();
}

int compute_capability(int device) {
  return 10 * attribute(device, Attribute::capability_major) + attribute(device, Attribute::capability_minor);
}

std::int64_t free_memory_without_keeping_a_context(int device) {
  throw_if_lost();
  unsigned flags = 0;
  int has_context = 0;
  api::context_state(device, &flags, &has_context);
  if (has_context == 0 && static_cast<ComputeMode>(attribute(device, Attribute::compute_mode)) != ComputeMode::shared) {
    throw Error(ErrorCode::device_busy, "the GPU's compute mode does not allow a second process to look at it",
                "Read its free memory from nvidia-smi.");
  }
  Handle context = nullptr;
  api::retain_context(&context, device);
  std::size_t free = 0;
  std::size_t total = 0;
  int status = api::push_context.status(context);
  if (status == 0) {
    status = api::memory_info.status(&free, &total);
    api::pop_context.status(&context);
  }
  api::release_context(device);
  if (status != 0) {
    fail(status, "cuMemGetInfo");
  }
  return static_cast<std::int64_t>(free);
}

Gpu& Gpu::at(int index) {
  auto& mutex = platform::made_once([] { return std::mutex(); });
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
  api::context_id.status(context_, &context_id_);
  const Scope scope(*this, "making a memory pool");
  int has_pools = 0;
  api::device_attribute.status(&has_pools, Attribute::memory_pools, index);
  if (imitated_attribute(Attribute::memory_pools).value_or(has_pools) != 0) {
    const PoolProperties properties{.device = index};
    api::create_pool(&pool_, &properties);
    // The pool keeps all freed memory, until a Stream trims it when it is destroyed or runs out of memory.
    std::uint64_t everything = std::numeric_limits<std::uint64_t>::max();
    api::set_pool_attribute(pool_, pool_release_threshold, &everything);
  }
}

void Gpu::require_same_context() const {
  unsigned long long id = 0;
  if (context_id_ != 0) {
    api::context_id(context_, &id);
  }
  if (id != context_id_) {
    fail(driver_error::context_is_destroyed, "cuCtxGetId");
  }
}

std::int64_t Gpu::free_memory() const {
  std::size_t free = 0;
  std::size_t total = 0;
  api::memory_info(&free, &total);
  return static_cast<std::int64_t>(free);
}

Handle Gpu::function(const base::Embedded& image, const char* symbol, unsigned shared_bytes) {
  const std::scoped_lock lock(mutex_);
  auto found = functions_.find(std::string_view(symbol));
  if (found == functions_.end()) {
    Handle& module = modules_[image.begin];
    if (module == nullptr) {
      const std::string ptx = imitated_ptx(symbol);
      api::load_module(&module, ptx.empty() ? static_cast<const void*>(image.begin) : ptx.c_str());
    }
    Handle handle = nullptr;
    api::module_function(&handle, module, symbol);
    if (functions_.empty()) {
      api::function_attribute(&capability_of_code_, static_cast<int>(FunctionAttribute::ptx_version), handle);
    }
    found = functions_.emplace(symbol, Function{.handle = handle}).first;
  }
  Function& function = found->second;
  if (shared_bytes > function.allowed_shared_bytes) {
    if (const std::optional<int> limit = imitated_attribute(Attribute::shared_memory_opt_in)) {
      int static_bytes = 0;
      api::function_attribute(&static_bytes, static_cast<int>(FunctionAttribute::static_shared_bytes), function.handle);
      if (static_bytes + static_cast<int>(shared_bytes) > *limit) {
        fail(driver_error::launch_out_of_resources, symbol);
      }
    }
    api::set_function_attribute(function.handle, static_cast<int>(FunctionAttribute::max_dynamic_shared_bytes),
                                static_cast<int>(shared_bytes));
    function.allowed_shared_bytes = shared_bytes;
  }
  return function.handle;
}

Scope::Scope(const Gpu& gpu, std::string_view operation) {
  // This call throws in a forked child.
  driver_library();
  throw_if_lost();
  outer_ = std::exchange(current_activity(), {operation, gpu.index()});
  try {
    gpu.require_same_context();
    api::push_context(gpu.context());
  } catch (...) {
    current_activity() = outer_;
    throw;
  }
}

Scope::~Scope() {
  Handle popped = nullptr;
  api::pop_context.status(&popped);
  current_activity() = outer_;
}

}  // namespace certa::cuda
