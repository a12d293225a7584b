// The steps of a fused kernel that differ between the devices. A CPU interprets a program a block of indices at a time.
// A GPU interprets it an index to a thread, or runs a kernel that was compiled for it.
#pragma once

#include "arrays/lazy/program/interpreter.hpp"
#include "arrays/lazy/program/program.hpp"
#include "arrays/lazy/program/stage.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::lazy {

/// One run of a program.
struct KernelRun {
  const Program& program;
  /// It is in the device's memory.
  Findings* findings;
  /// The first level of the reduction that ends the program, if it has one.
  std::optional<ReductionLevel> level;
  /// False when a check has failed, since the compiled kernel may be the cause.
  bool may_compile;
  /// Whether each result is computed twice. The checksums of what the program verifies go to `read_balance`.
  bool checks;
  math::SharedSum read_balance;
};

/// `rows` is 0 unless the programs follow one another on each of that many rows.
inline std::vector<Stage> stages_of(std::span<const KernelRun> runs, std::int64_t rows) {
  std::vector<Stage> stages;
  stages.reserve(runs.size());
  for (const KernelRun& run : runs) {
    stages.push_back({.program = run.program,
                      .reducer = run.level ? std::optional(run.level->reducer) : std::nullopt,
                      .width = rows > 0 ? run.program.domain.size / rows : 0,
                      .checks = run.checks});
  }
  if (rows > 0) {
    find_kept_instructions(stages);
  }
  return stages;
}

class Backend {
 public:
  /// evaluate/schedule.hpp describes these two kinds of step.
  virtual void run_independent(const runtime::Queue& queue, std::span<const KernelRun> runs) const = 0;
  /// Returns false if the kernels had to run one after another over the whole array, and not together on each row.
  virtual bool run_on_rows(const runtime::Queue& queue, std::span<const KernelRun> runs) const = 0;
  virtual void run_upper_level(const runtime::Queue& queue, const ReductionLevel& level, Findings* findings) const = 0;
  /// Up to this size, copying a routine's arrays into a batch costs less than a call of its own.
  virtual std::int64_t max_batched_bytes() const = 0;
  /// Whether the interpreter follows a copy of the program in the device's memory, where it could change.
  virtual bool uploads_programs() const = 0;

 protected:
  ~Backend() = default;
};

const Backend& cpu_backend();
const Backend& cuda_backend();

inline const Backend& backend_for(const runtime::Queue& queue) { return queue.select(cpu_backend, cuda_backend)(); }

}  // namespace certa::arrays::lazy
