#include "core/worker.hpp"

#include <fmt/core.h>

#include <cstring>
#include <random>

#include "core/hash.hpp"

namespace certa::core {

Worker::Worker(Executor& executor, Device device, std::string_view operation, const Embedded& kernels)
    : operation_(operation), executor_(executor), kernels_(kernels) {
  if (device.is_cuda()) {
    scope_.emplace(executor.stream().gpu(), operation);
  }
}

std::int64_t Worker::available(std::int64_t wanted) const {
  if (!on_gpu()) {
    return std::numeric_limits<std::int64_t>::max();
  }
  // Some is left for the vendor's library. The pool's idle memory is not counted, which errs on the safe side.
  const std::int64_t budget = executor_.budget().available();
  return wanted < 256 << 20
             ? budget
             : std::min(budget, std::max<std::int64_t>(executor_.stream().gpu().free_memory() / 10 * 8, 256 << 20));
}

std::shared_ptr<void> Worker::allocate(std::int64_t bytes) const {
  return on_gpu() ? executor_.stream().allocate(bytes) : allocate_on_host(bytes);
}

Array Worker::array(DType dtype, Shape shape) const {
  const std::shared_ptr<void> memory = allocate(bytes_of(dtype, shape));
  return Array::borrow(memory.get(), dtype, std::move(shape), {}, device(), [memory] {});
}

void Worker::require_that(bool holds, std::string_view otherwise) const {
  if (!holds) {
    throw failed_check(operation_, device(), otherwise);
  }
}

void Worker::zero(void* data, std::int64_t bytes) const {
  if (bytes > 0) {
    on_gpu() ? executor_.stream().zero(data, bytes) : static_cast<void>(std::memset(data, 0, bytes));
  }
}

void Worker::upload(void* to, const void* from, std::int64_t bytes) const {
  executor_.stream().upload(to, from, bytes);
}

void Worker::download(void* to, const void* from, std::int64_t bytes) const {
  on_gpu() ? executor_.stream().download(to, from, bytes) : static_cast<void>(std::memcpy(to, from, bytes));
}

void Worker::copy(void* to, const void* from, std::int64_t bytes) const {
  if (bytes > 0) {
    on_gpu() ? executor_.stream().copy_on_device(to, from, bytes) : static_cast<void>(std::memcpy(to, from, bytes));
  }
}

std::string Worker::kernel_name(const char* name, char type_letter) {
  return type_letter != 0 ? fmt::format("certa_{}_{}", name, type_letter) : fmt::format("certa_{}", name);
}

void Worker::wait() const {
  if (on_gpu()) {
    executor_.stream().synchronize();
  }
}

std::uint64_t fresh_seed() {
  thread_local std::uint64_t state = std::uint64_t{std::random_device()()} << 32;
  return random_word(0, ++state);
}

Verdict open_verdict(const Worker& worker, std::string method, std::string check) {
  return {std::move(method), worker.checks() ? std::move(check) : "", worker.checks() ? Outcome::passed : Outcome::off,
          0, 1};
}

void add_findings(Verdict& verdict, const Findings& findings) {
  verdict.residual = std::max(verdict.residual, findings.finished != 0 ? findings.worst : HUGE_VAL);
  if (findings.inconclusive > 0) {
    verdict.outcome = Outcome::inconclusive;
  }
}

void require_floating(std::string_view operation, DType dtype) {
  if (dtype != DType::float32 && dtype != DType::float64 && !is_complex(dtype)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("{}: an operand holds {}", operation, name(dtype)),
                "Pass float32, float64, complex64 or complex128.");
  }
}

}  // namespace certa::core
