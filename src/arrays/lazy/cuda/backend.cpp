// Fused kernels on a GPU. A new expression runs at once in the interpreter, which needs only the driver. One that comes
// again, with enough work to be worth it, gets a kernel of its own if NVRTC is installed.
#include "arrays/lazy/backend.hpp"

#include <bit>
#include <utility>

#include "arrays/lazy/cuda/compiled_kernels.hpp"
#include "arrays/lazy/cuda/kernel_list.hpp"
#include "runtime/seal.hpp"

namespace certa::arrays::lazy {
namespace {

using Runs = std::span<const KernelRun>;

std::int64_t blocks_for(std::int64_t threads) { return (threads + block_threads - 1) / block_threads; }

/// `indices_per_thread` applies to a map. A reduction's threads take the rows of their chunks.
std::int64_t blocks_for(const KernelRun& run, int indices_per_thread) {
  return blocks_for(run.level ? run.level->shape.chunks() * run.level->shape.accumulators
                              : (run.program.domain.size + indices_per_thread - 1) / indices_per_thread);
}

std::int64_t block_cost_of(Runs runs, std::int64_t blocks) {
  std::int64_t cost = 0;
  for (const KernelRun& run : runs) {
    cost += (run.program.domain.size / blocks + 1) * run.program.cost();
  }
  return cost;
}

/// A small kernel is bound by its launch and its longest thread, so compiling it gains little. It counts as if it had
/// `min_threads` threads, and is compiled only after some thousands of runs.
double work_of(const KernelRun& run) {
  constexpr std::int64_t min_threads = 2'000;
  const std::int64_t indices_per_thread =
      run.level ? run.level->shape.terms_per_chunk() / run.level->shape.accumulators : 1;
  return static_cast<double>(std::max(run.program.domain.size, min_threads * indices_per_thread)) *
         static_cast<double>(run.program.instructions.size());
}

LaunchHeader header_of(const KernelRun& run, std::int64_t first_block, int indices_per_thread = 1) {
  return {.first_block = first_block,
          .findings = run.findings,
          .read_balance = run.read_balance,
          .indices_per_thread = indices_per_thread,
          .level = run.level.value_or(ReductionLevel{})};
}

/// The interpreter for the programs of one step. They are uploaded in one transfer, when they are first needed.
class StepInterpreter {
 public:
  StepInterpreter(const runtime::Queue& queue, Runs runs) : queue_(queue), runs_(runs), first_blocks_(runs.size() + 1) {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      first_blocks_[i + 1] = first_blocks_[i] + blocks_for(runs[i], 1);
    }
  }

  /// Runs `count` of the programs in one grid.
  void run(int first, int count) {
    const InterpretedProgram* const own = programs() + first;
    const std::int64_t blocks = first_blocks_[first + count] - first_blocks_[first];
    queue_.for_block_slices(
        blocks, block_cost_of(runs_.subspan(first, count), blocks), [&](std::int64_t begin, std::int64_t slice) {
          queue_.launch(
              {.blocks = static_cast<unsigned>(slice), .threads = block_threads},
              InterpretedArguments{.programs = own, .count = count, .first_block = first_blocks_[first] + begin});
        });
  }

  /// Call this after the last run. Both evaluations of an element follow the same program, so only this sees a change.
  void verify_programs() { after_use_.run(); }

 private:
  const InterpretedProgram* programs() {
    if (!memory_) {
      upload();
    }
    return static_cast<const InterpretedProgram*>(memory_.get());
  }

  /// The table of the programs comes first, and then their lists.
  void upload() {
    const auto padded_bytes = [](const auto& list) {
      return (std::span(list).size_bytes() + alignof(Number) - 1) / alignof(Number) * alignof(Number);
    };
    std::size_t used = runs_.size() * sizeof(InterpretedProgram);
    std::size_t total = used;
    for (const KernelRun& run : runs_) {
      total += padded_bytes(run.program.instructions) + padded_bytes(run.program.operands) +
               padded_bytes(run.program.constants) + padded_bytes(run.program.guards);
    }
    std::vector<char> bytes(total);
    memory_ = queue_.allocate(std::ssize(bytes));
    const auto append = [&]<class T>(const std::vector<T>& list) {
      std::copy_n(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T), bytes.data() + used);
      return reinterpret_cast<const T*>(static_cast<char*>(memory_.get()) +
                                        std::exchange(used, used + padded_bytes(list)));
    };
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      const Program& program = runs_[i].program;
      const InterpretedProgram entry{.launch = header_of(runs_[i], first_blocks_[i]),
                                     .interpreter = {.domain = program.domain,
                                                     .instructions = append(program.instructions),
                                                     .length = static_cast<int>(program.instructions.size()),
                                                     .operands = append(program.operands),
                                                     .constants = append(program.constants),
                                                     .guards = append(program.guards),
                                                     .checks = runs_[i].checks}};
      std::memcpy(&bytes[i * sizeof(entry)], &entry, sizeof(entry));
    }
    const std::uint64_t checksum = queue_.upload(memory_.get(), bytes.data(), std::ssize(bytes));
    after_use_.verify_upload(memory_.get(), std::ssize(bytes), checksum);
  }

  const runtime::Queue& queue_;
  Runs runs_;
  std::vector<std::int64_t> first_blocks_;
  std::shared_ptr<void> memory_;
  runtime::ChecksumPass after_use_{queue_};
};

/// In a large map a thread takes several indices, over which it spreads the cost of adding up its checksums.
int indices_per_thread_of(const Stage& stage) {
  constexpr std::int64_t large_domain = 1 << 22;
  const int ahead = loads_ahead_of(stage);
  const int wanted = ahead > 1 && ahead <= 4 ? 16 : 8;
  return stage.program.domain.size < large_domain ? ahead : wanted / ahead * ahead;
}

/// Returns false, and does nothing, if the programs have no kernel of their own yet. `block` gives a block's resources.
template <class Arguments>
bool run_compiled(const runtime::Queue& queue, Runs runs, std::span<const Stage> stages, std::int64_t blocks,
                  cuda::Grid block) {
  double work = 0;
  for (const KernelRun& run : runs) {
    work += work_of(run);
  }
  const cuda::Handle function = queue.executor().cache<CompiledKernels>().find(stages, work, runs[0].may_compile);
  if (function == nullptr) {
    return false;
  }
  Arguments arguments{};
  Operand* operands = arguments.operands;
  Number* constants = arguments.constants;
  Guard* guards = arguments.guards;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    arguments.launches[i] = header_of(runs[i], 0, indices_per_thread_of(stages[i]));
    arguments.domains[i] = runs[i].program.domain;
    operands = std::ranges::copy(runs[i].program.operands, operands).out;
    constants = std::ranges::copy(runs[i].program.constants, constants).out;
    guards = std::ranges::copy(runs[i].program.guards, guards).out;
  }
  queue.for_block_slices(blocks, block_cost_of(runs, blocks), [&](std::int64_t first, std::int64_t count) {
    arguments.launches[0].first_block = first;
    block.blocks = static_cast<unsigned>(count);
    queue.stream().launch(function, block, &arguments);
  });
  return true;
}

void run_one_by_one(const runtime::Queue& queue, Runs runs, StepInterpreter& interpreter) {
  for (int i = 0; i < std::ssize(runs); ++i) {
    const std::vector<Stage> stage = stages_of(runs.subspan(i, 1), 0);
    if (!run_compiled<ProgramArguments>(queue, runs.subspan(i, 1), stage,
                                        blocks_for(runs[i], indices_per_thread_of(stage[0])),
                                        {.blocks = 0, .threads = block_threads})) {
      interpreter.run(i, 1);
    }
  }
}

class CudaBackend final : public Backend {
 public:
  void run_independent(const runtime::Queue& queue, Runs runs) const override {
    // Beyond this many small kernels, their launches would take longer than the interpreter does.
    constexpr std::size_t max_separate_launches = 4;
    StepInterpreter interpreter(queue, runs);
    runs.size() > max_separate_launches ? interpreter.run(0, static_cast<int>(runs.size()))
                                        : run_one_by_one(queue, runs, interpreter);
    interpreter.verify_programs();
  }

  bool run_on_rows(const runtime::Queue& queue, Runs runs) const override {
    constexpr std::uint64_t indices_per_thread = 16;
    const math::AxisLayout& rows = runs[0].level->shape.layout;
    const std::vector<Stage> stages = stages_of(runs, rows.outer);
    const unsigned threads =
        std::clamp<unsigned>(std::bit_ceil(rows.length / indices_per_thread), math::max_accumulators, max_row_threads);
    const cuda::Grid block{
        .blocks = 0,
        .threads = threads,
        .shared_bytes = static_cast<unsigned>(rows.length * sizeof(Unsigned)) + threads * row_bytes_per_thread};
    if (can_compile(stages) && run_compiled<RowArguments>(queue, runs, stages, rows.outer, block)) {
      return true;
    }
    StepInterpreter interpreter(queue, runs);
    if (can_compile(stages)) {
      for (int i = 0; i < std::ssize(runs); ++i) {
        interpreter.run(i, 1);
      }
    } else {
      run_one_by_one(queue, runs, interpreter);
    }
    interpreter.verify_programs();
    return false;
  }

  std::int64_t max_batched_bytes() const override { return 256 << 10; }
  bool uploads_programs() const override { return true; }

  void run_upper_level(const runtime::Queue& queue, const ReductionLevel& level, Findings* findings) const override {
    const std::int64_t blocks = blocks_for(level.shape.chunks() * level.shape.accumulators);
    queue.for_block_slices(blocks, std::int64_t{block_threads} * level.shape.rows,
                           [&](std::int64_t first, std::int64_t count) {
                             queue.launch({.blocks = static_cast<unsigned>(count), .threads = block_threads},
                                          LaunchHeader{.first_block = first,
                                                       .findings = findings,
                                                       .read_balance = {},
                                                       .indices_per_thread = 1,
                                                       .level = level});
                           });
  }
};

}  // namespace

const Backend& cuda_backend() {
  static constexpr CudaBackend backend;
  return backend;
}

}  // namespace certa::arrays::lazy
