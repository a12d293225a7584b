// Shares the CPU's passes among threads.
#include "mersenne/passes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cpu/thread_pool.hpp"
#include "mersenne/cpu/kernels.hpp"
#include "platform/memory.hpp"

namespace certa::mersenne {
namespace {

/// Below this many words for each, threads cost more than they give.
constexpr std::int64_t words_per_thread = 1 << 14;

class CpuPasses final : public Passes {
 public:
  CpuPasses(runtime::Executor& executor, const Layout& layout, int registers)
      : kernels_(cpu_kernels()),
        tables_(layout, kernels_.lanes),
        threads_(static_cast<int>(std::clamp<std::int64_t>(layout.length() / words_per_thread, 1,
                                                           std::min(executor.threads(), tables_.column_groups)))) {
    const std::int64_t column_size = std::int64_t{tables_.height} * tables_.vector_size();
    const std::int64_t work_size = std::max(column_size, tables_.group_size());
    const std::int64_t carries_size = (tables_.height + 15) / 16 * 16;
    const std::int64_t doubles =
        registers * tables_.register_size() + threads_ * (column_size + work_size + carries_size) + layout.length() / 2;
    reservation_ = executor.budget().reserve(doubles * static_cast<std::int64_t>(sizeof(double)));
    arena_ = platform::allocate_pages(doubles * sizeof(double));

    double* next = static_cast<double*>(arena_.get());
    const auto take = [&](std::int64_t count) { return std::exchange(next, next + count); };
    for (int i = 0; i < registers; ++i) {
      registers_.push_back(take(tables_.register_size()));
    }
    digits_ = reinterpret_cast<std::int32_t*>(take(layout.length() / 2));
    for (int thread = 0; thread < threads_; ++thread) {
      tasks_.push_back({&tables_,
                        nullptr,
                        digits_,
                        {},
                        share(tables_.column_groups, thread),
                        share(tables_.column_groups, thread + 1),
                        take(column_size),
                        take(work_size),
                        take(carries_size),
                        {}});
    }
  }

  std::string shape() const override {
    return fmt::format("{} x {} in two passes of {} lanes", tables_.height, tables_.width, tables_.lanes);
  }

  void put_digits(std::span<const std::int32_t> digits) override { std::copy(digits.begin(), digits.end(), digits_); }
  void get_digits(std::span<std::int32_t> digits) override { std::copy_n(digits_, digits.size(), digits.begin()); }

  void square_rows(int target) override { run_rows(registers_[target], nullptr); }
  void multiply_rows(int target, int factor) override { run_rows(registers_[target], registers_[factor]); }

  void columns(int target, const ColumnJob& job) override {
    cpu::parallel_for(threads_, threads_, [&](std::int64_t thread) {
      ColumnTask& task = tasks_[thread];
      task.data = registers_[target];
      task.job = job;
      task.record = {};
      kernels_.start_columns(task);
    });
    PassRecord& record = records_.emplace_back();
    if (job.kind != ColumnJob::load) {
      // Out of the last column a carry moves down a row, and out of the last row to the first.
      double* wrapped = tasks_.back().carries;
      std::rotate(wrapped, wrapped + tables_.height - 1, wrapped + tables_.height);
      record.top_carry = wrapped[0];
      record.carries = PassRecord::came_round;
      cpu::parallel_for(threads_, threads_, [&](std::int64_t thread) {
        kernels_.finish_columns(tasks_[thread], tasks_[(thread + threads_ - 1) % threads_].carries);
      });
    }
    for (const ColumnTask& task : tasks_) {
      for (int sum = 0; sum < PassRecord::sum_count; ++sum) {
        record.sums[sum] += task.record.sums[sum];
      }
      record.roundoff_bits = std::max(record.roundoff_bits, task.record.roundoff_bits);
    }
  }

  void copy(int to, int from) override { std::copy_n(registers_[from], tables_.register_size(), registers_[to]); }
  std::vector<PassRecord> collect() override { return std::exchange(records_, {}); }
  std::span<std::byte> memory(int target) override {
    return std::as_writable_bytes(std::span(registers_[target], tables_.register_size()));
  }

 private:
  int share(int total, std::int64_t thread) const { return static_cast<int>(total * thread / threads_); }

  void run_rows(double* data, const double* factor) {
    cpu::parallel_for(threads_, threads_, [&](std::int64_t thread) {
      for (int group = share(tables_.row_groups, thread); group < share(tables_.row_groups, thread + 1); ++group) {
        kernels_.rows(tables_, group, data, factor, tasks_[thread].work);
      }
    });
  }

  CpuKernels kernels_;
  CpuTables tables_;
  int threads_;
  std::shared_ptr<void> reservation_;
  std::shared_ptr<void> arena_;
  std::vector<double*> registers_;
  std::int32_t* digits_ = nullptr;
  std::vector<ColumnTask> tasks_;
  std::vector<PassRecord> records_;
};

}  // namespace

std::unique_ptr<Passes> make_cpu_passes(runtime::Executor& executor, const Layout& layout, int registers) {
  return std::make_unique<CpuPasses>(executor, layout, registers);
}

}  // namespace certa::mersenne
