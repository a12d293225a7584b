// Runs plans. A kernel never writes memory that the plan reads, so any attempt can be repeated.
#include "arrays/lazy/evaluate/run_plan.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "arrays/lazy/backend.hpp"
#include "arrays/lazy/cuda/kernel_list.hpp"
#include "arrays/lazy/evaluate/call_runner.hpp"
#include "arrays/lazy/evaluate/evaluator.hpp"
#include "arrays/lazy/evaluate/schedule.hpp"

namespace certa::arrays::lazy {
namespace {

using runtime::Queue;

CheckWeights random_weights() {
  const Unsigned tag = runtime::fresh_seed() | 1;
  return {.tag = tag, .real = 0.5 + static_cast<double>(tag >> 12) * 0x1p-53, .minus_one = -1, .all_ones = -1};
}

/// How much an attempt takes on trust. Each value gives up one more thing.
enum class Trust { in_everything, not_in_calls, not_in_compiled_kernels };

class PlanRunner {
 public:
  PlanRunner(Context& context, const Queue& queue, Plan& plan, Trust trust)
      : queue_(queue),
        backend_(backend_for(queue)),
        plan_(plan),
        trust_(trust),
        seals_(queue, plan),
        calls_(context, queue, plan, seals_) {}

  /// Returns nothing if a deferred check was inconclusive, as only a call that waits can find the reason.
  std::optional<runtime::AttemptReport> run(PlanResult& result) {
    findings_.resize(plan_.kernels.size());
    findings_on_device_ = queue_.allocate(findings_bytes());
    queue_.zero(findings_on_device_.get(), findings_bytes());
    const bool is_first_attempt = trust_ == Trust::in_everything;
    const std::vector<Step> steps = schedule(plan_, is_first_attempt ? backend_.max_batched_bytes() : 0);
    if (is_first_attempt && queue_.checks()) {
      verify_in_kernels(plan_, steps);
    }
    for (const Step& step : steps) {
      if (step.kind != Step::Kind::calls) {
        run_kernels(step);
      } else if (is_first_attempt && CallRunner::is_short(plan_.calls[step.members[0]])) {
        calls_.run_ahead(step.members);
      } else if (is_sound_so_far()) {
        std::ranges::for_each(step.members, [&](int call) { calls_.run(call); });
      } else {
        break;
      }
      for (const int slot : step.finished_slots) {
        seals_.note_last_read(plan_.slots[slot]);
      }
      if (!step.finished_slots.empty() && seals_.reads_buffers()) {
        seals_.run();
      }
      for (const int slot : step.finished_slots) {
        plan_.slots[slot].memory = nullptr;
      }
    }
    for (const Slot& slot : plan_.slots) {
      seals_.note_last_read(slot);
    }
    if (!is_sound_so_far() && calls_.verdict().is_inconclusive()) {
      return std::nullopt;
    }
    runtime::AttemptReport report = described();
    result.findings = std::move(findings_);
    result.doubtful_calls = std::move(calls_.doubtful_calls);
    result.report.retries = calls_.retries;
    return report;
  }

 private:
  std::int64_t findings_bytes() const { return std::ssize(findings_) * std::int64_t{sizeof(Findings)}; }

  /// Waits for the device. A routine must not be given the leavings of a fault, as its own errors would then mislead.
  bool is_sound_so_far() {
    seals_.run();
    const runtime::CheckResult of_calls = calls_.verdict();
    if (findings_.empty()) {
      queue_.wait();
    } else {
      queue_.download(findings_.data(), findings_on_device_.get(), findings_bytes());
    }
    require_intact_reads();
    queue_.require_that(!of_calls.failed(), "the check of a product, a transform or a sort failed");
    return !of_calls.is_inconclusive() && std::ranges::none_of(findings_, [&](const Findings& found) {
      return (found.has_failed != 0 && queue_.checks()) || found.fault_from_end != 0;
    });
  }

  /// On a GPU, what changed may be the program of an assignment. That may have written to any part of its target, which
  /// a retry would not undo.
  void require_intact_reads() {
    try {
      runtime::require_intact_reads(queue_.executor(), queue_.operation());
    } catch (const Error&) {
      plan_.lasting_failure = plan_.assigns && backend_.uploads_programs() ? std::current_exception() : nullptr;
      throw;
    }
  }

  runtime::AttemptReport described() const {
    runtime::AttemptReport report = queue_.begin_report("", "");
    if (!plan_.kernels.empty() || plan_.calls.empty()) {
      const bool reduces =
          std::ranges::any_of(plan_.kernels, [](const PlannedKernel& kernel) { return kernel.reduction.has_value(); });
      report = queue_.begin_report(
          plan_.kernels.size() == 1 ? "1 fused kernel" : fmt::format("{} fused kernels", plan_.kernels.size()),
          reduces ? "every term computed twice, and a second accumulator" : "every element computed twice");
    }
    report.add(runtime::CheckResult::exact(std::ranges::none_of(findings_, &Findings::has_failed)));
    calls_.describe_in(report);
    return report;
  }

  void* memory_of(int number, int kernel) {
    Slot& slot = plan_.slots[number];
    if (slot.producer == kernel) {
      slot.memory = slot.memory ? slot.memory : queue_.allocate(slot.value->bytes());
      seals_.begin(slot);
    }
    return slot.memory.get();
  }

  void run_kernels(const Step& step) {
    std::vector<KernelRun> runs;
    runs.reserve(step.members.size());
    std::vector<std::shared_ptr<void>> partials;
    for (const int number : step.members) {
      KernelRun& run = runs.emplace_back(prepare(number));
      if (run.level) {
        run.level->output = partials.emplace_back(output_of(*run.level, number)).get();
      }
    }
    bool ran_together = true;
    if (step.kind == Step::Kind::kernels_on_rows) {
      ran_together = backend_.run_on_rows(queue_, runs);
    } else {
      backend_.run_independent(queue_, runs);
    }
    seals_.note_kernels(step, ran_together);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      for (std::optional<ReductionLevel>& level = runs[i].level; level && !level->shape.is_last();) {
        level->shape = level->shape.next();
        level->below = level->output;
        level->output = partials.emplace_back(output_of(*level, step.members[i])).get();
        backend_.run_upper_level(queue_, *level, runs[i].findings);
      }
    }
  }

  KernelRun prepare(int number) {
    PlannedKernel& kernel = plan_.kernels[number];
    for (std::size_t i = 0; i < kernel.operand_slots.size(); ++i) {
      kernel.program.operands[i].data =
          kernel.operand_slots[i] < 0 ? nullptr : memory_of(kernel.operand_slots[i], number);
    }
    seals_.prepare(kernel);
    KernelRun run{.program = kernel.program,
                  .findings = static_cast<Findings*>(findings_on_device_.get()) + number,
                  .level = std::nullopt,
                  .may_compile = trust_ != Trust::not_in_compiled_kernels,
                  .checks = queue_.checks(),
                  .read_balance = queue_.checks() ? queue_.read_balance() : math::SharedSum{}};
    if (const std::optional<FusedReduction>& reduction = kernel.reduction) {
      run.level = {.reducer = reduction->reducer,
                   .shape = math::LevelShape::first(reduction->lines),
                   .weights = random_weights(),
                   .line_length = reduction->lines.length,
                   .reports_faults = reduction->reports_faults,
                   .below = nullptr,
                   .output = nullptr};
    }
    return run;
  }

  /// The last level of a reduction writes the kernel's result, and any other writes partial results.
  std::shared_ptr<void> output_of(ReductionLevel& level, int kernel) {
    if (level.shape.is_last()) {
      const int slot = plan_.kernels[kernel].reduction->result_slot;
      memory_of(slot, kernel);
      level.checksum = queue_.checks() ? plan_.slots[slot].seal->sum() : math::SharedSum{};
      return plan_.slots[slot].memory;
    }
    return queue_.allocate(level.shape.chunks() *
                           visit_reducer(level.reducer, []<class State>(State) { return sizeof(Partial<State>); }));
  }

  const Queue& queue_;
  const Backend& backend_;
  Plan& plan_;
  Trust trust_;
  PlanSeals seals_;
  CallRunner calls_;
  std::vector<Findings> findings_;
  std::shared_ptr<void> findings_on_device_;
};

/// Arrays stay where they are, so a failure never moves the work to another device.
Report run_on(Context& context, Device device, std::string_view operation, runtime::Cancellation cancellation,
              const std::function<runtime::AttemptReport(const Queue&)>& attempt) {
  const runtime::Inputs inputs = runtime::inputs_that_stay_on(device);
  return runtime::run_checked(context.executor(), operation, inputs, [&](Device /*same*/) {
    return attempt(Queue(context.executor(), device, operation, cancellation));
  });
}

}  // namespace

PlanResult run_plan(Context& context, Device device, std::string_view operation, Plan& plan) {
  PlanResult result;
  Trust trust = Trust::in_everything;
  const auto attempt = [&](const Queue& queue) {
    if (plan.lasting_failure) {
      std::rethrow_exception(plan.lasting_failure);
    }
    std::optional<runtime::AttemptReport> report =
        PlanRunner(context, queue, plan, std::exchange(trust, Trust::not_in_compiled_kernels)).run(result);
    return report ? *std::move(report) : PlanRunner(context, queue, plan, Trust::not_in_calls).run(result).value();
  };
  Report report = run_on(context, device, operation,
                         plan.assigns ? runtime::Cancellation::ignored : runtime::Cancellation::honoured, attempt);
  report.retries += result.report.retries;
  result.report = std::move(report);
  return result;
}

Report run_scatter(Context& context, Device device, std::string_view operation, const View& target, const View& offsets,
                   const View& values) {
  // The table of winners spans the offsets that the target's view can have.
  const auto [lowest, highest] = target.layout.reach();
  const Array offset_array = array_of(offsets, device);
  const Array value_array = array_of(values, device);
  runtime::verify_now(context, operation, {&offset_array, &value_array});
  const std::int64_t count = offsets.value->size;
  return run_on(
      context, device, operation, runtime::Cancellation::ignored,
      [&, lowest = lowest, highest = highest](const Queue& queue) {
        const std::shared_ptr<void> winners = queue.allocate((highest - lowest + 1) * sizeof(unsigned long long));
        const std::shared_ptr<void> findings = queue.allocate(sizeof(Findings));
        queue.zero(findings.get(), sizeof(Findings));
        Scatter scatter{.pass = {},
                        .dtype = target.dtype(),
                        .target = {.data = target.value->memory.get(), .origin = target.layout.offset, .strides = {}},
                        .offsets = static_cast<const Signed*>(offsets.value->memory.get()),
                        .count = count,
                        .values = {.data = values.value->memory.get(), .origin = 0, .strides = {}},
                        .winners = static_cast<unsigned long long*>(winners.get()) - lowest,
                        .findings = static_cast<Findings*>(findings.get())};
        const auto run_pass = [&](Scatter::Pass pass) {
          scatter.pass = pass;
          queue.run(scatter, count, /*cost=*/8);
        };
        run_pass(Scatter::Pass::clear);
        run_pass(Scatter::Pass::claim);
        const Guard guard = guard_for_update(queue, target.value->seal.get(), scatter.target.data, scatter.dtype,
                                             count * item_size(scatter.dtype));
        queue.reduce(StoreWinners{.scatter = scatter, .guard = guard}, count);
        if (queue.checks()) {
          run_pass(Scatter::Pass::check);
        }
        runtime::verify(queue, offset_array);
        runtime::verify(queue, value_array);
        runtime::AttemptReport report =
            queue.begin_report("a scatter in which the last value wins", "every element read back");
        report.add(runtime::CheckResult::exact(queue.read(scatter.findings).has_failed == 0));
        return report;
      });
}

}  // namespace certa::arrays::lazy
