// certa declares the functions of NVIDIA's driver and libraries itself, so that it builds and diagnoses without a
// toolkit. The files of this folder compare those declarations with NVIDIA's headers. They only need to compile.
#pragma once

#include <string_view>
#include <type_traits>

namespace certa::testing {

/// Whether a value of one type can be passed where the other is expected, bit for bit.
template <class Ours, class Theirs>
constexpr bool same_abi() {
  using A = std::remove_cv_t<Ours>;
  using B = std::remove_cv_t<Theirs>;
  if constexpr (std::is_same_v<A, B>) {
    return true;
  } else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
    // A void pointer stands for an opaque handle, or for an element type that is chosen at run time.
    return std::is_void_v<std::remove_pointer_t<A>> || same_abi<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
  } else if constexpr (std::is_void_v<A> || std::is_void_v<B>) {
    return false;
  } else if constexpr (std::is_class_v<A> || std::is_class_v<B>) {
    return std::is_class_v<A> && std::is_class_v<B> && sizeof(A) == sizeof(B);
  } else {
    // Integers, enumerations and pointers travel in the same registers. CUdeviceptr is an integer.
    return sizeof(A) == sizeof(B) && std::is_floating_point_v<A> == std::is_floating_point_v<B>;
  }
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool same_signature(OurResult (* /*ours*/)(Ours...), TheirResult (* /*theirs*/)(Theirs...)) {
  if constexpr (sizeof...(Ours) == sizeof...(Theirs)) {
    return same_abi<OurResult, TheirResult>() && (same_abi<Ours, Theirs>() && ...);
  }
  return false;
}

}  // namespace certa::testing

#define CERTA_EXPANDED_NAME(symbol) #symbol

/// Asserts that NVIDIA's function `symbol` has the function type that follows. It also fails if the header renames
/// `symbol` to a later version, because the old one would then be loaded with the new one's signature.
/// That needs `symbol` unexpanded, so a macro that passes it on must repeat the second assertion itself.
#define CERTA_ASSERT_SIGNATURE(symbol, ...)                                                                          \
  static_assert(certa::testing::same_signature(std::add_pointer_t<__VA_ARGS__>(), decltype (&::symbol)()), #symbol); \
  static_assert(std::string_view(#symbol) == CERTA_EXPANDED_NAME(symbol), #symbol " has a later version");

/// Asserts that one of certa's constants or enumerators has the value of NVIDIA's.
#define CERTA_ASSERT_VALUE(ours, theirs) static_assert(static_cast<long long>(ours) == static_cast<long long>(theirs))
