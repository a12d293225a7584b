// Findings are copied into blocks of the device's memory, and each block is downloaded whole. See deferred_checks.hpp.
#include "runtime/deferred_checks.hpp"

#include <utility>

#include "runtime/queue.hpp"

namespace certa::runtime {
namespace {

constexpr std::int64_t block_bytes = 16 << 10;

}  // namespace

void DeferredChecks::collect_from(Executor& executor, const std::function<void()>& calls) {
  const auto restore = [](Executor* deferring) { deferring->deferred_checks = nullptr; };
  const std::unique_ptr<Executor, decltype(restore)> guard(&executor, restore);
  executor.deferred_checks = this;
  calls();
}

void DeferredChecks::add(const Queue& queue, const void* finding, std::int64_t bytes, Judge judge) {
  if (blocks_.empty() || blocks_.back().used + bytes > block_bytes) {
    blocks_.push_back({.memory = queue.allocate(std::max(block_bytes, bytes))});
  }
  Block& block = blocks_.back();
  queue.copy(static_cast<char*>(block.memory.get()) + block.used, finding, bytes);
  block.entries.push_back({.offset = block.used, .judge = std::move(judge)});
  block.used += bytes;
}

CheckResult DeferredChecks::resolve(const Queue& queue) {
  CheckResult total{};
  for (const Block& block : std::exchange(blocks_, {})) {
    std::vector<char> findings(block.used);
    queue.download(findings.data(), block.memory.get(), block.used);
    for (const Entry& entry : block.entries) {
      total.merge(entry.judge(&findings[entry.offset]));
    }
  }
  return total;
}

}  // namespace certa::runtime
