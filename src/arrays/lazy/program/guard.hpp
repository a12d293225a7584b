// How a kernel keeps the checksums of the arrays that it reads and writes (runtime/seal.hpp).
#pragma once

#include "arrays/lazy/program/domain.hpp"
#include "math/checksum.hpp"

namespace certa::arrays::lazy {

using math::disguised;

/// A compiled kernel has at most this many guards.
inline constexpr int max_compiled_guards = 8;

/// What one thread has gathered so far. It adds this to the kernel's totals when it ends.
struct Tally {
  Findings found;
  /// The terms of the elements that it has verified, and of those that it has stored, by guard.
  std::uint64_t loaded;
  std::uint64_t stored[max_compiled_guards];
};

/// What a store or a gather needs to know of its array. Offsets are the operand's.
struct Guard {
  /// A store adds its terms to this.
  math::SharedSum checksum{};
  /// If these are set, a store updates the checksum of its element's block, and a gather verifies it.
  std::uint64_t* block_sums = nullptr;
  /// The sealed buffer has this many bytes, and the operand's offset 0 is its element `shift`.
  Signed bytes = 0;
  Signed shift = 0;
  /// The least and the greatest offset that a gather may use.
  Signed lowest = 0;
  Signed highest = 0;

  /// Stores an element. Returns what that adds to the array's checksum, in which the element that it `replaces` may be
  /// counted already.
  template <class Stored>
  CERTA_INLINE std::uint64_t store(const Operand& operand, Signed offset, Computed<Stored> value, bool replaces) const {
    Bytes<Stored>& element = static_cast<Bytes<Stored>*>(operand.data)[offset];
    const auto stored = math::cast<Bytes<Stored>>(value);
    std::uint64_t change = math::checksum_term(stored, offset + shift);
    if (replaces) {
      change -= math::checksum_term(Bytes<Stored>(element), offset + shift);
      if (block_sums != nullptr) {
        math::SharedSum{.words = block_sums + block_of(offset, sizeof(Stored))}.add(change);
      }
    }
    element = stored;
    return change;
  }

  /// Loads the element at `step` from the operand's origin. Only a corrupted step can be out of range, and the seal of
  /// the array that it came from reports that.
  template <class Stored>
  CERTA_INLINE Computed<Stored> gather(const Operand& operand, Signed step, std::uint64_t& balance) const {
    const auto wanted = static_cast<Signed>(static_cast<Unsigned>(operand.origin) + static_cast<Unsigned>(step));
    const Signed offset = wanted < lowest ? lowest : wanted > highest ? highest : wanted;
    if (block_sums != nullptr) {
      balance += block_balance(static_cast<const Stored*>(operand.data) - shift, block_of(offset, sizeof(Stored)));
    }
    return operand.load<Stored>(offset);
  }

 private:
  CERTA_INLINE Signed block_of(Signed offset, Signed item_bytes) const {
    return (offset + shift) * item_bytes / math::checksum_block_bytes;
  }

  CERTA_NO_INLINE std::uint64_t block_balance(const void* buffer, Signed block) const {
    const Signed begin = block * math::checksum_block_bytes;
    const Signed end = begin + math::checksum_block_bytes;
    return math::checksum_of_bytes(buffer, begin, end < bytes ? end : bytes) - block_sums[block];
  }
};

}  // namespace certa::arrays::lazy
