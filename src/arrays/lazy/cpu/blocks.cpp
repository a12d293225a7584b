// The CPU's interpreter. Each instruction is a plain loop over a block, which the compiler vectorises, so the choice of
// type and operation is made once for the block. An operand that is contiguous and needs no conversion is read in
// place.
#include "arrays/lazy/cpu/blocks.hpp"

#include <utility>

#include "cpu/without_avx512.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/lazy/cpu/blocks.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::lazy::HWY_NAMESPACE {
namespace {

/// Returns whether any element had a fault.
template <Operation Op, class T>
HWY_NOINLINE bool apply_to_block(const T* __restrict a, const T* __restrict b, int count,
                                 ResultOf<Op, T>* __restrict result) {
  Signed exceptions = 0;
  if constexpr (has_moderate_form<Op, T>) {
    // The rare arguments that need the C library would keep the loop from being vectorised, so they have a second one.
    for (int i = 0; i < count; ++i) {
      result[i] = static_cast<T>(moderate_form<Op>(a[i]));
      exceptions |= is_moderate<Op>(a[i]) ? 0 : 1;
    }
    for (int i = 0; exceptions != 0 && i < count; ++i) {
      result[i] = is_moderate<Op>(a[i]) ? result[i] : library_formula<Op>(a[i], a[i]);
    }
    return false;
  } else {
    for (int i = 0; i < count; ++i) {
      bool fault = false;
      result[i] = formula<Op>(a[i], b[i], fault);
      exceptions |= fault ? 1 : 0;
    }
    return exceptions != 0;
  }
}

template <class To, class From>
HWY_NOINLINE bool convert_block(const From* __restrict from, int count, Computed<To>* __restrict result) {
  Signed faults = 0;
  for (int i = 0; i < count; ++i) {
    bool fault = false;
    result[i] = converted<To>(from[i], fault);
    faults |= fault ? 1 : 0;
  }
  return faults != 0;
}

template <class T>
HWY_NOINLINE void select_block(const Signed* __restrict condition, const T* __restrict a, const T* __restrict b,
                               int count, T* __restrict result) {
  for (int i = 0; i < count; ++i) {
    const T yes = a[i];
    const T no = b[i];
    result[i] = condition[i] != 0 ? yes : no;
  }
}

/// Elements of an operand that are evenly spaced.
struct Run {
  Signed offset, stride;
  int count;
};

template <class T>
HWY_NOINLINE void load_run(const Operand& operand, Run run, Computed<T>* __restrict result) {
  const Operand memory{.data = operand.data, .origin = 0, .strides = {}};
  if (run.stride == 0) {
    std::fill_n(result, run.count, memory.load<T>(run.offset));
  } else if (run.stride == 1) {
    for (int i = 0; i < run.count; ++i) {
      result[i] = memory.load<T>(run.offset + i);
    }
  } else {
    for (int i = 0; i < run.count; ++i) {
      result[i] = memory.load<T>(run.offset + i * run.stride);
    }
  }
}

/// Returns whether any value is NaN or infinite.
template <class T>
HWY_NOINLINE bool store_run(const Operand& operand, Run run, const Computed<T>* __restrict values) {
  T* __restrict const first = static_cast<T*>(operand.data) + run.offset;
  math::Bits<Computed<T>> non_finite = 0;
  const auto store = [&](int i, Signed place) {
    first[place] = math::cast<T>(values[i]);
    non_finite |= is_finite_number(values[i]) ? 0 : 1;
  };
  if (run.stride == 1) {
    for (int i = 0; i < run.count; ++i) {
      store(i, i);
    }
  } else {
    for (int i = 0; i < run.count; ++i) {
      store(i, i * run.stride);
    }
  }
  return non_finite != 0;
}

class BlockInterpreter {
 public:
  explicit BlockInterpreter(const KernelRun& run)
      : program_(run.program),
        domain_(run.program.domain),
        run_(run),
        // The padding keeps the registers from sharing the sets of the cache.
        register_stride_(std::min<std::int64_t>(block_length, domain_.size) + 4),
        memory_(std::make_unique_for_overwrite<Number[]>(program_.register_count * register_stride_)) {}
  BlockInterpreter(const BlockInterpreter&) = delete;
  BlockInterpreter& operator=(const BlockInterpreter&) = delete;
  ~BlockInterpreter() { found.merge_into(*run_.findings); }

  /// The length of the next block. It ends with its row if rows are long, so that operands can be read in place.
  int count_from(std::int64_t first, std::int64_t end) const {
    constexpr std::int64_t long_row = 128;
    const std::int64_t row = domain_.extents[domain_.rank - 1].length;
    const std::int64_t count = std::min<std::int64_t>(block_length, end - first);
    return static_cast<int>(domain_.rank > 1 && row >= long_row ? std::min(count, row - first % row) : count);
  }

  /// Runs the program for `count` indices from `first`. Returns their terms, if the program has any.
  const void* run(std::int64_t first, int count) {
    count_ = count;
    stream_count_ = 0;
    domain_.find_coordinates(first, domain_.rank, coordinates_.data());
    std::uint32_t from_end = program_.instructions.size();
    for (const Instruction& instruction : program_.instructions) {
      if (instruction.opcode == Opcode::term) {
        return registers_[instruction.a];
      }
      found.note_fault(execute(instruction) && instruction.reports_faults, from_end--);
    }
    return nullptr;
  }

  /// Asks for the next `count` elements of the block that follows, so that memory works while a reduction adds.
  void prefetch(int count) {
    constexpr int cache_line = 64;
    for (Stream& stream : std::span(streams_).first(stream_count_)) {
      for (int byte = 0; byte < count * stream.item_bytes; byte += cache_line, stream.next += cache_line) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie beyond the array, which a pointer must not.
        __builtin_prefetch(reinterpret_cast<const void*>(stream.next));
      }
    }
  }

  Findings found{};

 private:
  /// An operand that is read in place, and is not the same in every row.
  struct Stream {
    std::uintptr_t next;
    int item_bytes;
  };

  template <class T>
  const T* input(int number) const {
    return static_cast<const T*>(registers_[number]);
  }
  template <class T>
  T* output(const Instruction& instruction) {
    T* const values = reinterpret_cast<T*>(memory_.get() + instruction.result * register_stride_);
    registers_[instruction.result] = values;
    return values;
  }

  /// Calls `visit(run, done)` for each part of the block that lies in one row, where `done` counts those before it.
  template <class Visit>
  void for_each_run(const Operand& operand, const Visit& visit) const {
    const int last = domain_.rank - 1;
    std::array<Signed, max_rank> at = coordinates_;
    for (int done = 0; done < count_;) {
      const int count = static_cast<int>(std::min<Signed>(count_ - done, domain_.extents[last].length - at[last]));
      visit(Run{.offset = operand.offset_at(at.data(), domain_.rank), .stride = operand.strides[last], .count = count},
            done);
      done += count;
      at[last] += count;
      for (int axis = last; axis > 0 && at[axis] == domain_.extents[axis].length; --axis) {
        at[axis] = 0;
        ++at[axis - 1];
      }
    }
  }

  template <class T>
  void load(const Instruction& instruction) {
    const Operand& operand = program_.operands[instruction.argument];
    Computed<T>* const result = output<Computed<T>>(instruction);
    for_each_run(operand, [&](Run run, int done) {
      if (std::is_same_v<T, Computed<T>> && run.stride == 1 && run.count == count_) {
        registers_[instruction.result] = static_cast<const T*>(operand.data) + run.offset;
        if (stream_count_ < streams_.size() && (domain_.rank == 1 || operand.strides[domain_.rank - 2] != 0)) {
          streams_[stream_count_++] = {.next = reinterpret_cast<std::uintptr_t>(input<T>(instruction.result) + count_),
                                       .item_bytes = sizeof(T)};
        }
      } else {
        load_run<T>(operand, run, result + done);
      }
    });
  }

  template <class T>
  void gather(const Instruction& instruction) {
    const Operand operand = program_.operands[instruction.argument];
    const auto* const offsets = input<Signed>(instruction.a);
    Computed<T>* const result = output<Computed<T>>(instruction);
    for (int i = 0, count = count_; i < count; ++i) {
      result[i] = operand.load<T>(operand.origin + offsets[i]);
    }
  }

  template <class T>
  void store(const Instruction& instruction) {
    const Operand& operand = program_.operands[instruction.argument];
    for_each_run(operand, [&](Run run, int done) {
      found.has_non_finite |= store_run<T>(operand, run, input<Computed<T>>(instruction.a) + done) ? 1 : 0;
    });
  }

  void find_positions(const Instruction& instruction) {
    auto* const result = output<Signed>(instruction);
    for_each_run(program_.operands[instruction.argument], [&](Run run, int done) {
      for (int i = 0; i < run.count; ++i) {
        result[done + i] = run.offset + i * run.stride;
      }
    });
  }

  /// Returns whether there was a fault.
  HWY_FLATTEN bool execute(const Instruction& instruction) {
    const DType dtype = instruction.dtype;
    bool fault = false;
    switch (instruction.opcode) {
      case Opcode::constant:
        visit_computed(dtype, [&]<class T>(T) {
          std::fill_n(output<T>(instruction), count_, program_.constants[instruction.argument].as<T>());
        });
        break;
      case Opcode::load: math::visit_any(dtype, [&]<class T>(T) { load<T>(instruction); }); break;
      case Opcode::gather: math::visit_any(dtype, [&]<class T>(T) { gather<T>(instruction); }); break;
      case Opcode::store: math::visit_any(dtype, [&]<class T>(T) { store<T>(instruction); }); break;
      case Opcode::position: find_positions(instruction); break;
      case Opcode::apply:
        visit_operation(instruction.operation, dtype, [&]<Operation Op, class T> {
          fault = apply_to_block<Op>(input<T>(instruction.a), input<T>(instruction.b), count_,
                                     output<ResultOf<Op, T>>(instruction));
        });
        break;
      case Opcode::convert:
        visit_computed(dtype, [&]<class From>(From) {
          math::visit_any(instruction.target, [&]<class To>(To) {
            fault = convert_block<To>(input<From>(instruction.a), count_, output<Computed<To>>(instruction));
          });
        });
        break;
      case Opcode::select:
        visit_computed(dtype, [&]<class T>(T) {
          select_block(input<Signed>(instruction.c), input<T>(instruction.a), input<T>(instruction.b), count_,
                       output<T>(instruction));
        });
        break;
      case Opcode::term: break;
    }
    return fault;
  }

  const Program& program_;
  const Domain& domain_;
  const KernelRun& run_;
  std::int64_t register_stride_;
  std::unique_ptr<Number[]> memory_;
  /// Where each register's values are, which is in `memory_` or in an operand.
  std::array<const void*, max_registers> registers_{};
  /// The current block's length, and the coordinates of its first index.
  int count_ = 0;
  std::array<Signed, max_rank> coordinates_{};
  std::array<Stream, 2> streams_{};
  std::size_t stream_count_ = 0;
};

void map_blocks(const KernelRun& run, std::int64_t begin, std::int64_t end) {
  BlockInterpreter interpreter(run);
  while (begin < end) {
    const int count = interpreter.count_from(begin, end);
    interpreter.run(begin, count);
    begin += count;
  }
}

/// Accumulators side by side, with each word of their states in an array of its own so that a loop over them
/// vectorises.
template <class State>
class Accumulators {
 public:
  using Term = typename State::Term;

  CERTA_INLINE void clear(int count) {
    for (int i = 0; i < count; ++i) {
      set(i, State::neutral());
      counts_[i] = 0;
    }
  }

  CERTA_INLINE void add(int first, const Term* __restrict terms, int count, const CheckWeights weights) {
    for (int i = 0; i < count; ++i) {
      State state = get(first + i);
      state.merge(State::of(terms[i], weights));
      set(first + i, state);
      counts_[first + i] += weights.tag;
    }
  }

  /// Adds `Rows` rows of terms to all `width` accumulators, each of which stays in registers meanwhile.
  template <int Rows>
  CERTA_INLINE void add_rows(const Term* __restrict terms, int width, const CheckWeights weights) {
    for (int i = 0; i < width; ++i) {
      State state = get(i);
      CERTA_UNROLL
      for (int row = 0; row < Rows; ++row) {
        state.merge(State::of(terms[row * width + i], weights));
      }
      set(i, state);
      counts_[i] += Rows * weights.tag;
    }
  }

  /// Merges `count` accumulators from `from` into those from `to`.
  CERTA_INLINE void merge(int to, int from, int count) {
    for (int i = 0; i < count; ++i) {
      State state = get(to + i);
      state.merge(get(from + i));
      set(to + i, state);
      counts_[to + i] += counts_[from + i];
    }
  }

  CERTA_INLINE Partial<State> total(int i) const { return {.state = get(i), .tag_sum = counts_[i]}; }

 private:
  using Words = std::array<Term, sizeof(State) / sizeof(Term)>;

  CERTA_INLINE State get(int i) const {
    Words words;
    CERTA_UNROLL
    for (std::size_t word = 0; word < words.size(); ++word) {
      words[word] = words_[word][i];
    }
    return std::bit_cast<State>(words);
  }
  CERTA_INLINE void set(int i, const State& state) {
    const auto words = math::same_bits<Words>(state);
    CERTA_UNROLL
    for (std::size_t word = 0; word < words.size(); ++word) {
      words_[word][i] = words[word];
    }
  }

  Term words_[sizeof(State) / sizeof(Term)][block_length + 8];
  Unsigned counts_[block_length];
};

/// Hands out the terms of consecutive indices, and computes them a block at a time.
template <class Term>
class TermReader {
 public:
  explicit TermReader(const KernelRun& run) : interpreter(run), sample_(run.sample) {}

  /// The next terms are those from `begin`, and none from `end` on will be wanted.
  void seek(std::int64_t begin, std::int64_t end) {
    next_ = begin;
    end_ = end;
    ready_ = {};
  }

  /// How many terms can be taken at once, which is at least one.
  std::int64_t available() {
    if (ready_.empty()) {
      const int count = interpreter.count_from(next_, end_);
      ready_ = {static_cast<const Term*>(interpreter.run(next_, count)), static_cast<std::size_t>(count)};
      for (Signed number = next_ >> sample_.shift; sample_.index(number) < next_ + count; ++number) {
        if (const Signed index = sample_.index(number); index >= next_) {
          sample_.keep_term(index, ready_[index - next_]);
        }
      }
      next_ += count;
    }
    return std::ssize(ready_);
  }

  const Term* take(std::int64_t count) { return std::exchange(ready_, ready_.subspan(count)).data(); }

  BlockInterpreter interpreter;

 private:
  Sample sample_;
  std::int64_t next_ = 0, end_ = 0;
  std::span<const Term> ready_;
};

/// A group's terms are rows of `width` indices, which go to as many accumulators: those of each line, interleaved.
template <class State>
HWY_FLATTEN void reduce_groups(const KernelRun& run, const ChunkRange& range) {
  constexpr int rows_at_once = 8;
  const ReductionLevel& level = *run.level;
  const math::LevelShape& shape = level.shape;
  const std::int64_t inner = shape.layout.inner;
  const int lines = static_cast<int>(range.lines);
  const int width = shape.accumulators * lines;
  const auto first_index_of = [&](std::int64_t group) { return shape.terms_of(group * inner, 0).first_index; };
  TermReader<typename State::Term> reader(run);
  Accumulators<State> accumulators;
  const auto add_terms = [&](std::int64_t count) {
    for (int place = 0; count > 0;) {
      const std::int64_t available = std::min(count, reader.available());
      if (place == 0 && width == math::max_accumulators && available >= rows_at_once * width) {
        reader.interpreter.prefetch(rows_at_once * width);
        accumulators.template add_rows<rows_at_once>(reader.take(rows_at_once * width), math::max_accumulators,
                                                     level.weights);
        count -= rows_at_once * width;
        continue;
      }
      const int taken = static_cast<int>(std::min<std::int64_t>(available, width - place));
      accumulators.add(place, reader.take(taken), taken, level.weights);
      place = place + taken == width ? 0 : place + taken;
      count -= taken;
    }
  };
  const std::int64_t end_group = range.first_group + range.groups;
  std::int64_t begin = first_index_of(range.first_group);
  reader.seek(begin, first_index_of(end_group));
  for (std::int64_t group = range.first_group; group < end_group; ++group) {
    const std::int64_t end = shape.is_last() ? begin + shape.layout.length * inner : first_index_of(group + 1);
    accumulators.clear(width);
    if (lines == inner) {
      add_terms(end - begin);
    }
    for (std::int64_t row = begin + range.first_line; lines < inner && row < end; row += inner) {
      reader.seek(row, row + lines);
      add_terms(lines);
    }
    for (int half = width / 2; half >= lines; half /= 2) {
      accumulators.merge(0, half, half);
    }
    for (int line = 0; line < lines; ++line) {
      level.finish_chunk(group * inner + range.first_line + line, accumulators.total(line), reader.interpreter.found);
    }
    begin = end;
  }
}

void reduce_blocks(const KernelRun& run, const ChunkRange& range) {
  visit_reducer(run.level->reducer, [&]<class State>(State) { reduce_groups<State>(run, range); });
}

}  // namespace
}  // namespace certa::arrays::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::lazy {

HWY_EXPORT(map_blocks);
HWY_EXPORT(reduce_blocks);

void map_range(const KernelRun& run, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(map_blocks)(run, begin, end);
}
void reduce_range(const KernelRun& run, const ChunkRange& range) { HWY_DYNAMIC_DISPATCH(reduce_blocks)(run, range); }

}  // namespace certa::arrays::lazy
#endif
