// The CPU's back end. It shares each pass among threads, which run the SIMD kernels of kernels.cpp.
// arithmetic/passes.hpp describes the passes of a squaring. tables.hpp defines row and column groups, and the layout of
// a register, which holds one residue.
#include "mersenne/arithmetic/backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "mersenne/cpu/kernels.hpp"
#include "runtime/arena.hpp"

namespace certa::mersenne {
namespace {

/// A thread that gets fewer words than this costs more time than it saves.
constexpr std::int64_t min_words_per_thread = 1 << 14;
/// Every buffer starts on a pair of cache lines, which aligns the widest vector and keeps threads' writes apart.
constexpr std::int64_t alignment_in_doubles = 16;

class CpuPasses final : public Passes {
 public:
  CpuPasses(const runtime::Queue& queue, const Layout& layout, int registers)
      : queue_(queue),
        kernels_(cpu_kernels()),
        tables_(layout, kernels_.lanes),
        threads_(static_cast<int>(std::clamp<std::int64_t>(layout.length() / min_words_per_thread, 1,
                                                           std::min(queue.threads(), tables_.column_groups)))),
        arena_(queue) {
    // These sizes are in doubles, each of which has room for two 32-bit digits.
    const std::int64_t digits_size = layout.length() / 2;
    const std::int64_t column_size = std::int64_t{tables_.height} * tables_.vector_size();
    const std::int64_t scratch_size = std::max(column_size, tables_.group_size());
    const std::int64_t carries_size =
        (tables_.height + alignment_in_doubles - 1) / alignment_in_doubles * alignment_in_doubles;
    // One allocation holds them all, so that it can be made of huge pages.
    double* next = allocate(registers * tables_.register_size() + digits_size +
                            threads_ * (column_size + scratch_size + carries_size));
    const auto take = [&](std::int64_t count) { return std::exchange(next, next + count); };
    for (int i = 0; i < registers; ++i) {
      registers_.push_back(take(tables_.register_size()));
    }
    digits_ = reinterpret_cast<std::int32_t*>(take(digits_size));
    for (int thread = 0; thread < threads_; ++thread) {
      tasks_.push_back({.tables = &tables_,
                        .digits = digits_,
                        .first_group = first_of_share(tables_.column_groups, thread),
                        .end_group = first_of_share(tables_.column_groups, thread + 1),
                        .held_group = take(column_size),
                        .scratch = take(scratch_size),
                        .carries = take(carries_size)});
    }
  }

  std::string description() const override {
    return fmt::format("{} x {} in two passes of {} lanes", tables_.height, tables_.width, tables_.lanes);
  }

  void upload_digits(std::span<const std::int32_t> digits) override {
    queue_.upload(digits_, digits.data(), std::ssize(std::as_bytes(digits)));
  }
  void download_digits(std::span<std::int32_t> digits) override {
    arena_.fetch(digits.data(), digits_, std::ssize(digits));
  }

  void square_rows(int target) override { run_rows(registers_[target], nullptr); }
  void multiply_rows(int target, int factor) override { run_rows(registers_[target], registers_[factor]); }

  void run_columns(int target, const ColumnJob& job) override {
    for_each_thread([&](std::int64_t thread) {
      ColumnTask& task = tasks_[thread];
      task.data = registers_[target];
      task.job = job;
      task.record = {};
      kernels_.start_columns(task);
    });
    PassRecord& record = records_.emplace_back();
    if (job.kind != ColumnJob::load) {
      // A carry out of the last column goes into the next row, and that of the last row into the first.
      double* const wrapped = tasks_.back().carries;
      std::rotate(wrapped, wrapped + tables_.height - 1, wrapped + tables_.height);
      record.top_carry = wrapped[0];
      record.carry_status = PassRecord::wrapped_around;
      for_each_thread([&](std::int64_t thread) {
        const ColumnTask& previous = tasks_[(thread + threads_ - 1) % threads_];
        kernels_.finish_columns(tasks_[thread], previous.carries);
      });
    }
    for (const ColumnTask& task : tasks_) {
      for (int sum = 0; sum < PassRecord::sum_count; ++sum) {
        record.sums[sum] += task.record.sums[sum];
      }
      record.roundoff_bits = std::max(record.roundoff_bits, task.record.roundoff_bits);
    }
  }

  void copy(int to, int from) override {
    queue_.copy(registers_[to], registers_[from], std::ssize(register_memory(from)));
  }
  std::vector<PassRecord> collect_records() override { return std::exchange(records_, {}); }
  void reset() override { records_.clear(); }
  std::span<std::byte> register_memory(int target) override {
    return std::as_writable_bytes(std::span(registers_[target], tables_.register_size()));
  }

 private:
  /// Returns aligned memory, which counts against the context's limit.
  double* allocate(std::int64_t count) {
    constexpr std::size_t alignment = alignment_in_doubles * sizeof(double);
    const std::size_t bytes = count * sizeof(double);
    reservation_ = queue_.executor().budget().reserve(static_cast<std::int64_t>(bytes));
    void* memory = arena_.make<double>(count + alignment_in_doubles);
    std::size_t space = bytes + alignment;
    return static_cast<double*>(std::align(alignment, bytes, memory, space));
  }

  int first_of_share(int total, std::int64_t thread) const { return static_cast<int>(total * thread / threads_); }

  /// A short transform's pass takes about a microsecond, so even a call of the pool would be noticeable.
  template <class Body>
  void for_each_thread(const Body& body) const {
    if (threads_ == 1) {
      body(0);
    } else {
      queue_.parallel_for(threads_, body);
    }
  }

  void run_rows(double* data, const double* factor) {
    for_each_thread([&](std::int64_t thread) {
      const int end = first_of_share(tables_.row_groups, thread + 1);
      for (int group = first_of_share(tables_.row_groups, thread); group < end; ++group) {
        kernels_.run_rows(tables_, group, data, factor, tasks_[thread].scratch);
      }
    });
  }

  const runtime::Queue& queue_;
  CpuKernels kernels_;
  CpuTables tables_;
  int threads_;
  std::shared_ptr<void> reservation_;
  runtime::Arena arena_;
  std::vector<double*> registers_;
  std::int32_t* digits_ = nullptr;
  std::vector<ColumnTask> tasks_;
  std::vector<PassRecord> records_;
};

}  // namespace

Backend cpu_backend(const runtime::Queue& queue, const MersenneOptions& /*options*/) {
  return {.queue = queue,
          .lengths = cpu_lengths(),
          .make_passes = [&queue](const Layout& layout,
                                  int registers) { return std::make_unique<CpuPasses>(queue, layout, registers); },
          .self_test_word_iterations = 10'000'000,
          .stress_exponent = 57'885'161};
}

bool fell_back_to_cpu(const runtime::Executor& executor) {
  return !executor.device().is_cuda() && executor.options().device == Device::automatic();
}

}  // namespace certa::mersenne
