// The keys of key_code.hpp with the highest bit inverted, which puts them in the same order as signed integers. AVX2
// compares only signed integers, so Highway's quicksort takes a tenth less time for these.
#pragma once

#include <span>
#include <type_traits>

#include "arrays/sorting/key_code.hpp"

namespace certa::arrays::sorting {

/// Turns a key into a signed key, or back.
template <class Key>
CERTA_INLINE Key with_sign_inverted(Key key) {
  return key ^ (Key{1} << (8 * sizeof(Key) - 1));
}

void encode_signed(KeyCode<std::uint32_t> code, const std::uint32_t* numbers, std::span<std::int32_t> keys);
void encode_signed(KeyCode<std::uint64_t> code, const std::uint64_t* numbers, std::span<std::int64_t> keys);

/// Replaces each key by the bits of its number.
void decode_signed(KeyCode<std::uint32_t> code, std::span<std::int32_t> keys);
void decode_signed(KeyCode<std::uint64_t> code, std::span<std::int64_t> keys);

}  // namespace certa::arrays::sorting
