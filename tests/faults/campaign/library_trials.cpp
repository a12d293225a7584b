// Faults in calls of the library.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <random>

#include "faults/campaign/trial.hpp"
#include "faults/workloads.hpp"

namespace certa::testing::faults {
namespace {

/// The answer and the failure, if any, of a call with no fault. A child finds them, so that this process loads nothing.
struct Baseline {
  std::optional<ErrorCode> failure;
  std::size_t size;
  std::array<double, 1 << 18> expected;
};

constexpr std::array library_faults{Fault::idle_kernel,       Fault::flipped_bit,     Fault::corrupted_transfer,
                                    Fault::device_allocation, Fault::host_allocation, Fault::watchdog,
                                    Fault::lost_device,       Fault::missing_library};

/// A lost device stays lost, and a library can be hidden only before it is first loaded.
bool needs_own_process(Fault fault) {
  return fault == Fault::watchdog || fault == Fault::lost_device || fault == Fault::missing_library;
}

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
Attempt attempt(const std::function<std::vector<Array>()>& call) {
  try {
    const std::vector<Array> results = call();
    return {disarm(), answer_of(results), {}};
  } catch (...) {
    return {disarm(), {}, current_error()};
  }
}

Outcome run_trial(const Workload& workload, const Baseline& baseline, const Plan& plan) {
  // A quarter of the GPU's trials leave the device to be chosen, so that the call may move to the CPU.
  const bool may_move = plan.on_gpu && !workload.needs_gpu() && plan.seed % 4 == 3;
  const Device named_device = plan.on_gpu ? Device::cuda() : Device::cpu();
  const ContextOptions options{.device = may_move ? Device::automatic() : named_device,
                               .threads = 1,
                               .check = plan.fault == Fault::corrupted_transfer ? Check::strict : Check::on};
  const Call call = workload.prepare(0);
  std::optional<Context> context;
  if (plan.fault != Fault::missing_library) {
    context.emplace(options);
    attempt([&] { return plan.memory == Memory::stale ? workload.prepare(1)(*context) : std::vector<Array>(); });
  }
  const Attempt broken = attempt([&] {
    arm(plan);
    return call(context ? *context : context.emplace(options));
  });
  const Strike& strike = broken.strike;
  // Nothing that the fault left behind may corrupt the next call.
  const Attempt next = attempt([&] { return call(context ? *context : context.emplace(options)); });

  const Answer expected(baseline.expected.begin(), baseline.expected.begin() + baseline.size);
  const auto is_wrong = [&](const Attempt& made) { return !made.error && !workload.accepts(made.answer, expected); };
  const auto misleads = [&](const Attempt& made) {
    return made.error && made.error->code() != baseline.failure &&
           (!names_the_cause(plan.fault, made.error->code()) || made.error->remedy().empty());
  };
  Outcome outcome{.chances = strike.chances};
  outcome.ends_process = sticky_status() != 0 || (next.error && next.error->code() != baseline.failure) ||
                         (may_move && Context().device() == Device::cpu());
  if (is_wrong(broken) || is_wrong(next)) {
    outcome.ending = Ending::silently_wrong;
  } else if (misleads(broken) || misleads(next)) {
    outcome.ending = Ending::misleading_error;
  } else if (strike.place.empty()) {
    outcome.ending = Ending::spared;
  } else {
    outcome.ending = broken.error ? Ending::clear_error : Ending::right;
  }
  const bool has_no_check = workload.needs_gpu() && plan.fault == Fault::idle_kernel;
  const bool is_unwatched = plan.fault == Fault::flipped_bit && !workload.unwatched.empty() &&
                            std::regex_search(strike.place, std::regex(workload.unwatched));
  outcome.within_reach = !has_no_check && !is_unwatched;
  const std::optional<Error>& error = broken.error && !misleads(next) ? broken.error : next.error;
  outcome.set_note(fmt::format("at {}{}: {}", strike.place,
                               is_wrong(next) || misleads(next) ? ", in the next call" : "",
                               error ? error->message() : "no error"));
  return outcome;
}

Outcome find_baseline(const Workload& workload, Baseline& baseline, bool on_gpu) {
  const Answer expected = workload.expected();
  baseline.size = expected.size();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    baseline.expected.at(i) = expected[i];
  }
  Context context(on_gpu ? Device::cuda() : Device::cpu());
  const Attempt clean = attempt([&] { return workload.prepare(0)(context); });
  baseline.failure = clean.error ? std::optional(clean.error->code()) : std::nullopt;
  Outcome outcome{clean.error || workload.accepts(clean.answer, expected) ? Ending::right : Ending::silently_wrong};
  outcome.set_note("the answer is not the CPU's");
  return outcome;
}

/// Chooses `max_points` of the chances at random, or all of them if there are no more.
std::vector<std::int64_t> points_among(std::int64_t chances, std::int64_t max_points, std::mt19937_64& random) {
  std::vector<std::int64_t> points(chances);
  std::iota(points.begin(), points.end(), 0);
  std::ranges::shuffle(points, random);
  points.resize(std::min(chances, max_points));
  return points;
}

std::vector<Plan> plans_for(Fault fault, std::int64_t chances, std::mt19937_64& random) {
  std::vector<Plan> plans;
  const auto add = [&](std::int64_t max_points, bool lasts, Memory memory) {
    for (const std::int64_t point : points_among(chances, max_points, random)) {
      plans.push_back({.fault = fault, .point = point, .lasts = lasts, .memory = memory, .seed = random()});
    }
  };
  switch (fault) {
    case Fault::idle_kernel:
      for (const Memory memory : {Memory::zeros, Memory::noise, Memory::stale}) {
        add(32, memory == Memory::zeros, memory);
      }
      add(32, false, Memory::zeros);
      break;
    case Fault::flipped_bit:
      while (chances > 0 && plans.size() < 64) {
        add(64, false, Memory::noise);
      }
      break;
    case Fault::corrupted_transfer:
      add(32, false, Memory::noise);
      add(32, true, Memory::noise);
      break;
    case Fault::device_allocation:
      add(chances, false, Memory::noise);
      add(chances, true, Memory::noise);
      break;
    case Fault::watchdog:
    case Fault::lost_device: add(2, false, Memory::noise); break;
    default: add(chances, fault == Fault::missing_library, Memory::noise);
  }
  return plans;
}

}  // namespace

std::vector<Trial> library_trials(bool on_gpu, const std::regex& only, std::uint64_t seed, int jobs) {
  // A fault at a point that no call reaches counts the chances for it.
  constexpr std::int64_t never = -1;
  const std::array counted{Fault::missing_library, Fault::host_allocation, Fault::device_allocation, Fault::flipped_bit,
                           Fault::corrupted_transfer};
  std::vector<Trial> baselines;
  std::vector<Trial> counts;
  for (const Workload& workload : workloads()) {
    if (std::regex_search(workload.name, only) && (on_gpu || !workload.needs_gpu())) {
      auto* const baseline = static_cast<Baseline*>(shared_memory(sizeof(Baseline)));
      const int batch = on_gpu ? static_cast<int>(baselines.size()) + 1 : 0;
      baselines.push_back(
          {workload.name,
           {},
           [&workload, baseline, on_gpu](const Plan&) { return find_baseline(workload, *baseline, on_gpu); },
           1});
      for (const Fault fault : counted) {
        counts.push_back({workload.name,
                          {.fault = fault, .point = never, .on_gpu = on_gpu},
                          [&workload, baseline](const Plan& plan) { return run_trial(workload, *baseline, plan); },
                          batch});
      }
    }
  }
  const auto require_clean = [&](const std::vector<Trial>& trials) {
    std::vector<Outcome> outcomes = run_in_children(trials, jobs);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (breaks_the_promise(outcomes[i].ending)) {
        throw std::runtime_error(fmt::format("{} fails with no fault: {}", trials[i].subject, outcomes[i].note.data()));
      }
    }
    return outcomes;
  };
  require_clean(baselines);
  const std::vector<Outcome> found = require_clean(counts);

  std::mt19937_64 random(seed);
  std::vector<Trial> trials;
  for (std::size_t first = 0; first < counts.size(); first += counted.size()) {
    for (const Fault fault : library_faults) {
      const auto index = static_cast<int>(fault);
      // The other faults have their chances in any run, so the count of flips serves for them.
      const auto own = std::ranges::find(counted, std::ranges::count(counted, fault) > 0 ? fault : Fault::flipped_bit);
      for (Plan plan : plans_for(fault, found[first + (own - counted.begin())].chances[index], random)) {
        plan.on_gpu = on_gpu;
        trials.push_back({.subject = counts[first].subject,
                          .plan = plan,
                          .run = counts[first].run,
                          .batch = needs_own_process(fault) ? 0 : counts[first].batch});
      }
    }
  }
  return trials;
}

}  // namespace certa::testing::faults
