// Chooses the trials of the library. It first counts each workload's chances for each fault.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "faults/campaign/library_trial.hpp"

namespace certa::testing::faults {
namespace {

/// Each of their chances is tried in turn, with a new context.
constexpr std::array enumerated_faults{Fault::idle_kernel, Fault::device_allocation, Fault::watchdog,
                                       Fault::lost_device, Fault::missing_library,   Fault::host_allocation};
/// These have too many forms for that, so they are drawn at random.
constexpr std::array sampled_faults{Fault::flipped_bit, Fault::burst,       Fault::wrong_arithmetic,
                                    Fault::bit_at_rest, Fault::bit_in_copy, Fault::corrupted_transfer};

/// A workload, with its chances for each fault.
struct Subject {
  const Workload* workload;
  Baseline* baseline;
  std::array<std::int64_t, fault_count> chances{};
  /// The shortest time of a trial.
  double seconds = HUGE_VAL;

  Trial trial(Plan plan, const Settings& settings, int batch) const {
    plan.on_gpu = settings.on_gpu;
    plan.may_move = plan.may_move && settings.on_gpu && !workload->needs_gpu();
    plan.check = settings.check;
    return {.subject = workload->name,
            .plan = plan,
            .run = [workload = workload,
                    baseline = baseline](const Plan& given) { return run_library_trial(*workload, *baseline, given); },
            .batch = batch};
  }
};

/// A lost device stays lost, and a library can be hidden only before it is first loaded.
bool needs_own_process(Fault fault) {
  return fault == Fault::watchdog || fault == Fault::lost_device || fault == Fault::missing_library;
}

std::vector<Outcome> run_without_fault(const std::vector<Trial>& trials, int jobs) {
  std::vector<Outcome> outcomes = run_in_children(trials, jobs);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (breaks_the_promise(outcomes[i])) {
      throw std::runtime_error(fmt::format("{} fails with no fault: {}", trials[i].subject, outcomes[i].note.data()));
    }
  }
  return outcomes;
}

std::vector<Subject> find_subjects(const Settings& settings) {
  std::vector<Subject> subjects;
  std::vector<Trial> baselines;
  for (const Workload& workload : workloads()) {
    if (std::regex_search(workload.name, settings.only) && (settings.on_gpu || !workload.needs_gpu())) {
      auto* const baseline = static_cast<Baseline*>(shared_memory(sizeof(Baseline)));
      subjects.push_back({&workload, baseline});
      const auto find = [&, baseline](const Plan&) { return find_baseline(workload, *baseline, settings.on_gpu); };
      baselines.push_back({.subject = workload.name, .plan = {}, .run = find, .batch = 1});
    }
  }
  run_without_fault(baselines, settings.jobs);
  return subjects;
}

/// A fault at a point that no call reaches counts the chances for it.
void count_chances(std::vector<Subject>& subjects, const Settings& settings) {
  constexpr std::int64_t never = -1;
  std::vector<Trial> counts;
  std::vector<Subject*> counted;
  // A missing library comes first, as it needs a process that has loaded none.
  for (Subject& subject : subjects) {
    const int batch = static_cast<int>(&subject - subjects.data()) + 1;
    for (const Fault fault : {Fault::missing_library, Fault::host_allocation, Fault::device_allocation,
                              Fault::idle_kernel, Fault::watchdog, Fault::lost_device, Fault::flipped_bit, Fault::burst,
                              Fault::wrong_arithmetic, Fault::bit_in_copy, Fault::corrupted_transfer}) {
      if (settings.wants(fault)) {
        const bool is_sampled = std::ranges::count(sampled_faults, fault) > 0;
        counts.push_back(
            subject.trial({.fault = fault, .point = never, .reuses_context = is_sampled}, settings, batch));
        counted.push_back(&subject);
      }
    }
    subject.chances[static_cast<int>(Fault::bit_at_rest)] = settings.wants(Fault::bit_at_rest) ? 1 : 0;
  }
  const std::vector<Outcome> found = run_without_fault(counts, settings.jobs);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const auto fault = static_cast<int>(counts[i].plan.fault);
    counted[i]->chances[fault] = found[i].chances[fault];
    counted[i]->seconds = std::min(counted[i]->seconds, found[i].seconds);
  }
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
      plans.push_back({.fault = fault,
                       .point = point,
                       .lasts = lasts,
                       .memory = memory,
                       .seed = random(),
                       .may_move = random() % 4 == 0});
    }
  };
  switch (fault) {
    case Fault::idle_kernel:
      for (const Memory memory : {Memory::zeros, Memory::noise, Memory::stale}) {
        add(32, memory == Memory::zeros, memory);
      }
      add(32, false, Memory::zeros);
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

/// A slow subject gets fewer trials, down to an eighth of a quick one's.
double share_of(const Subject& subject, const std::vector<Subject>& subjects) {
  std::vector<double> seconds(subjects.size());
  std::ranges::transform(subjects, seconds.begin(), &Subject::seconds);
  std::ranges::sort(seconds);
  const double quick = seconds[seconds.size() / 4];
  return subject.seconds <= quick ? 1 : std::max(quick / subject.seconds, 0.125);
}

/// Adds the sampled trials in rounds over all the subjects, so that a run which time cuts short has tried each of them.
void add_sampled_trials(const std::vector<Subject>& subjects, const Settings& settings, std::mt19937_64& random,
                        std::vector<Trial>& trials) {
  constexpr std::int64_t max_trials_in_a_row = 512;
  std::int64_t left = settings.sampled_trials;
  const std::int64_t in_a_row =
      std::min(max_trials_in_a_row, left / std::max<std::int64_t>(std::ssize(subjects), 1) + 1);
  for (std::int64_t before = 0; left > 0 && left != std::exchange(before, left);) {
    for (const Subject& subject : subjects) {
      std::vector<Fault> possible;
      std::ranges::copy_if(sampled_faults, std::back_inserter(possible),
                           [&](Fault fault) { return subject.chances[static_cast<int>(fault)] > 0; });
      const bool may_move = random() % 4 == 0;
      const auto count =
          static_cast<std::int64_t>(std::ceil(share_of(subject, subjects) * static_cast<double>(in_a_row)));
      for (std::int64_t i = 0; i < count && !possible.empty(); ++i, --left) {
        const Fault fault = possible[random() % possible.size()];
        // A new context also has tables to make.
        const Plan plan{.fault = fault,
                        .point = static_cast<std::int64_t>(random() % subject.chances[static_cast<int>(fault)]),
                        .lasts = fault == Fault::corrupted_transfer && random() % 4 == 0,
                        .memory = Memory::noise,
                        .seed = random(),
                        .may_move = may_move,
                        .reuses_context = random() % 64 != 0};
        trials.push_back(subject.trial(plan, settings, /*batch=*/1));
      }
    }
  }
}

}  // namespace

std::vector<Trial> library_trials(const Settings& settings) {
  std::vector<Subject> subjects = find_subjects(settings);
  count_chances(subjects, settings);
  std::mt19937_64 random(settings.seed);
  std::vector<Trial> trials;
  for (const Fault fault : enumerated_faults) {
    for (const Subject& subject : subjects) {
      for (const Plan& plan : plans_for(fault, subject.chances[static_cast<int>(fault)], random)) {
        // On a CPU a new process costs little, and has yet to make the allocations of a first call.
        trials.push_back(subject.trial(plan, settings, /*batch=*/needs_own_process(fault) || !settings.on_gpu ? 0 : 1));
      }
    }
  }
  add_sampled_trials(subjects, settings, random, trials);
  return trials;
}

}  // namespace certa::testing::faults
