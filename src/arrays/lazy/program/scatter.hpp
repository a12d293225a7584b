// Writes values to the places in an array that a list of offsets names. Where an offset is repeated, the last of its
// values wins, as in NumPy. A table with an entry for each place settles that without depending on the order of
// threads.
#pragma once

#include "arrays/lazy/program/interpreter.hpp"

namespace certa::arrays::lazy {

/// An item is a place in the list. The passes run one after another.
struct Scatter {
  enum class Pass { clear, claim, check };

  Pass pass;
  DType dtype;
  Operand target;
  const Signed* offsets;
  std::int64_t count;
  /// They are contiguous.
  Operand values;
  /// The last item that names each offset. Only the entries that are named are ever touched.
  unsigned long long* winners;
  Findings* findings;

  CERTA_INLINE void operator()(std::int64_t item) const {
    unsigned long long& winner = winners[offsets[item]];
    const Signed offset = target.origin + offsets[item];
    if (pass == Pass::clear) {
      clear(winner);
    } else if (pass == Pass::claim) {
      claim(winner, item);
    } else {
      // The winner must be an item for the same place, and no earlier than this one.
      const auto last = static_cast<std::int64_t>(winner);
      const bool is_right = last >= item && last < count && offsets[last] == offsets[item] &&
                            are_same(dtype, load_number(target, dtype, offset), load_number(values, dtype, last));
      Findings{.has_failed = is_right ? 0U : 1U, .has_non_finite = 0, .fault_from_end = 0}.merge_into(*findings);
    }
  }

 private:
  CERTA_INLINE static void clear(unsigned long long& winner) {
#ifdef __CUDA_ARCH__
    winner = 0;
#else
    __atomic_store_n(&winner, 0, __ATOMIC_RELAXED);
#endif
  }

  CERTA_INLINE static void claim(unsigned long long& winner, unsigned long long item) {
#ifdef __CUDA_ARCH__
    atomicMax(&winner, item);
#else
    for (unsigned long long seen = 0; seen < item;) {
      seen = __sync_val_compare_and_swap(&winner, seen, item);
    }
#endif
  }
};

/// The pass between `claim` and `check`, in which each winner stores its value. It is a reduction, which adds up the
/// change in the target's checksum.
struct StoreWinners {
  struct Value {
    std::uint64_t change;

    CERTA_INLINE void merge(const Value& other) { change += other.change; }
  };

  Scatter scatter;
  Guard guard;

  CERTA_INLINE Value operator()(std::int64_t item) const {
    if (scatter.winners[scatter.offsets[item]] != static_cast<unsigned long long>(item)) {
      return {};
    }
    return {.change = math::visit_any(scatter.dtype, [&]<class T>(T) {
              return guard.store<T>(scatter.target, scatter.target.origin + scatter.offsets[item],
                                    scatter.values.load<T>(item), /*replaces=*/guard.checksum.words != nullptr);
            })};
  }
  CERTA_INLINE void deposit(const Value& part) const { guard.checksum.add(part.change); }
};

}  // namespace certa::arrays::lazy
