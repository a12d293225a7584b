// The CPU's interpreter. Each instruction is a plain loop over a block, which the compiler vectorises, so the choice of
// type and operation is made once for the block. An operand that is contiguous and needs no conversion is read in
// place.
#include "arrays/lazy/cpu/blocks.hpp"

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

class VectorisedInterpreter final : public BlockInterpreter {
 public:
  explicit VectorisedInterpreter(const KernelRun& run)
      : BlockInterpreter(run),
        program_(run.program),
        // The padding keeps the registers from sharing the sets of the cache.
        register_stride_(std::min<std::int64_t>(block_length, domain_.size) + 4),
        memory_(std::make_unique_for_overwrite<Number[]>(program_.register_count * register_stride_)) {}

  Terms run(std::int64_t first, int count) override {
    count_ = count;
    stream_count_ = 0;
    domain_.find_coordinates(first, domain_.rank, coordinates_.data());
    std::uint32_t from_end = program_.instructions.size();
    for (const Instruction& instruction : program_.instructions) {
      if (instruction.opcode == Opcode::term) {
        return {.values = registers_[instruction.a], .factors = nullptr};
      }
      if (from_end == 2 && ends_with_sum_of_products()) {
        return {.values = registers_[instruction.a], .factors = input<double>(instruction.b)};
      }
      found.note_fault(execute(instruction) && instruction.reports_faults, from_end--);
    }
    return {};
  }

 private:
  bool ends_with_sum_of_products() const {
    const Instruction& last = program_.instructions.back();
    const Instruction& before = program_.instructions.rbegin()[1];
    return last.opcode == Opcode::term && run_.level->reducer == Reducer::real_sum && before.opcode == Opcode::apply &&
           before.operation == Operation::multiply && before.dtype == DType::float64 && before.result == last.a;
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
    Computed<T>* const result = output<Computed<T>>(instruction);
    for_each_run(operand, [&](Run run, int done) {
      if (std::is_same_v<T, Computed<T>> && run.stride == 1 && run.count == count_) {
        registers_[instruction.result] = static_cast<const T*>(operand.data) + run.offset;
        if (stream_count_ < streams_.size() && (domain_.rank == 1 || operand.strides[domain_.rank - 2] != 0)) {
          streams_[stream_count_++] = {.address = reinterpret_cast<std::uintptr_t>(input<T>(instruction.result)),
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
  std::int64_t register_stride_;
  std::unique_ptr<Number[]> memory_;
  /// Where each register's values are, which is in `memory_` or in an operand.
  std::array<const void*, max_registers> registers_{};
  /// The current block's length, and the coordinates of its first index.
  int count_ = 0;
  std::array<Signed, max_rank> coordinates_{};
};

std::unique_ptr<BlockInterpreter> new_interpreter(const KernelRun& run) {
  return std::make_unique<VectorisedInterpreter>(run);
}

}  // namespace
}  // namespace certa::arrays::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::lazy {

HWY_EXPORT(new_interpreter);

std::unique_ptr<BlockInterpreter> BlockInterpreter::of(const KernelRun& run) {
  return HWY_DYNAMIC_DISPATCH(new_interpreter)(run);
}

void map_range(const KernelRun& run, std::int64_t begin, std::int64_t end) {
  const std::unique_ptr<BlockInterpreter> interpreter = BlockInterpreter::of(run);
  while (begin < end) {
    const int count = interpreter->count_from(begin, end);
    interpreter->run(begin, count);
    begin += count;
  }
}

}  // namespace certa::arrays::lazy
#endif
