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

/// Returns what it adds to the checksum of the results.
template <class State>
std::uint64_t merge_chunk(const ReductionLevel& level, std::int64_t chunk, Findings& findings) {
  std::array<Partial<State>, math::max_accumulators> totals;
  for (int accumulator = 0; accumulator < level.shape.accumulators; ++accumulator) {
    const math::AccumulatorTerms terms = level.shape.terms_of(chunk, accumulator);
    totals[accumulator] = Partial<State>::neutral();
    for (int row = 0; row < terms.count; ++row) {
      totals[accumulator].merge(
          static_cast<const Partial<State>*>(level.below)[terms.first_index + row * terms.stride].as_loaded());
    }
  }
  for (int half = level.shape.accumulators / 2; half > 0; half /= 2) {
    for (int accumulator = 0; accumulator < half; ++accumulator) {
      totals[accumulator].merge(totals[accumulator + half]);
    }
  }
  Findings found{};
  const std::uint64_t checksum = level.finish_chunk(chunk, totals[0], found);
  found.merge_into(findings);
  return checksum;
}

/// Whether the first of these stages takes the kept terms, or is a reduction whose terms a later one takes.
bool has_use_for_terms(std::span<const Stage> stages) {
  for (std::size_t i = 0; i < stages.size(); ++i) {
    if (stages[i].kept_instruction >= 0) {
      return true;
    }
    if (i > 0 && stages[i].reducer) {
      break;
    }
  }
  return false;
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
    }
  }

  bool run_on_rows(const runtime::Queue& queue, std::span<const KernelRun> runs) const override {
    const math::AxisLayout& rows = runs[0].level->shape.layout;
    const std::vector<Stage> stages = stages_of(runs, rows.outer);
    const auto takes_kept_terms = [](const Stage& stage) { return stage.kept_instruction >= 0; };
    // At this cost a range has about 16,000 indices, whose operands stay in the second-level cache.
    queue.for_ranges(rows.outer, 4 * rows.length, [&](std::int64_t begin, std::int64_t end) {
      const auto terms = std::make_unique_for_overwrite<double[]>(
          std::ranges::any_of(stages, takes_kept_terms) ? (end - begin) * rows.length : 0);
      for (std::size_t i = 0; i < runs.size(); ++i) {
        const KeptTerms kept{.values = has_use_for_terms(std::span(stages).subspan(i)) ? terms.get() : nullptr,
                             .first_index = begin * rows.length,
                             .instruction = stages[i].kept_instruction};
        const std::int64_t width = stages[i].width;
        runs[i].level
            ? reduce_range(runs[i], {.first_group = begin, .groups = end - begin, .first_line = 0, .lines = 1}, kept)
            : map_range(runs[i], begin * width, end * width, kept);
      }
    });
    return true;
  }

  std::int64_t max_batched_bytes() const override { return 1 << 10; }
  bool uploads_programs() const override { return false; }

  void run_upper_level(const runtime::Queue& queue, const ReductionLevel& level, Findings* findings) const override {
    visit_reducer(level.reducer, [&]<class State>(State) {
      queue.for_ranges(level.shape.chunks(), 4 * level.shape.terms_per_chunk(),
                       [&](std::int64_t begin, std::int64_t end) {
                         std::uint64_t checksum = 0;
                         for (std::int64_t chunk = begin; chunk < end; ++chunk) {
                           checksum += merge_chunk<State>(level, chunk, *findings);
                         }
                         level.checksum.add(checksum);
                       });
    });
  }
};

}  // namespace

const Backend& cpu_backend() {
  static constexpr CpuBackend backend;
  return backend;
}

}  // namespace certa::arrays::lazy
