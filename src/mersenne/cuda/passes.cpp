// Builds the GPU's tables and queues its kernels.
#include <fmt/core.h>

#include <array>
#include <utility>

#include "cuda/stream.hpp"
#include "mersenne/cuda/arguments.hpp"
#include "mersenne/cuda/plan.hpp"

namespace certa::mersenne {

extern const base::Embedded row_kernels, column_kernels_0, column_kernels_1, column_kernels_2, column_kernels_3,
    column_kernels_4, column_kernels_5;

namespace {

constexpr std::array<const base::Embedded*, column_families> column_kernels{
    &column_kernels_0, &column_kernels_1, &column_kernels_2, &column_kernels_3, &column_kernels_4, &column_kernels_5};

/// As BlockFft reads them. The last stage needs none, so its slot holds each butterfly's first frequency.
std::vector<Value> block_roots(const BlockShape& shape) {
  const RootTable root(shape.length());
  std::vector<Value> table;
  const auto add_stage = [&](int radix, int span) {
    for (int k = 0; k < radix; ++k) {
      for (int offset = 0; offset < span / radix; ++offset) {
        table.push_back(root(k * offset * (shape.length() / span)));
      }
    }
  };
  add_stage(shape.outer, shape.length());
  for (int stage = 0; stage < shape.stages() - 1; ++stage) {
    add_stage(shape.inner[stage], shape.span(stage));
  }
  for (int team = 0; team < shape.outer; ++team) {
    for (int butterfly = 0; butterfly < shape.part() / shape.last(); ++butterfly) {
      table.push_back(root(shape.frequency(team, butterfly)));
    }
  }
  table.resize(table.size() + shape.threads());  // Idle threads read past the last butterfly.
  return table;
}

std::vector<Value> joining_roots(const GpuPlan& plan) {
  const BlockShape shape = plan.rows();
  const RootTable root(plan.length() / 2);
  std::vector<Value> table;
  for (std::int64_t block = 0; block < plan.row_pairs() * plan.middle; ++block) {
    const std::int64_t row = block / plan.middle + block % plan.middle * plan.columns().length();
    for (int butterfly = 0; butterfly < shape.part(); ++butterfly) {
      table.push_back(root(row * butterfly));
    }
    for (int i = 0; i < shape.outer; ++i) {
      table.push_back(root(row * shape.part() * i));
    }
    table.push_back(root(row) * 0.25);
    table.resize((block + 1) * joining_roots_per_row(shape));
  }
  return table;
}

std::vector<Value> middle_roots(const GpuPlan& plan) {
  const int rows = plan.columns().length() * plan.middle;
  const RootTable root(rows);
  std::vector<Value> table(rows);
  for (int i = 0; i < rows; ++i) {
    table[i] = root(i / plan.middle * (i % plan.middle));
  }
  return table;
}

class GpuPasses final : public Passes {
 public:
  GpuPasses(runtime::Executor& executor, const Layout& layout, int registers, const GpuPlan& plan)
      : stream_(executor.stream()),
        scope_(stream_.gpu(), "mersenne"),
        plan_(plan),
        height_(plan.columns().length()),
        overlaps_(cuda::compute_capability(stream_.gpu().index()) >= 90),
        symbols_{fmt::format("certa_mersenne_columns_{}_{}", plan.column_family, plan.column_member),
                 fmt::format("certa_mersenne_rows_{}", plan.row_index),
                 fmt::format("certa_mersenne_middle_{}", plan.middle)},
        column_kernel_{column_kernels[plan.column_family], symbols_[0].c_str(), 0},
        row_kernel_{&row_kernels, symbols_[1].c_str(), 0},
        middle_kernel_{&row_kernels, symbols_[2].c_str(), 0} {
    for (int i = 0; i < registers; ++i) {
      registers_.push_back(allocate<Value>(register_size()));
    }
    records_ = allocate<PassRecord>(max_records);
    prepare_columns(layout);
    rows_ = {.from = nullptr,
             .to = nullptr,
             .factor = registers > 1 ? allocate<Value>(register_size()) : nullptr,
             .roots = upload(block_roots(plan.rows())),
             .joining_roots = upload(joining_roots(plan)),
             .kind = RowArguments::square,
             .run = plan.columns().columns,
             .ahead = prepare(row_kernel_, plan.rows())};
    middle_roots_ = upload(middle_roots(plan));
  }

  std::string shape() const override {
    return plan_.middle == 1 ? fmt::format("{} x {} in two passes", height_, plan_.width())
                             : fmt::format("{} x {} x {} in four passes", height_, plan_.middle, plan_.rows().length());
  }

  void put_digits(std::span<const std::int32_t> digits) override {
    stream_.upload(columns_.digits, digits.data(), std::ssize(std::as_bytes(digits)));
  }
  void get_digits(std::span<std::int32_t> digits) override {
    stream_.download(digits.data(), columns_.digits, std::ssize(std::as_bytes(digits)));
  }

  void square_rows(int target) override { run_rows(RowArguments::square, registers_[target], registers_[target]); }

  void multiply_rows(int target, int factor) override {
    run_rows(RowArguments::prepare_factor, registers_[factor], rows_.factor);
    run_rows(RowArguments::multiply, registers_[target], registers_[target]);
  }

  void columns(int target, const ColumnJob& job) override {
    ColumnArguments& arguments = job.kind == ColumnJob::read ? reading_columns_ : columns_;
    parity_ ^= job.kind == ColumnJob::load ? 0 : 1;
    arguments.data = registers_[target];
    arguments.record = records_ + pending_++;
    arguments.parity = parity_;
    arguments.job = job;
    stream_.launch(column_kernel_, grid(plan_.width() / plan_.columns().columns, plan_.columns()), arguments);
  }

  void copy(int to, int from) override {
    stream_.copy_on_device(registers_[to], registers_[from], std::ssize(memory(from)));
  }

  std::vector<PassRecord> collect() override {
    std::vector<PassRecord> records(std::exchange(pending_, 0));
    const std::int64_t bytes = std::ssize(std::as_bytes(std::span(records)));
    if (bytes > 0) {
      stream_.download(records.data(), records_, bytes);
      stream_.zero(records_, bytes);
    }
    return records;
  }

  std::span<std::byte> memory(int target) override {
    return std::as_writable_bytes(std::span(registers_[target], register_size()));
  }

 private:
  std::int64_t register_size() const { return std::int64_t{2} * plan_.row_pairs() * plan_.width(); }

  template <class T>
  T* allocate(std::int64_t count) {
    const auto bytes = static_cast<std::int64_t>(count * sizeof(T));
    void* data = buffers_.emplace_back(stream_.allocate(bytes)).get();
    stream_.zero(data, bytes);
    return static_cast<T*>(data);
  }

  template <class T>
  const T* upload(const std::vector<T>& values) {
    T* data = allocate<T>(std::ssize(values));
    stream_.upload(data, values.data(), std::ssize(std::as_bytes(std::span(values))));
    return data;
  }

  /// Grants a kernel its shared memory, and returns how far ahead its blocks should prefetch: one wave
  /// of them, or not at all if the residue stays in L2.
  template <class Arguments>
  int prepare(const cuda::Kernel<Arguments>& kernel, const BlockShape& shape) {
    constexpr int max_dynamic_shared_memory = 8;
    const cuda::Handle function = stream_.gpu().function(*kernel.image, kernel.symbol);
    cuda::api::set_function_attribute(function, max_dynamic_shared_memory, shape.shared_bytes());
    int resident = 0;
    cuda::api::blocks_per_multiprocessor(&resident, function, shape.threads(), shape.shared_bytes());
    const int device = stream_.gpu().index();
    const bool cached = std::ssize(memory(0)) <= cuda::attribute(device, cuda::Attribute::l2_bytes) / 2;
    return cached ? 0 : resident * cuda::attribute(device, cuda::Attribute::multiprocessors);
  }

  cuda::Grid grid(int blocks, const BlockShape& shape) const {
    return {static_cast<unsigned>(blocks), static_cast<unsigned>(shape.threads()),
            static_cast<unsigned>(shape.shared_bytes()), overlaps_};
  }

  void prepare_columns(const Layout& layout) {
    const BlockShape shape = plan_.columns();
    const std::int64_t row_words = 2 * plan_.width();
    std::vector<Place<double, int>> row_steps(shape.part());
    std::vector<Place<double, int>> column_bases(plan_.width());
    for (int row = 0; row < shape.part(); ++row) {
      row_steps[row] = layout.step(row * row_words, 1);
    }
    for (int column = 0; column < plan_.width(); ++column) {
      column_bases[column] = layout.base(2 * column);
    }
    columns_.digits = allocate<std::int32_t>(layout.length());
    columns_.carries = allocate<std::uint64_t>(layout.length() / 2 / shape.columns);
    columns_.roots = upload(block_roots(shape));
    columns_.row_steps = upload(row_steps);
    columns_.column_bases = upload(column_bases);
    columns_.width = plan_.width();
    columns_.ahead = prepare(column_kernel_, shape);
    columns_.sizes = layout.sizes();
    reading_columns_ = columns_;
    for (int i = 0; i < 2 * shape.outer; ++i) {
      const std::int64_t words = i / 2 * shape.part() * row_words + i % 2;
      columns_.steps[i] = layout.step(words, layout.length() / 2);
      reading_columns_.steps[i] = layout.step(words, height_);
    }
  }

  void run_middle(const Value* from, Value* to, bool inverse) {
    cuda::Grid middle_grid = cuda::Grid::covering(register_size() / plan_.middle, 256);
    middle_grid.is_dependent_launch = overlaps_;
    stream_.launch(middle_kernel_, middle_grid, {from, to, middle_roots_, 2 * plan_.rows().length(), inverse});
  }

  void run_rows(RowArguments::Kind kind, const Value* from, Value* to) {
    if (plan_.middle > 1) {
      run_middle(std::exchange(from, to), to, false);
    }
    rows_.from = from;
    rows_.to = to;
    rows_.kind = kind;
    stream_.launch(row_kernel_, grid(plan_.row_pairs() * plan_.middle, plan_.rows()), rows_);
    if (plan_.middle > 1 && kind != RowArguments::prepare_factor) {
      run_middle(to, to, true);
    }
  }

  cuda::Stream& stream_;
  cuda::Scope scope_;
  GpuPlan plan_;
  int height_;

  bool overlaps_;
  std::array<std::string, 3> symbols_;
  cuda::Kernel<ColumnArguments> column_kernel_;
  cuda::Kernel<RowArguments> row_kernel_;
  cuda::Kernel<MiddleArguments> middle_kernel_;
  std::vector<cuda::Buffer> buffers_;
  std::vector<Value*> registers_;
  ColumnArguments columns_{};
  ColumnArguments reading_columns_{};
  RowArguments rows_{};
  const Value* middle_roots_ = nullptr;
  PassRecord* records_ = nullptr;
  int pending_ = 0;
  unsigned parity_ = 0;
};

}  // namespace

std::unique_ptr<Passes> make_gpu_passes(runtime::Executor& executor, const Layout& layout, int registers,
                                        const GpuPlan& plan) {
  return std::make_unique<GpuPasses>(executor, layout, registers, plan);
}

}  // namespace certa::mersenne
