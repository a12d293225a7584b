// A trial makes the call with the fault, and judges it and the next call against the baseline.
#include "faults/campaign/library_trial.hpp"

#include <fmt/core.h>

#include "cuda/failures.hpp"
#include "faults/campaign/hooks.hpp"
#include "faults/campaign/memory_faults.hpp"
#include "runtime/executor.hpp"

namespace certa::testing::faults {
namespace {

bool names_the_cause(Fault fault, ErrorCode code) {
  using enum ErrorCode;
  switch (fault) {
    case Fault::device_allocation:
    case Fault::host_allocation: return code == out_of_memory;
    case Fault::watchdog: return code == watchdog_timeout || code == device_lost;
    case Fault::lost_device: return code == kernel_fault || code == hardware_fault || code == device_lost;
    case Fault::missing_library: return code == library_missing || code == no_driver;
    // An index that is corrupted or was never written may send a later kernel to an illegal address.
    default: return code == check_failed || code == wrong_answer || code == kernel_fault || code == device_lost;
  }
}

struct Attempt {
  Strike strike;
  Answer answer;
  std::optional<Error> error;
};

/// It disarms before the campaign allocates anything of its own.
Attempt attempt(const Plan& plan, const std::function<std::vector<Array>()>& call) {
  Attempt made;
  try {
    arm(plan);
    const std::vector<Array> results = call();
    made.strike = disarm();
    made.answer = answer_of(results);
  } catch (...) {
    made.strike = disarm();
    made.error = current_error();
  }
  return made;
}

/// A context and a prepared call. Trials of data corruption pass one on, which makes them cheap.
struct Setting {
  const Workload* workload;
  bool may_move;
  Call call;
  std::optional<Context> context{};
};

Plan without_fault(Plan plan) {
  plan.fault = Fault::none;
  return plan;
}

ContextOptions options_for(const Plan& plan) {
  const Device named_device = plan.on_gpu ? Device::cuda() : Device::cpu();
  return {.device = plan.may_move ? Device::automatic() : named_device, .threads = 1, .check = plan.check};
}

std::shared_ptr<Setting> new_setting(const Workload& workload, const Plan& plan) {
  const auto setting = std::make_shared<Setting>(&workload, plan.may_move, workload.prepare({}));
  // A library can be hidden only before it is first loaded, which making a context may do.
  if (plan.fault == Fault::missing_library) {
    return setting;
  }
  Context& context = setting->context.emplace(options_for(plan));
  if (plan.memory == Memory::stale) {
    attempt(without_fault(plan), [&] { return workload.prepare({.variant = 1})(context); });
  } else if (plan.reuses_context || plan.fault == Fault::bit_at_rest) {
    attempt(without_fault(plan), [&] { return setting->call(context); });
  }
  return setting;
}

/// Has certa make the operands, and then flips a bit in memory that it has allocated since `older_blocks`.
Call prepare_with_flipped_bit(Setting& setting, const Plan& plan, std::int64_t older_blocks, bool& has_struck) {
  Call call;
  attempt(without_fault(plan), [&] {
    call = setting.workload->prepare({.maker = &*setting.context});
    return std::vector<Array>();
  });
  std::optional<cuda::Scope> scope;
  if (setting.context->device().is_cuda()) {
    scope.emplace(setting.context->executor().stream().gpu(), "flipping a bit");
  }
  has_struck = call && flip_a_bit_at_rest(scope ? copy_on_gpu : copy_on_host, older_blocks, plan.seed);
  return has_struck ? call : setting.call;
}

bool has_lost_cuda() {
  try {
    cuda::throw_if_lost();
    return false;
  } catch (const Error&) {
    return true;
  }
}

std::string largest_difference(const Answer& found, std::span<const double> expected) {
  if (found.size() != expected.size()) {
    return fmt::format("{} numbers for {}", found.size(), expected.size());
  }
  std::size_t worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    worst = std::fabs(found[i] - expected[i]) > std::fabs(found[worst] - expected[worst]) ? i : worst;
  }
  return fmt::format("number {} is {} for {}", worst, found[worst], expected[worst]);
}

/// certa cannot know what a user's code should give, nor tell a wrong result from one that changed as it was stored.
bool is_in_users_code(const Workload& workload, const Plan& plan, std::string_view place) {
  if (workload.users_code == UsersCode::kernel) {
    // The kernel overwrites its array, so nothing can verify that array after the kernel has read it.
    const bool strikes_as_it_starts = plan.fault == Fault::bit_in_copy && !place.starts_with("the download");
    return (corrupts_a_kernel(plan.fault) || strikes_as_it_starts) && !place.starts_with("certa_");
  }
  // A functor is inlined into certa's loop, so the two cannot be told apart.
  return workload.users_code == UsersCode::functor && plan.fault == Fault::wrong_arithmetic && !plan.on_gpu &&
         plan.check != Check::strict;
}

}  // namespace

Outcome run_library_trial(const Workload& workload, const Baseline& baseline, const Plan& plan) {
  static std::shared_ptr<Setting> kept;
  if (kept && (kept->workload != &workload || kept->may_move != plan.may_move)) {
    kept = nullptr;
  }
  if (plan.reuses_context && !kept) {
    kept = new_setting(workload, plan);
  }
  const std::int64_t older_blocks = blocks_watched();
  const std::shared_ptr<Setting> setting = plan.reuses_context ? kept : new_setting(workload, plan);

  bool struck_at_rest = false;
  const Call call = plan.fault == Fault::bit_at_rest
                        ? prepare_with_flipped_bit(*setting, plan, older_blocks, struck_at_rest)
                        : setting->call;
  const auto make_call = [&] {
    return call(setting->context ? *setting->context : setting->context.emplace(options_for(plan)));
  };
  const Attempt broken = attempt(plan, make_call);
  // Nothing that the fault left behind may corrupt the next call. If the context is kept, the next trial makes that.
  const Attempt next = plan.reuses_context && !broken.error ? broken : attempt(without_fault(plan), make_call);
  const bool is_next_apart = !plan.reuses_context || broken.error;
  const std::string place = struck_at_rest ? "rest" : broken.strike.place;

  const std::span expected(baseline.expected.data(), baseline.size);
  const auto is_wrong = [&](const Attempt& made) { return !made.error && !workload.accepts(made.answer, expected); };
  const auto misleads = [&](const Attempt& made) {
    return made.error && made.error->code() != baseline.failure &&
           (!names_the_cause(plan.fault, made.error->code()) || made.error->remedy().empty());
  };
  Outcome outcome{.is_in_users_code = is_in_users_code(workload, plan, place), .chances = broken.strike.chances};
  // An array that changed at rest stays changed. Any other failure that lasts may be the process's.
  const bool still_fails = next.error && next.error->code() != baseline.failure &&
                           !(struck_at_rest && next.error->code() == ErrorCode::check_failed);
  outcome.ends_process = sticky_status() != 0 || still_fails || has_lost_cuda();
  if (is_wrong(broken) || is_wrong(next)) {
    outcome.ending = Ending::silently_wrong;
  } else if ((misleads(broken) && !outcome.is_in_users_code) || misleads(next)) {
    outcome.ending = Ending::misleading_error;
  } else if (place.empty()) {
    outcome.ending = Ending::spared;
  } else {
    outcome.ending = broken.error ? Ending::clear_error : Ending::right;
  }
  const std::optional<Error>& error = broken.error && !misleads(next) ? broken.error : next.error;
  const std::string finding = outcome.ending == Ending::silently_wrong
                                  ? largest_difference((is_wrong(next) ? next : broken).answer, expected)
                              : error ? error->message()
                                      : "no error";
  outcome.set_note(fmt::format(
      "at {}{}: {}", place, is_next_apart && (is_wrong(next) || misleads(next)) ? ", in the next call" : "", finding));
  return outcome;
}

Outcome find_baseline(const Workload& workload, Baseline& baseline, bool on_gpu) {
  const Answer expected = workload.expected();
  baseline.size = expected.size();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    baseline.expected.at(i) = expected[i];
  }
  Context context(on_gpu ? Device::cuda() : Device::cpu());
  const Attempt clean = attempt({}, [&] { return workload.prepare({})(context); });
  baseline.failure = clean.error ? std::optional(clean.error->code()) : std::nullopt;
  Outcome outcome{clean.error || workload.accepts(clean.answer, expected) ? Ending::right : Ending::silently_wrong};
  outcome.set_note("the answer is not the CPU's");
  return outcome;
}

}  // namespace certa::testing::faults
