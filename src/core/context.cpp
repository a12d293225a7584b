#include "certa/context.hpp"

#include "core/executor.hpp"

namespace certa {

Context::Context(ContextOptions options) : executor_(std::make_unique<core::Executor>(std::move(options))) {}
Context::Context(Device device) : Context(ContextOptions{.device = device}) {}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

Device Context::device() const { return executor_->device(); }
const std::string& Context::device_name() const { return executor_->device_name(); }
const std::string& Context::device_reason() const { return executor_->device_reason(); }
int Context::threads() const { return executor_->threads(); }
std::int64_t Context::memory_in_use() const { return executor_->budget().in_use(); }
std::int64_t Context::peak_memory() const { return executor_->budget().peak(); }
void Context::cancel() noexcept { executor_->cancel(); }

}  // namespace certa
