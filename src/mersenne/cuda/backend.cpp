// The GPU's back end. It allocates a transform's memory and queues its kernels. arithmetic/passes.hpp describes
// the passes of a squaring, and arguments.hpp how a register, which holds one residue, is laid out.
#include "mersenne/arithmetic/backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "mersenne/cuda/kernel_list.hpp"
#include "mersenne/cuda/plan.hpp"
#include "mersenne/cuda/root_tables.hpp"
#include "runtime/arena.hpp"

namespace certa::mersenne {
namespace {

/// Null for a plan with no middle stage.
const cuda::Kernel<MiddleArguments>* middle_kernel_for(const GpuPlan& plan) {
  const auto* found = std::ranges::find(row_family::middle_kernels, plan.middle, &MiddleKernel::radix);
  return found == row_family::middle_kernels.end() ? nullptr : &found->kernel;
}

class GpuPasses final : public Passes {
 public:
  GpuPasses(const runtime::Queue& queue, const Layout& layout, int registers, const GpuPlan& plan)
      : queue_(queue),
        arena_(queue),
        plan_(plan),
        column_kernel_(column_kernels[plan.column_family][plan.column_member]),
        row_kernel_(row_family::row_kernels[plan.row_index]),
        middle_kernel_(middle_kernel_for(plan)) {
    for (int i = 0; i < registers; ++i) {
      registers_.push_back(arena_.zeroed<ComplexDouble>(register_size()));
    }
    records_ = arena_.zeroed<PassRecord>(max_records);
    prepare_columns(layout);
    rows_ = {.from = nullptr,
             .to = nullptr,
             .factor = registers > 1 ? arena_.zeroed<ComplexDouble>(register_size()) : nullptr,
             .roots = arena_.place(block_roots(plan.rows())),
             .four_step_roots = arena_.place(four_step_roots(plan)),
             .kind = RowArguments::square,
             .run_length = plan.columns().columns,
             .prefetch_distance = configure(row_kernel_, plan.rows())};
    middle_roots_ = arena_.place(middle_roots(plan));
  }

  std::string description() const override {
    const int height = plan_.columns().length();
    return plan_.middle == 1 ? fmt::format("{} x {} in two passes", height, plan_.width())
                             : fmt::format("{} x {} x {} in four passes", height, plan_.middle, plan_.rows().length());
  }

  void upload_digits(std::span<const std::int32_t> digits) override {
    queue_.upload(columns_.digits, digits.data(), std::ssize(std::as_bytes(digits)));
  }
  void download_digits(std::span<std::int32_t> digits) override {
    arena_.fetch(digits.data(), columns_.digits, std::ssize(digits));
  }

  void square_rows(int target) override { launch_rows(RowArguments::square, registers_[target], registers_[target]); }

  void multiply_rows(int target, int factor) override {
    launch_rows(RowArguments::prepare_factor, registers_[factor], rows_.factor);
    launch_rows(RowArguments::multiply, registers_[target], registers_[target]);
  }

  void run_columns(int target, const ColumnJob& job) override {
    // Each carry is tagged with the parity of its pass. A load passes no carries on, so the parity stays as it is.
    if (job.kind != ColumnJob::load) {
      parity_ ^= 1;
    }
    ColumnArguments& arguments = job.kind == ColumnJob::read ? reading_columns_ : columns_;
    arguments.data = registers_[target];
    arguments.record = records_ + pending_records_++;
    arguments.parity = parity_;
    arguments.job = job;
    queue_.launch(column_kernel_, grid(plan_.width() / plan_.columns().columns, plan_.columns()), arguments);
  }

  void copy(int to, int from) override {
    queue_.copy(registers_[to], registers_[from], std::ssize(register_memory(from)));
  }

  std::vector<PassRecord> collect_records() override {
    std::vector<PassRecord> records(std::exchange(pending_records_, 0));
    if (!records.empty()) {
      arena_.fetch(records.data(), records_, std::ssize(records));
      // The kernels add to their records.
      queue_.zero(records_, std::ssize(std::as_bytes(std::span(records))));
    }
    return records;
  }

  /// A kernel that did not run leaves old carries whose tag the next pass would accept, so the carries are cleared too.
  void reset() override {
    pending_records_ = 0;
    parity_ = 0;
    queue_.zero(records_, max_records * sizeof(PassRecord));
    queue_.zero(columns_.carries, carry_count() * sizeof(std::uint64_t));
  }

  std::span<std::byte> register_memory(int target) override {
    return std::as_writable_bytes(std::span(registers_[target], register_size()));
  }

 private:
  /// The complex numbers in a register.
  std::int64_t register_size() const { return std::int64_t{2} * plan_.row_pairs() * plan_.width(); }
  /// Each block of the column pass hands on one carry for each row.
  std::int64_t carry_count() const { return plan_.length() / 2 / plan_.columns().columns; }

  /// Grants a kernel its shared memory, and returns its prefetch distance. That is the number of blocks that the GPU
  /// runs at once, or 0 if a register fills at most half of the L2 cache and so should stay there.
  template <class Arguments>
  int configure(const cuda::Kernel<Arguments>& kernel, const BlockShape& shape) {
    const cuda::Handle function = queue_.stream().gpu().function(*kernel.image, kernel.symbol, shape.shared_bytes());
    int resident = 0;
    cuda::api::blocks_per_multiprocessor(&resident, function, shape.threads(), shape.shared_bytes());
    const int device = queue_.device().index;
    const bool stays_in_l2 = std::ssize(register_memory(0)) <= cuda::attribute(device, cuda::Attribute::l2_bytes) / 2;
    return stays_in_l2 ? 0 : resident * cuda::attribute(device, cuda::Attribute::multiprocessors);
  }

  cuda::Grid grid(int blocks, const BlockShape& shape) const {
    return {.blocks = static_cast<unsigned>(blocks),
            .threads = static_cast<unsigned>(shape.threads()),
            .shared_bytes = static_cast<unsigned>(shape.shared_bytes()),
            .is_dependent_launch = true};
  }

  /// Tabulates the IBDWT's factors of a word in three parts, which the kernel combines: the origin of its column, the
  /// step to a thread's first row, and the step from there to the word.
  void prepare_columns(const Layout& layout) {
    const BlockShape shape = plan_.columns();
    const std::int64_t row_words = 2 * plan_.width();
    std::vector<WordFactors<double, int>> row_steps(shape.part_length());
    std::vector<WordFactors<double, int>> column_origins(plan_.width());
    for (int row = 0; row < shape.part_length(); ++row) {
      row_steps[row] = layout.step(row * row_words, 1);
    }
    for (int column = 0; column < plan_.width(); ++column) {
      column_origins[column] = layout.origin(2 * column);
    }
    columns_.digits = arena_.zeroed<std::int32_t>(layout.length());
    columns_.carries = arena_.zeroed<std::uint64_t>(carry_count());
    columns_.roots = arena_.place(block_roots(shape));
    columns_.row_steps = arena_.place(row_steps);
    columns_.column_origins = arena_.place(column_origins);
    columns_.width = plan_.width();
    columns_.prefetch_distance = configure(column_kernel_, shape);
    columns_.sizes = layout.sizes();
    reading_columns_ = columns_;
    // A thread's points are `part_length` rows apart, and each packs two words. The last argument of `step` is the gain
    // of the unnormalised FFTs, which the inverse weight divides out.
    for (int i = 0; i < 2 * shape.outer_radix; ++i) {
      const std::int64_t words = i / 2 * shape.part_length() * row_words + i % 2;
      columns_.steps[i] = layout.step(words, layout.length() / 2);
      reading_columns_.steps[i] = layout.step(words, shape.length());
    }
  }

  /// The middle stage is one FFT stage of radix `plan_.middle`, which cuts rows that are too long for a block.
  void launch_middle(const ComplexDouble* from, ComplexDouble* to, bool inverse) {
    cuda::Grid middle_grid = cuda::Grid::covering(register_size() / plan_.middle, middle_threads);
    middle_grid.is_dependent_launch = true;
    queue_.launch(
        *middle_kernel_, middle_grid,
        MiddleArguments{
            .from = from, .to = to, .roots = middle_roots_, .stride = 2 * plan_.rows().length(), .inverse = inverse});
  }

  void launch_rows(RowArguments::Kind kind, const ComplexDouble* from, ComplexDouble* to) {
    const bool has_middle_stage = plan_.middle > 1;
    if (has_middle_stage) {
      launch_middle(from, to, /*inverse=*/false);
    }
    rows_.from = has_middle_stage ? to : from;
    rows_.to = to;
    rows_.kind = kind;
    queue_.launch(row_kernel_, grid(plan_.row_pairs() * plan_.middle, plan_.rows()), rows_);
    if (has_middle_stage && kind != RowArguments::prepare_factor) {
      launch_middle(to, to, /*inverse=*/true);
    }
  }

  const runtime::Queue& queue_;
  runtime::Arena arena_;
  GpuPlan plan_;
  cuda::Kernel<ColumnArguments> column_kernel_;
  cuda::Kernel<RowArguments> row_kernel_;
  const cuda::Kernel<MiddleArguments>* middle_kernel_;

  std::vector<ComplexDouble*> registers_;
  ColumnArguments columns_{};
  /// A `read` job's words have been through the columns' FFTs alone, so its steps divide by another gain.
  ColumnArguments reading_columns_{};
  RowArguments rows_{};
  const ComplexDouble* middle_roots_ = nullptr;
  PassRecord* records_ = nullptr;
  int pending_records_ = 0;
  /// The tag in the lowest bit of each carry, by which a block tells this pass's carries from the last one's.
  unsigned parity_ = 0;
};

}  // namespace

std::unique_ptr<Passes> make_gpu_passes(const runtime::Queue& queue, const Layout& layout, int registers,
                                        const GpuPlan& plan) {
  return std::make_unique<GpuPasses>(queue, layout, registers, plan);
}

Backend cuda_backend(const runtime::Queue& queue, const MersenneOptions& options) {
  const std::int64_t allowed = cuda::attribute(queue.device().index, cuda::Attribute::shared_memory_opt_in);
  const std::vector<GpuPlan> plans =
      best_gpu_plans(options.shared_memory_limit > 0 ? std::min(options.shared_memory_limit, allowed) : allowed);
  std::vector<std::int64_t> lengths(plans.size());
  std::ranges::transform(plans, lengths.begin(), &GpuPlan::length);
  const auto make_passes = [&queue, plans](const Layout& layout, int registers) {
    return make_gpu_passes(queue, layout, registers, *std::ranges::find(plans, layout.length(), &GpuPlan::length));
  };
  return {.queue = queue,
          .lengths = std::move(lengths),
          .make_passes = make_passes,
          .self_test_word_iterations = 2'000'000'000,
          .stress_exponent = 136'279'841};
}

}  // namespace certa::mersenne
