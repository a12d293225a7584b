#include <cstdio>

// In a file of its own, so that calls to it can be bound to a program's own.
// NOLINTNEXTLINE(readability-identifier-naming): BLAS's name.
extern "C" __attribute__((visibility("default"))) void xerbla_(const char* routine, const int* position,
                                                               std::size_t routine_length) {
  std::fprintf(stderr, "libcerta_blas: argument %d of %.*s is not valid, so nothing was computed\n", *position,
               static_cast<int>(routine_length), routine);
}
