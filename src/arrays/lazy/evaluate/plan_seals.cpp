// See plan_seals.hpp. Each array is verified by the last kernel that reads it, or else by a pass after its last read.
#include "arrays/lazy/evaluate/plan_seals.hpp"

#include <algorithm>

namespace certa::arrays::lazy {
namespace {

/// The element of the sealed buffer at which the slot's memory begins.
Signed shift_of(const Slot& slot) {
  return !slot.seal ? 0
                    : (static_cast<const char*>(slot.memory.get()) - static_cast<const char*>(slot.seal->buffer())) /
                          item_size(slot.value->dtype);
}

/// The operand whose offset is the index, counted from the start of the slot's buffer.
Operand in_order_of_memory(const Domain& domain, const Slot& slot) {
  Operand operand{.data = nullptr, .origin = -shift_of(slot), .strides = {}};
  Signed stride = 1;
  for (int axis = domain.rank - 1; axis >= 0; stride *= domain.extents[axis--].length) {
    operand.strides[axis] = stride;
  }
  return operand;
}

/// Marks the kernel's load of the slot in the order of its memory, which is added if there is none.
void add_verifying_load(PlannedKernel& kernel, int number, const Slot& slot) {
  Program& program = kernel.program;
  const Operand wanted = in_order_of_memory(program.domain, slot);
  const auto found = std::ranges::find_if(program.instructions, [&](const Instruction& instruction) {
    if (instruction.opcode != Opcode::load || kernel.operand_slots[instruction.argument] != number) {
      return false;
    }
    const Operand& operand = program.operands[instruction.argument];
    return operand.origin == wanted.origin && std::ranges::equal(operand.strides, wanted.strides);
  });
  if (found != program.instructions.end()) {
    found->verifies = true;
    return;
  }
  // Every register is free at the start, and faults are counted from the end.
  program.instructions.insert(program.instructions.begin(), {.opcode = Opcode::load,
                                                             .verifies = true,
                                                             .dtype = slot.value->dtype,
                                                             .argument = static_cast<int>(program.operands.size())});
  program.operands.push_back(wanted);
  kernel.operand_slots.push_back(number);
}

/// Makes the kernel the verifier of each array that it suits, and that has none yet.
void verify_in_kernel(Plan& plan, int kernel_number) {
  PlannedKernel& kernel = plan.kernels[kernel_number];
  const Signed indices = kernel.program.domain.size;
  std::vector<int> read;
  for (const Instruction& instruction : kernel.program.instructions) {
    if (instruction.opcode != Opcode::load) {
      continue;
    }
    const int number = kernel.operand_slots[instruction.argument];
    Slot& slot = plan.slots[number];
    const bool is_computed = !slot.memory && slot.value->size > 0;
    if (slot.verifier < 0 && (is_computed || (slot.seal && slot.seal->is_active()))) {
      const Signed elements = is_computed ? slot.value->size : slot.seal->bytes() / item_size(slot.value->dtype);
      if (indices <= elements && elements <= 2 * indices) {
        slot.verifier = kernel_number;
        read.push_back(number);
      }
    }
  }
  for (const int number : read) {
    add_verifying_load(kernel, number, plan.slots[number]);
  }
}

}  // namespace

void verify_in_kernels(Plan& plan, std::span<const Step> steps) {
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const auto verify_in = [&](int kernel) { verify_in_kernel(plan, kernel); };
    if (step->kind == Step::Kind::independent_kernels) {
      std::for_each(step->members.rbegin(), step->members.rend(), verify_in);
    } else if (step->kind == Step::Kind::kernels_on_rows) {
      // These run as one kernel, whose later stages may not load the array at all.
      std::ranges::for_each(step->members, verify_in);
    }
  }
}

void PlanSeals::begin(Slot& slot) const {
  if (queue_.checks()) {
    slot.seal = std::make_shared<runtime::Seal>(queue_, slot.memory.get(), slot.value->bytes());
    slot.seal->restart(queue_);
  }
}

void PlanSeals::prepare(PlannedKernel& kernel) {
  Program& program = kernel.program;
  for (Instruction& instruction : program.instructions) {
    if (instruction.opcode != Opcode::load && instruction.opcode != Opcode::gather &&
        instruction.opcode != Opcode::store) {
      continue;
    }
    const Slot& slot = plan_.slots[kernel.operand_slots[instruction.argument]];
    if (instruction.opcode == Opcode::store) {
      prepare_store(program, slot, instruction, program.guards[instruction.guard]);
    } else if (instruction.verifies) {
      pass_.verify_from(*slot.seal, program.domain.size * item_size(instruction.dtype));
    } else if ((slot.verifier >= 0 && !has_run_[slot.verifier]) || !runtime::must_verify(queue_, slot.seal)) {
      continue;
    } else if (instruction.opcode == Opcode::gather) {
      prepare_gather(program, slot, program.guards[instruction.guard]);
    } else {
      const Operand& operand = program.operands[instruction.argument];
      std::array<Signed, max_rank> shape{};
      std::ranges::transform(program.domain.extents, shape.begin(), &Extent::length);
      const std::int64_t item = item_size(instruction.dtype);
      pass_.verify(*slot.seal,
                   runtime::footprint_of(*slot.seal, static_cast<const char*>(operand.data) + operand.origin * item,
                                         item, std::span(shape).first(program.domain.rank), operand.strides));
    }
  }
}

void PlanSeals::prepare_store(const Program& program, const Slot& slot, Instruction& instruction, Guard& guard) const {
  const Signed bytes = program.domain.size * item_size(instruction.dtype);
  instruction.replaces = slot.producer < 0 && runtime::must_verify(queue_, slot.seal);
  guard = slot.producer < 0 ? guard_for_update(queue_, slot.seal.get(), slot.memory.get(), instruction.dtype, bytes)
                            : Guard{.checksum = slot.seal ? slot.seal->sum() : math::SharedSum{}};
}

void PlanSeals::prepare_gather(const Program& program, const Slot& slot, Guard& guard) {
  const std::int64_t item = item_size(slot.value->dtype);
  const runtime::Footprint span{.first = (guard.lowest + shift_of(slot)) * item,
                                .run_bytes = (guard.highest - guard.lowest + 1) * item};
  // A block costs several times as much when one thread verifies it alone.
  constexpr std::int64_t cost_of_block = 8 * math::checksum_block_bytes;
  const bool is_sparse = slot.value->is_ready() && span.run_bytes > runtime::bytes_worth_a_launch(queue_) &&
                         program.domain.size < span.run_bytes / cost_of_block;
  guard.block_sums = is_sparse ? slot.seal->require_block_sums(queue_) : nullptr;
  guard.bytes = slot.seal->bytes();
  guard.shift = shift_of(slot);
  if (!is_sparse) {
    pass_.verify(*slot.seal, span);
  }
}

void PlanSeals::note_read(const Slot& slot, const Layout& layout) {
  if (runtime::must_verify(queue_, slot.seal)) {
    const std::int64_t item = item_size(slot.value->dtype);
    pass_.verify(*slot.seal,
                 runtime::footprint_of(*slot.seal, static_cast<const char*>(slot.memory.get()) + layout.offset * item,
                                       item, {layout.shape.data(), layout.shape.size()},
                                       {layout.strides.data(), layout.strides.size()}));
  }
}

void PlanSeals::note_kernels(const Step& step, bool ran_together) {
  for (const int kernel : step.members) {
    has_run_[kernel] = true;
    for (const int number : plan_.kernels[kernel].operand_slots) {
      if (!ran_together && number >= 0 && plan_.slots[number].verifier == kernel) {
        pass_.verify_from(*plan_.slots[number].seal, 0);
      }
    }
  }
}

void PlanSeals::note_last_read(const Slot& slot) {
  if (slot.memory && runtime::must_verify(queue_, slot.seal)) {
    pass_.verify_late_reads(*slot.seal);
  }
}

void PlanSeals::seal_result(Slot& slot) {
  if (queue_.checks() && !(slot.seal && slot.seal->is_active())) {
    slot.seal = std::make_shared<runtime::Seal>(queue_, slot.memory.get(), slot.value->bytes());
    pass_.renew(*slot.seal);
  }
}

Guard guard_for_update(const runtime::Queue& queue, runtime::Seal* seal, const void* memory, DType dtype,
                       std::int64_t bytes) {
  if (seal == nullptr || !seal->is_active()) {
    return {};
  }
  if (!queue.checks()) {
    seal->clear();
    return {};
  }
  // It is cheaper to make the blocks' checksums again, if they are wanted, than to keep them through a large write.
  if (4 * bytes > seal->bytes()) {
    seal->drop_block_sums();
  }
  return {.checksum = seal->sum(),
          .block_sums = seal->block_sums(),
          .shift = (static_cast<const char*>(memory) - static_cast<const char*>(seal->buffer())) / item_size(dtype)};
}

}  // namespace certa::arrays::lazy
