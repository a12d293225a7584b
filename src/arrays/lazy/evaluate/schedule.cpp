// See schedule.hpp. A step's level is the length of the longest chain of steps that leads to it, so steps of one level
// are independent.
#include "arrays/lazy/evaluate/schedule.hpp"

#include <algorithm>

namespace certa::arrays::lazy {
namespace {

/// Below this many indices a kernel costs about as much to launch as to run.
constexpr std::int64_t large_domain = 1 << 16;
/// All the results of a step are in memory at once.
constexpr std::size_t max_members = 512;
/// Reordering a plan may cost this much memory.
constexpr std::int64_t max_extra_bytes = 256 << 20;
/// A step looks this far back for one to join, so that scheduling takes linear time.
constexpr std::size_t searched_steps = 8;

bool reduces_whole_rows(const PlannedKernel& kernel) {
  if (!kernel.reduction) {
    return false;
  }
  const math::LevelShape shape = math::LevelShape::first(kernel.reduction->lines);
  return shape.layout.inner == 1 && shape.accumulators == math::max_accumulators && shape.is_last();
}

/// Whether the operand's offset is the index divided by `repeats`, rounded down, for every index of the domain.
bool follows_index(const Operand& operand, const Domain& domain, std::int64_t repeats) {
  std::int64_t step = 1;
  for (int axis = domain.rank - 1; axis >= 0; step *= domain.extents[axis--].length) {
    const bool is_repeated = repeats % (step * domain.extents[axis].length) == 0;
    if (is_repeated ? operand.strides[axis] != 0 : step % repeats != 0 || operand.strides[axis] != step / repeats) {
      return false;
    }
  }
  return operand.origin == 0;
}

class Scheduler {
 public:
  Scheduler(const Plan& plan, std::int64_t max_batched_bytes)
      : plan_(plan), max_batched_bytes_(max_batched_bytes), slot_levels_(plan.slots.size()) {}

  std::vector<Step> run() {
    std::size_t call = 0;
    for (int kernel = 0; kernel <= std::ssize(plan_.kernels); ++kernel) {
      for (; call < plan_.calls.size() && plan_.calls[call].kernels_before == kernel; ++call) {
        add({.kind = Step::Kind::calls, .members = {static_cast<int>(call)}});
      }
      if (kernel < std::ssize(plan_.kernels)) {
        add_kernel(kernel);
      }
    }
    // The planner's own order needs the least memory, so it is given up only where that does not matter.
    if (temporary_bytes() <= max_extra_bytes && !std::ranges::is_sorted(entries_, {}, &Entry::level)) {
      std::ranges::stable_sort(entries_, {}, &Entry::level);
    }
    return with_finished_slots(merged_steps());
  }

 private:
  struct Entry {
    Step step;
    int level;
  };

  /// Calls `visit(slot, is_written)` for each slot that the step uses.
  template <class Visit>
  void for_each_slot(const Step& step, const Visit& visit) const {
    for (const int member : step.members) {
      if (step.kind == Step::Kind::calls) {
        for (const PlannedCall::Operand& operand : plan_.calls[member].operands) {
          visit(operand.slot, false);
        }
        visit(plan_.calls[member].result_slot, true);
        continue;
      }
      const PlannedKernel& kernel = plan_.kernels[member];
      for (const int slot : kernel.operand_slots) {
        if (slot >= 0) {
          visit(slot, plan_.slots[slot].producer == member);
        }
      }
      if (kernel.reduction) {
        visit(kernel.reduction->result_slot, true);
      }
    }
  }

  void add(Step step) {
    int level = 0;
    for_each_slot(step, [&](int slot, bool /*is_written*/) { level = std::max(level, slot_levels_[slot]); });
    for_each_slot(step, [&](int slot, bool is_written) {
      if (is_written) {
        slot_levels_[slot] = level + 1;
      }
    });
    entries_.push_back({.step = std::move(step), .level = level});
  }

  void add_kernel(int number) {
    if (entries_.empty() || !continues_rows(entries_.back().step, plan_.kernels[number])) {
      return add({.kind = Step::Kind::independent_kernels, .members = {number}});
    }
    Step step = std::move(entries_.back().step);
    entries_.pop_back();
    step.kind = Step::Kind::kernels_on_rows;
    step.members.push_back(number);
    add(std::move(step));
  }

  bool continues_rows(const Step& step, const PlannedKernel& kernel) const {
    if (step.kind == Step::Kind::calls || step.members.size() >= max_row_stages) {
      return false;
    }
    const PlannedKernel& first = plan_.kernels[step.members[0]];
    if (first.program.domain.size < large_domain || !reduces_whole_rows(first)) {
      return false;
    }
    const math::AxisLayout& rows = first.reduction->lines;
    const Domain& domain = kernel.program.domain;
    const bool has_same_rows =
        kernel.reduction
            ? reduces_whole_rows(kernel) && kernel.reduction->lines.length == rows.length && domain.size == rows.size()
            : domain.size == rows.size() || domain.size == rows.outer;
    return has_same_rows && std::ranges::all_of(kernel.program.instructions, [&](const Instruction& instruction) {
             if (instruction.opcode != Opcode::load && instruction.opcode != Opcode::gather) {
               return true;
             }
             const Slot& slot = plan_.slots[kernel.operand_slots[instruction.argument]];
             return slot.producer < step.members[0] ||
                    (instruction.opcode == Opcode::load && slot.value->size <= domain.size &&
                     follows_index(kernel.program.operands[instruction.argument], domain,
                                   domain.size / slot.value->size));
           });
  }

  std::int64_t temporary_bytes() const {
    std::int64_t bytes = 0;
    for (const Slot& slot : plan_.slots) {
      bytes += slot.is_kept || slot.memory ? 0 : std::min(slot.value->bytes(), max_extra_bytes + 1);
    }
    return bytes;
  }

  bool are_alike(const PlannedCall& a, const PlannedCall& b) const {
    const auto fits = [&](int slot, std::int64_t size) {
      return size > 0 && size * item_size(plan_.slots[slot].value->dtype) <= max_batched_bytes_;
    };
    const auto match = [&](const PlannedCall::Operand& x, const PlannedCall::Operand& y) {
      return x.layout.shape == y.layout.shape && x.layout.is_contiguous() && y.layout.is_contiguous() &&
             plan_.slots[x.slot].value->dtype == plan_.slots[y.slot].value->dtype && fits(x.slot, x.layout.size());
    };
    return a.routine->batch_options && a.routine->batch_options == b.routine->batch_options &&
           std::string_view(a.routine->name) == b.routine->name && std::ranges::equal(a.operands, b.operands, match) &&
           fits(a.result_slot, plan_.slots[a.result_slot].value->size);
  }

  /// `next` is of the same level, and has one member.
  bool can_join(const Step& step, const Step& next) const {
    if (step.kind != next.kind || step.kind == Step::Kind::kernels_on_rows) {
      return false;
    }
    const auto is_small = [&](const Step& kernels) {
      return plan_.kernels[kernels.members[0]].program.domain.size < large_domain;
    };
    return step.members.size() < max_members &&
           (step.kind == Step::Kind::calls ? are_alike(plan_.calls[step.members[0]], plan_.calls[next.members[0]])
                                           : is_small(step) && is_small(next));
  }

  std::vector<Step> merged_steps() {
    std::vector<Step> steps;
    std::size_t first_of_level = 0;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      first_of_level = i > 0 && entries_[i - 1].level == entries_[i].level ? first_of_level : steps.size();
      Step& next = entries_[i].step;
      const auto open = std::span(steps).last(std::min(steps.size() - first_of_level, searched_steps));
      const auto joined = std::ranges::find_if(open, [&](const Step& step) { return can_join(step, next); });
      if (joined != open.end()) {
        joined->members.push_back(next.members[0]);
      } else {
        steps.push_back(std::move(next));
      }
    }
    return steps;
  }

  std::vector<Step> with_finished_slots(std::vector<Step> steps) const {
    std::vector<bool> is_used_later(plan_.slots.size());
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      for_each_slot(*step, [&](int number, bool /*is_written*/) {
        const Slot& slot = plan_.slots[number];
        if (!is_used_later[number] && !slot.is_kept && slot_levels_[number] > 0) {
          step->finished_slots.push_back(number);
        }
        is_used_later[number] = true;
      });
    }
    return steps;
  }

  const Plan& plan_;
  std::int64_t max_batched_bytes_;
  std::vector<Entry> entries_;
  /// The level of the first step that can read each slot. It is 0 for one that the plan does not compute.
  std::vector<int> slot_levels_;
};

}  // namespace

std::vector<Step> schedule(const Plan& plan, std::int64_t max_batched_bytes) {
  return Scheduler(plan, max_batched_bytes).run();
}

}  // namespace certa::arrays::lazy
