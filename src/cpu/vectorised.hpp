// Plain loops that the compiler vectorises. src/CMakeLists.txt gives their files the flags for that, and keeps them
// rounding as written.
#pragma once

namespace certa::cpu {

/// With FMA. It follows Highway's choice, which tests can narrow.
bool has_avx2();

#ifdef __x86_64__
#define CERTA_AVX2 gnu::target("avx2,fma")
#else
#define CERTA_AVX2
#endif

template <class Body>
[[CERTA_AVX2, gnu::flatten]] void with_avx2(const Body& body) {
  body();
}

/// Calls `body`, in a copy compiled for AVX2 if the processor has that.
template <class Body>
void vectorised(const Body& body) {
  has_avx2() ? with_avx2(body) : body();
}

/// Calls `visit(value)`, in a copy for each value up to `Last`. That takes the branches on it out of the loops inside.
template <auto Last, class Visit>
void with_constant(decltype(Last) value, const Visit& visit) {
  if (value == Last) {
    visit(Last);
  } else if constexpr (static_cast<int>(Last) > 0) {
    with_constant<static_cast<decltype(Last)>(static_cast<int>(Last) - 1)>(value, visit);
  } else {
    visit(value);
  }
}

}  // namespace certa::cpu
