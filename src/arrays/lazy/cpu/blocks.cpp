// The CPU's interpreter. Each instruction is a plain loop over a block, which the compiler vectorises, so the choice of
// type and operation is made once for the block. An operand that is contiguous and needs no conversion is read in
// place.
#include "arrays/lazy/cpu/blocks.hpp"

#include <cstring>

#include "arrays/lazy/cpu/elementary_blocks.hpp"
#include "cpu/checksum.hpp"
#include "cpu/without_avx512.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/lazy/cpu/blocks.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::lazy::HWY_NAMESPACE {
namespace {

/// A loop over one of these would spend half of its time on counting, unless it is unrolled.
constexpr bool is_one_instruction(Operation operation) {
  return operation == Operation::add || operation == Operation::subtract || operation == Operation::multiply;
}

template <class T>
HWY_NOINLINE void fill_block(T value, int count, T* __restrict result) {
#pragma GCC unroll 4
  for (int i = 0; i < count; ++i) {
    result[i] = value;
  }
}

/// Returns whether any element had a fault.
template <Operation Op, class T>
HWY_NOINLINE bool apply_to_block(const T* __restrict a, const T* __restrict b, int count,
                                 ResultOf<Op, T>* __restrict result) {
  if constexpr (has_moderate_form<Op, T>) {
    apply_elementary(Op, std::is_same_v<T, float> ? DType::float32 : DType::float64, a, count, result);
    return false;
  } else if constexpr (std::is_floating_point_v<T> && is_one_instruction(Op)) {
    bool never_set = false;
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      result[i] = formula<Op>(a[i], b[i], never_set);
    }
    return false;
  } else {
    Signed faults = 0;
    for (int i = 0; i < count; ++i) {
      bool fault = false;
      result[i] = formula<Op>(a[i], b[i], fault);
      faults |= fault ? 1 : 0;
    }
    return faults != 0;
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
    fill_block(memory.load<T>(run.offset), run.count, result);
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
#pragma GCC unroll 2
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

/// Returns whether any of the elements differs from its value.
template <class T>
HWY_NOINLINE bool differs_in_run(const Operand& operand, Run run, const Computed<T>* __restrict values) {
  const T* const first = static_cast<const T*>(operand.data) + run.offset;
  if (std::is_same_v<T, Computed<T>> && run.stride == 1 && std::memcmp(first, values, run.count * sizeof(T)) == 0) {
    return false;
  }
  math::Bits<Computed<T>> differs = 0;
  for (int i = 0; i < run.count; ++i) {
    differs |= math::is_same_value(math::cast<Computed<T>>(first[i * run.stride]), values[i]) ? 0 : 1;
  }
  return differs != 0;
}

/// The checksum of a run's elements as they are in memory. `sign` times that of each block is added to the guard's
/// sums.
HWY_NOINLINE std::uint64_t checksum_of_run(const Guard& guard, const Operand& operand, Run run, Signed item_bytes,
                                           Signed sign) {
  const char* const buffer = static_cast<const char*>(operand.data) - guard.shift * item_bytes;
  const int together = run.stride == 1 ? run.count : 1;
  std::uint64_t total = 0;
  for (int i = 0; i < run.count; i += together) {
    Signed begin = (guard.shift + run.offset + i * run.stride) * item_bytes;
    for (const Signed end = begin + together * item_bytes; begin < end;) {
      const Signed block = begin / math::checksum_block_bytes;
      const Signed stop = guard.block_sums != nullptr ? std::min(end, (block + 1) * math::checksum_block_bytes) : end;
      const std::uint64_t sum = sign * cpu::checksum(buffer, begin, stop);
      begin = stop;
      if (guard.block_sums != nullptr) {
        detail::add_atomically(guard.block_sums + block, sum);
      }
      total += sum;
    }
  }
  return total;
}

/// Registers begin on cache lines, so that no vector straddles two.
struct alignas(64) CacheLine {
  Number numbers[64 / sizeof(Number)];
};

class VectorisedInterpreter final : public BlockInterpreter {
 public:
  VectorisedInterpreter(const KernelRun& run, const KeptTerms& kept)
      : BlockInterpreter(run),
        program_(run.program),
        kept_(kept),
        // The padding keeps the registers from sharing the sets of the cache.
        register_stride_(std::min<std::int64_t>(block_length, domain_.size) * sizeof(Number) / sizeof(CacheLine) + 1),
        // One more register takes the terms of the first evaluation.
        memory_(std::make_unique_for_overwrite<CacheLine[]>((program_.register_count + 1) * register_stride_)),
        stored_(program_.guards.size()) {
    std::ranges::copy_if(program_.instructions, std::back_inserter(verified_), &Instruction::verifies);
  }
  VectorisedInterpreter(const VectorisedInterpreter&) = delete;
  VectorisedInterpreter& operator=(const VectorisedInterpreter&) = delete;

  ~VectorisedInterpreter() override {
    for (std::size_t i = 0; i < stored_.size(); ++i) {
      program_.guards[i].checksum.add(stored_[i]);
    }
  }

  Terms run(std::int64_t first, int count) override {
    first_ = first;
    count_ = count;
    domain_.find_coordinates(first, domain_.rank, coordinates_.data());
    is_second_ = false;
    stream_count_ = 0;
    Terms terms = evaluate();
    verify_loads();
    if (run_.checks && has_arithmetic_) {
      const std::size_t term_bytes = terms.values != nullptr ? count * sizeof(double) : 0;
      void* const copy = memory_.get() + program_.register_count * register_stride_;
      std::copy_n(static_cast<const char*>(terms.values), term_bytes, static_cast<char*>(copy));
      is_second_ = true;
      terms = evaluate();
      found.has_failed |= term_bytes > 0 && std::memcmp(copy, terms.values, term_bytes) != 0 ? 1 : 0;
    }
    if (kept_.values != nullptr && terms.values != nullptr) {
      std::memmove(kept_.values + (first - kept_.first_index), terms.values, count * sizeof(double));
    }
    return terms;
  }

 private:
  Terms evaluate() {
    const int length = static_cast<int>(program_.instructions.size());
    for (int i = 0; i < length; ++i) {
      const Instruction& instruction = program_.instructions[i];
      if (instruction.opcode == Opcode::term) {
        return {.values = registers_[instruction.a], .factors = nullptr};
      }
      if (i == length - 2 && is_sum_of_products_) {
        return {.values = registers_[instruction.a], .factors = input<double>(instruction.b)};
      }
      if (is_second_ && !run_.level) {
        // The second evaluation finds its data in the cache, so it fetches a later block meanwhile.
        constexpr int unit = 32;
        const int units = count_ / unit;
        prefetch(((i + 1) * units / length - i * units / length) * unit);
      }
      if (i == kept_.instruction) {
        take_kept_terms(instruction);
      } else {
        found.note_fault(execute(instruction) && instruction.reports_faults, length - i);
      }
    }
    return {};
  }

  /// The loop of a checksum fetches ahead itself, and a second request for the same lines only slows it.
  template <class T>
  void add_stream(const T* elements) {
    if (!is_second_ && verified_.empty() && stream_count_ < streams_.size()) {
      streams_[stream_count_++] = {.address = reinterpret_cast<std::uintptr_t>(elements), .item_bytes = sizeof(T)};
    }
  }

  /// Takes the checksums of the block's part of the operands.
  void verify_loads() {
    for (const Instruction& instruction : verified_) {
      const Operand& operand = program_.operands[instruction.argument];
      const Signed item = item_size(instruction.dtype);
      loaded_ += cpu::checksum(static_cast<const char*>(operand.data) + operand.origin * item, first_ * item,
                               (first_ + count_) * item);
    }
  }

  static bool is_arithmetic(const Instruction& instruction) {
    return instruction.opcode == Opcode::apply || instruction.opcode == Opcode::convert ||
           instruction.opcode == Opcode::select;
  }

  /// Whether the program's only arithmetic is a product that is summed.
  bool is_sum_of_products() const {
    const Instruction& last = program_.instructions.back();
    const Instruction& before = program_.instructions[program_.instructions.size() - 2];
    return last.opcode == Opcode::term && run_.level->reducer == Reducer::real_sum && before.opcode == Opcode::apply &&
           before.operation == Operation::multiply && before.dtype == DType::float64 && before.result == last.a &&
           kept_.values == nullptr && std::ranges::count_if(program_.instructions, is_arithmetic) == 1;
  }

  void take_kept_terms(const Instruction& instruction) {
    const double* const terms = kept_.values + (first_ - kept_.first_index);
    if (instruction.target == DType::float64) {
      registers_[instruction.result] = terms;
    } else {
      convert_block<float>(terms, count_, output<float>(instruction));
    }
  }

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
    if (std::abs(operand.strides[domain_.rank - 1]) * sizeof(T) >= sizeof(CacheLine)) {
      return load_scattered<T>(instruction);
    }
    Computed<T>* const result = output<Computed<T>>(instruction);
    for_each_run(operand, [&](Run run, int done) {
      if (std::is_same_v<T, Computed<T>> && run.stride == 1 && run.count == count_) {
        registers_[instruction.result] = static_cast<const T*>(operand.data) + run.offset;
        if (domain_.rank == 1 || operand.strides[domain_.rank - 2] != 0) {
          add_stream(input<T>(instruction.result));
        }
      } else {
        load_run<T>(operand, run, result + done);
      }
    });
  }

  /// Elements that each have a cache line of their own would miss the cache in the second evaluation too, so they are
  /// kept.
  template <class T>
  void load_scattered(const Instruction& instruction) {
    const Operand& operand = program_.operands[instruction.argument];
    scattered_.resize(program_.operands.size());
    std::vector<CacheLine>& memory = scattered_[instruction.argument];
    memory.resize(register_stride_);
    auto* const values = reinterpret_cast<Computed<T>*>(memory.data());
    registers_[instruction.result] = values;
    if (!is_second_) {
      for_each_run(operand, [&](Run run, int done) { load_run<T>(operand, run, values + done); });
    }
  }

  template <class T>
  void gather(const Instruction& instruction) {
    const Operand operand = program_.operands[instruction.argument];
    const auto* const offsets = input<Signed>(instruction.a);
    Computed<T>* const result = output<Computed<T>>(instruction);
    const Guard guard = program_.guards[instruction.guard];
    std::uint64_t balance = 0;
    for (int i = 0, count = count_; i < count; ++i) {
      result[i] = guard.gather<T>(operand, offsets[i], balance);
    }
    loaded_ += balance;
  }

  template <class T>
  void store(const Instruction& instruction) {
    const Operand& operand = program_.operands[instruction.argument];
    const Guard& guard = program_.guards[instruction.guard];
    std::uint64_t& checksum = stored_[instruction.guard];
    for_each_run(operand, [&](Run run, int done) {
      const Computed<T>* const values = input<Computed<T>>(instruction.a) + done;
      if (is_second_) {
        found.has_failed |= differs_in_run<T>(operand, run, values) ? 1 : 0;
        return;
      }
      if (run.stride == 1 && run.count == count_) {
        add_stream(static_cast<const T*>(operand.data) + run.offset);
      }
      checksum += instruction.replaces ? checksum_of_run(guard, operand, run, sizeof(T), -1) : 0;
      found.has_non_finite |= store_run<T>(operand, run, values) ? 1 : 0;
      checksum += guard.checksum.words != nullptr ? checksum_of_run(guard, operand, run, sizeof(T), 1) : 0;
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
          fill_block(program_.constants[instruction.argument].as<T>(), count_, output<T>(instruction));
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
  KeptTerms kept_;
  bool is_sum_of_products_ = is_sum_of_products();
  bool has_arithmetic_ = !is_sum_of_products_ && std::ranges::any_of(program_.instructions, is_arithmetic);
  std::size_t register_stride_;
  std::unique_ptr<CacheLine[]> memory_;
  /// For each operand, the block's elements if `load_scattered` took them.
  std::vector<std::vector<CacheLine>> scattered_;
  /// Where each register's values are, which is in `memory_` or in an operand.
  std::array<const void*, max_registers> registers_{};
  /// What it has added to the checksum of each guard.
  std::vector<std::uint64_t> stored_;
  /// The loads whose elements it verifies.
  std::vector<Instruction> verified_;
  /// Whether the current block is being evaluated for the second time.
  bool is_second_ = false;
  /// That block's first index, its length, and the coordinates of that index.
  std::int64_t first_ = 0;
  int count_ = 0;
  std::array<Signed, max_rank> coordinates_{};
};

std::unique_ptr<BlockInterpreter> new_interpreter(const KernelRun& run, const KeptTerms& kept) {
  return std::make_unique<VectorisedInterpreter>(run, kept);
}

}  // namespace
}  // namespace certa::arrays::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::lazy {

HWY_EXPORT(new_interpreter);

std::unique_ptr<BlockInterpreter> BlockInterpreter::of(const KernelRun& run, const KeptTerms& kept) {
  return HWY_DYNAMIC_DISPATCH(new_interpreter)(run, kept);
}

void map_range(const KernelRun& run, std::int64_t begin, std::int64_t end, const KeptTerms& kept) {
  const std::unique_ptr<BlockInterpreter> interpreter = BlockInterpreter::of(run, kept);
  while (begin < end) {
    const int count = interpreter->count_from(begin, end);
    interpreter->run(begin, count);
    begin += count;
  }
}

}  // namespace certa::arrays::lazy
#endif
