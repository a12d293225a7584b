// A trial may crash, hang or lose the GPU, so none runs in the campaign's own process.
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <deque>
#include <map>
#include <system_error>

#include "base/stopwatch.hpp"
#include "faults/campaign/trial.hpp"

namespace certa::testing::faults {
namespace {

constexpr unsigned hang_seconds = 30;

struct Slot {
  enum : std::uint8_t { waiting, started, done } state;
  Outcome outcome;
};

struct Range {
  std::size_t begin, end;
};

[[noreturn]] void run_batch_and_exit(std::span<const Trial> trials, Slot* slots, Range range,
                                     const std::function<bool()>& has_time) {
  for (std::size_t i = range.begin; i < range.end && has_time(); ++i) {
    slots[i].state = Slot::started;
    on_each_strike([slot = slots + i](std::string_view place) { slot->outcome.set_note(place); });
    alarm(hang_seconds);
    const base::Stopwatch watch;
    slots[i].outcome = trials[i].run(trials[i].plan);
    slots[i].outcome.seconds = watch.seconds();
    slots[i].state = Slot::done;
    if (slots[i].outcome.ends_process) {
      break;
    }
  }
  _exit(0);
}

}  // namespace

void* shared_memory(std::size_t bytes) {
  void* const memory = mmap(nullptr, bytes + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "mmap");
  }
  return memory;
}

std::vector<Outcome> run_in_children(std::span<const Trial> trials, int jobs, double seconds) {
  const auto has_time = [watch = base::Stopwatch(), seconds] { return watch.seconds() < seconds; };
  auto* const slots = static_cast<Slot*>(shared_memory(trials.size() * sizeof(Slot)));
  // Starting the driver takes as long as hundreds of trials, but a long batch would leave other jobs idle.
  const std::size_t max_batch_trials = std::clamp<std::size_t>(trials.size() / jobs / 2, 20, 4000);
  std::deque<Range> waiting;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (i == 0 || trials[i].batch == 0 || trials[i].batch != trials[i - 1].batch ||
        i - waiting.back().begin == max_batch_trials) {
      waiting.push_back({i, i});
    }
    ++waiting.back().end;
  }
  std::fflush(nullptr);
  std::map<pid_t, Range> running;
  while (!waiting.empty() || !running.empty()) {
    if (!waiting.empty() && !has_time()) {
      waiting.clear();
      continue;
    }
    if (!waiting.empty() && std::ssize(running) < jobs) {
      const pid_t child = fork();
      if (child < 0) {
        throw std::system_error(errno, std::generic_category(), "fork");
      }
      if (child == 0) {
        run_batch_and_exit(trials, slots, waiting.front(), has_time);
      }
      running[child] = waiting.front();
      waiting.pop_front();
      continue;
    }
    int status = 0;
    Range rest = running.extract(wait(&status)).mapped();
    for (; rest.begin < rest.end && slots[rest.begin].state != Slot::waiting; ++rest.begin) {
      if (Slot& slot = slots[rest.begin]; slot.state == Slot::started) {
        const std::string cause =
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
        slot.outcome.ending = Ending::crash_or_hang;
        slot.outcome.set_note(fmt::format("at {}: {}", slot.outcome.note.data(), cause));
      }
    }
    if (rest.begin < rest.end) {
      waiting.push_front(rest);
    }
  }
  std::vector<Outcome> outcomes(trials.size());
  std::transform(slots, slots + trials.size(), outcomes.begin(), [](const Slot& slot) { return slot.outcome; });
  return outcomes;
}

}  // namespace certa::testing::faults
