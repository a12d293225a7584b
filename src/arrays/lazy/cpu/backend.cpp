// Fused kernels on the CPU. It shares a program's indices, or a reduction's chunks, among the threads.
#include "arrays/lazy/backend.hpp"

#include "arrays/lazy/cpu/reduce_blocks.hpp"

namespace certa::arrays::lazy {
namespace {

/// The loops are vectorised, so an index costs less than `Program::cost` says. A thread takes at least a few blocks.
std::int64_t index_cost(const Program& program) {
  constexpr std::int64_t vector_gain = 16;
  constexpr std::int64_t max_cost = 32;
  return std::clamp<std::int64_t>(program.cost() / vector_gain, 1, max_cost);
}

void run_first_level(const runtime::Queue& queue, const KernelRun& run) {
  const math::LevelShape& shape = run.level->shape;
  const std::int64_t inner = shape.layout.inner;
  const std::int64_t groups = shape.layout.outer * shape.chunks_per_line;
  const std::int64_t line_cost = shape.terms_per_chunk() * index_cost(run.program);
  if (inner <= block_length) {
    queue.for_ranges(groups, line_cost * inner, [&](std::int64_t begin, std::int64_t end) {
      reduce_range(run, {.first_group = begin, .groups = end - begin, .first_line = 0, .lines = inner});
    });
    return;
  }
  const std::int64_t tiles = (inner + block_length - 1) / block_length;
  queue.for_each(groups * tiles, line_cost * block_length, [&](std::int64_t item) {
    const std::int64_t first_line = item % tiles * block_length;
    reduce_range(run, {.first_group = item / tiles,
                       .groups = 1,
                       .first_line = first_line,
                       .lines = std::min<std::int64_t>(block_length, inner - first_line)});
  });
}

template <class State>
void merge_chunk(const ReductionLevel& level, std::int64_t chunk, Findings& findings) {
  std::array<Partial<State>, math::max_accumulators> totals;
  for (int accumulator = 0; accumulator < level.shape.accumulators; ++accumulator) {
    const math::AccumulatorTerms terms = level.shape.terms_of(chunk, accumulator);
    totals[accumulator] = Partial<State>::neutral();
    for (int row = 0; row < terms.count; ++row) {
      totals[accumulator].merge(
          static_cast<const Partial<State>*>(level.below)[terms.first_index + row * terms.stride]);
    }
  }
  for (int half = level.shape.accumulators / 2; half > 0; half /= 2) {
    for (int accumulator = 0; accumulator < half; ++accumulator) {
      totals[accumulator].merge(totals[accumulator + half]);
    }
  }
  Findings found{};
  level.finish_chunk(chunk, totals[0], found);
  found.merge_into(findings);
}

void check_sample(const runtime::Queue& queue, const KernelRun& run) {
  const Program& program = run.program;
  const CheckSample check{.interpreter = {.domain = program.domain,
                                          .instructions = program.instructions.data(),
                                          .length = static_cast<int>(program.instructions.size()),
                                          .operands = program.operands.data(),
                                          .constants = program.constants.data(),
                                          .compares = true},
                          .sample = run.sample,
                          .findings = run.findings};
  queue.for_each(queue.checks() ? run.sample.size_in(program.domain) : 0, program.cost(), check);
}

class CpuBackend final : public Backend {
 public:
  void run_independent(const runtime::Queue& queue, std::span<const KernelRun> runs) const override {
    for (const KernelRun& run : runs) {
      if (run.level) {
        run_first_level(queue, run);
      } else {
        queue.for_ranges(run.program.domain.size, index_cost(run.program),
                         [&](std::int64_t begin, std::int64_t end) { map_range(run, begin, end); });
      }
      check_sample(queue, run);
    }
  }

  void run_on_rows(const runtime::Queue& queue, std::span<const KernelRun> runs) const override {
    const math::AxisLayout& rows = runs[0].level->shape.layout;
    // At this cost a range has about 16,000 indices, whose operands stay in the second-level cache.
    queue.for_ranges(rows.outer, 4 * rows.length, [&](std::int64_t begin, std::int64_t end) {
      for (const KernelRun& run : runs) {
        const std::int64_t width = run.program.domain.size / rows.outer;
        run.level ? reduce_range(run, {.first_group = begin, .groups = end - begin, .first_line = 0, .lines = 1})
                  : map_range(run, begin * width, end * width);
      }
    });
    for (const KernelRun& run : runs) {
      check_sample(queue, run);
    }
  }

  std::int64_t max_batched_bytes() const override { return 1 << 10; }

  void run_upper_level(const runtime::Queue& queue, const ReductionLevel& level, Findings* findings) const override {
    visit_reducer(level.reducer, [&]<class State>(State) {
      queue.for_each(level.shape.chunks(), 4 * level.shape.terms_per_chunk(),
                     [&](std::int64_t chunk) { merge_chunk<State>(level, chunk, *findings); });
    });
  }
};

}  // namespace

const Backend& cpu_backend() {
  static constexpr CpuBackend backend;
  return backend;
}

}  // namespace certa::arrays::lazy
