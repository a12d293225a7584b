#include <cstdio>

// xerbla_ is BLAS's handler for an invalid argument. It is in a file of its own so that calls of it are not inlined,
// and a program can replace it with its own.
// NOLINTNEXTLINE(readability-identifier-naming): BLAS's name.
extern "C" __attribute__((visibility("default"))) void xerbla_(const char* routine, const int* position,
                                                               std::size_t routine_length) {
  std::fprintf(stderr, "libcerta_blas: argument %d of %.*s is not valid, so nothing was computed\n", *position,
               static_cast<int>(routine_length), routine);
}
