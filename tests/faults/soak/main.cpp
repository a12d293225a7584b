// Threads with a context each run every workload in turn and compare each answer with the CPU's.
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <barrier>
#include <fstream>
#include <thread>

#include "base/stopwatch.hpp"
#include "cuda/stream.hpp"
#include "faults/workloads.hpp"
#include "runtime/executor.hpp"

namespace certa::testing {
namespace {

struct Job {
  const Workload* workload;
  Call call;
  Answer expected;
};

void print_memory(const Context& context, double seconds, std::int64_t calls) {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  std::int64_t free_on_gpu = 0;
  if (context.device().is_cuda()) {
    const cuda::Scope scope(context.executor().stream().gpu(), "measuring memory");
    free_on_gpu = context.executor().stream().gpu().free_memory();
  }
  fmt::print("| {:.0f} | {} | {} | {} | {} |\n", seconds, calls, pages * getpagesize() >> 20, free_on_gpu >> 20,
             context.memory_in_use());
  std::fflush(stdout);
}

int run(int argc, char** argv) {
  std::string device = "auto";
  int threads = 8;
  double seconds = 300;
  CLI::App app("A mixed run that shows whether answers stay right and memory stays level.");
  app.add_option("--device", device, "auto, cpu or cuda[:N]");
  app.add_option("--threads", threads, "Each has its own context")->check(CLI::PositiveNumber);
  app.add_option("--seconds", seconds, "0 runs each workload once on each thread");
  CLI11_PARSE(app, argc, argv);

  std::vector<Context> contexts;
  std::generate_n(std::back_inserter(contexts), threads,
                  [&] { return Context({.device = Device::parse(device), .threads = 2}); });
  std::vector<Job> jobs;
  for (const Workload& workload : workloads()) {
    if (contexts[0].device().is_cuda() || !workload.needs_gpu()) {
      jobs.push_back({&workload, workload.prepare({}), workload.expected()});
    }
  }

  fmt::print(
      "{} threads on {}\n\n| Seconds | Calls | Host MiB | Free on the GPU, MiB | Bytes that a context holds |\n"
      "|---|---|---|---|---|\n",
      threads, contexts[0].device_name());
  const base::Stopwatch watch;
  std::atomic<std::int64_t> calls{0};
  std::atomic<int> failures{0};
  double next_report = 0;
  std::atomic<bool> goes_on = true;
  // Memory is measured between rounds, when no call is in flight.
  std::barrier round(threads, [&]() noexcept {
    goes_on = watch.seconds() < seconds && failures == 0;
    if (watch.seconds() >= next_report || !goes_on) {
      print_memory(contexts[0], watch.seconds(), calls);
      next_report += seconds / 10;
    }
  });
  const auto work = [&](int thread) {
    for (std::size_t turn = 0; goes_on; ++turn) {
      for (std::size_t i = 0; i < jobs.size(); ++i) {
        ++calls;
        // Each thread starts elsewhere in each round, so that different workloads overlap.
        const Job& job = jobs[(i + thread * (turn + 3)) % jobs.size()];
        try {
          if (!job.workload->accepts(answer_of(job.call(contexts[thread])), job.expected)) {
            throw std::runtime_error("a wrong answer");
          }
        } catch (const std::exception& error) {
          fmt::print(stderr, "{}: {}\n", job.workload->name, error.what());
          ++failures;
        }
      }
      round.arrive_and_wait();
    }
  };
  std::vector<std::jthread> workers(threads);
  for (int thread = 0; thread < threads; ++thread) {
    workers[thread] = std::jthread(work, thread);
  }
  workers.clear();
  fmt::print("\n{} of {} calls failed\n", failures.load(), calls.load());
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace certa::testing

int main(int argc, char** argv) {
  try {
    return certa::testing::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
