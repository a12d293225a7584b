// The loops of signed_keys.hpp, which the compiler vectorises for each instruction set.
#include "arrays/sorting/cpu/signed_keys.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/sorting/cpu/signed_keys.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::sorting::HWY_NAMESPACE {
namespace {

template <class Key>
HWY_FLATTEN void encode(KeyCode<Key> code, const Key* numbers, std::span<std::make_signed_t<Key>> keys) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = with_sign_inverted(code.encode(numbers[i]));
  }
}

template <class Key>
HWY_FLATTEN void decode(KeyCode<Key> code, std::span<std::make_signed_t<Key>> keys) {
  for (auto& key : keys) {
    key = code.decode(with_sign_inverted<Key>(key));
  }
}

// Highway dispatches by name, which cannot be a template's.
constexpr auto& encode_32 = encode<std::uint32_t>;
constexpr auto& encode_64 = encode<std::uint64_t>;
constexpr auto& decode_32 = decode<std::uint32_t>;
constexpr auto& decode_64 = decode<std::uint64_t>;

}  // namespace
}  // namespace certa::arrays::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::sorting {

HWY_EXPORT(encode_32);
HWY_EXPORT(encode_64);
HWY_EXPORT(decode_32);
HWY_EXPORT(decode_64);

void encode_signed(KeyCode<std::uint32_t> code, const std::uint32_t* numbers, std::span<std::int32_t> keys) {
  HWY_DYNAMIC_DISPATCH(encode_32)(code, numbers, keys);
}

void encode_signed(KeyCode<std::uint64_t> code, const std::uint64_t* numbers, std::span<std::int64_t> keys) {
  HWY_DYNAMIC_DISPATCH(encode_64)(code, numbers, keys);
}

void decode_signed(KeyCode<std::uint32_t> code, std::span<std::int32_t> keys) {
  HWY_DYNAMIC_DISPATCH(decode_32)(code, keys);
}

void decode_signed(KeyCode<std::uint64_t> code, std::span<std::int64_t> keys) {
  HWY_DYNAMIC_DISPATCH(decode_64)(code, keys);
}

}  // namespace certa::arrays::sorting
#endif
