// The steps of a fused kernel that differ between the devices. A CPU interprets a program a block of indices at a time.
// A GPU interprets it an index to a thread, or runs a kernel that was compiled for it.
#pragma once

#include "arrays/lazy/program/interpreter.hpp"
#include "arrays/lazy/program/program.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::lazy {

/// One run of a program.
struct KernelRun {
  const Program& program;
  Sample sample;
  /// It is in the device's memory.
  Findings* findings;
  /// The first level of the reduction that ends the program, if it has one.
  std::optional<ReductionLevel> level;
  /// False when a check has failed, since the compiled kernel may be the cause.
  bool may_compile;
};

class Backend {
 public:
  /// These two run programs, and then check their samples if the queue checks. evaluate/schedule.hpp describes both
  /// kinds of step.
  virtual void run_independent(const runtime::Queue& queue, std::span<const KernelRun> runs) const = 0;
  virtual void run_on_rows(const runtime::Queue& queue, std::span<const KernelRun> runs) const = 0;
  virtual void run_upper_level(const runtime::Queue& queue, const ReductionLevel& level, Findings* findings) const = 0;
  /// Up to this size, copying a routine's arrays into a batch costs less than a call of its own.
  virtual std::int64_t max_batched_bytes() const = 0;

 protected:
  ~Backend() = default;
};

const Backend& cpu_backend();
const Backend& cuda_backend();

inline const Backend& backend_for(const runtime::Queue& queue) { return queue.select(cpu_backend, cuda_backend)(); }

}  // namespace certa::arrays::lazy
