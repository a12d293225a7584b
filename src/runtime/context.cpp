// The members of certa::Context, which forward to its runtime::Executor, and certa::synchronize.
#include "certa/context.hpp"

#include "cuda/guard.hpp"
#include "cuda/stream.hpp"
#include "runtime/executor.hpp"

namespace certa {

Context::Context(ContextOptions options) : executor_(std::make_unique<runtime::Executor>(std::move(options))) {}
Context::Context(Device device) : Context(ContextOptions{.device = device}) {}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

Device Context::device() const { return executor_->device(); }
const std::string& Context::device_name() const { return executor_->device_name(); }
const std::string& Context::device_reason() const { return executor_->device_reason(); }
int Context::threads() const { return executor_->threads(); }
void* Context::stream() const { return device().is_cuda() ? executor_->stream().handle() : nullptr; }
std::int64_t Context::memory_in_use() const { return executor_->budget().in_use(); }
std::int64_t Context::peak_memory() const { return executor_->budget().peak(); }
void Context::cancel() noexcept { executor_->cancel(); }

void synchronize(Device device, std::optional<void*> stream) {
  if (device.is_cuda()) {
    const cuda::Scope scope(cuda::probed_gpu(device.index), "waiting for a GPU");
    stream ? cuda::api::synchronize(*stream) : cuda::api::synchronize_all();
  }
}

}  // namespace certa
