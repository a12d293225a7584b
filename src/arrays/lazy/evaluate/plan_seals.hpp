// Keeps the seals (runtime/seal.hpp) of the arrays that a plan reads and writes.
#pragma once

#include "arrays/lazy/evaluate/plan.hpp"
#include "arrays/lazy/evaluate/schedule.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::lazy {

/// Lets the last kernel of `steps` that reads at least half of an array verify it. For each index of its domain, it
/// then takes the checksum of the array's element of that number, which it or a neighbouring thread is loading anyway.
void verify_in_kernels(Plan& plan, std::span<const Step> steps);

/// The guard for a write of this many bytes into an existing array, whose seal may be null. If checks are off, the seal
/// loses its checksum.
Guard guard_for_update(const runtime::Queue& queue, runtime::Seal* seal, const void* memory, DType dtype,
                       std::int64_t bytes);

/// The seals' part in one attempt at a plan.
class PlanSeals {
 public:
  PlanSeals(const runtime::Queue& queue, Plan& plan)
      : queue_(queue), plan_(plan), pass_(queue), has_run_(plan.kernels.size()) {}

  /// Gives a slot that a kernel is about to fill a new seal.
  void begin(Slot& slot) const;
  /// Points the kernel's guards at the seals, and notes what it will read. Its operands must have their memory.
  void prepare(PlannedKernel& kernel);
  /// Notes that a view of a slot has been read.
  void note_read(const Slot& slot, const Layout& layout);
  /// Notes that a step's kernels have been queued. Unless they ran together, one may have read an array after another
  /// had verified it, so a pass does that again.
  void note_kernels(const Step& step, bool ran_together);
  /// Notes that a slot will not be read again.
  void note_last_read(const Slot& slot);
  /// Seals a slot that a routine has filled, unless the routine did.
  void seal_result(Slot& slot);

  /// Verifies and seals what has been noted, which must happen before any of it is freed.
  void run() { pass_.run(); }
  bool reads_buffers() const { return pass_.reads_buffers(); }

 private:
  void prepare_store(const Program& program, const Slot& slot, Instruction& instruction, Guard& guard) const;
  void prepare_gather(const Program& program, const Slot& slot, Guard& guard);

  const runtime::Queue& queue_;
  Plan& plan_;
  runtime::ChecksumPass pass_;
  std::vector<bool> has_run_;
};

}  // namespace certa::arrays::lazy
