// What the hooks of the host and of the GPU share.
#pragma once

#include <string_view>

#include "faults/campaign/injector.hpp"

// Every hooked function takes only integers and pointers, so one signature with enough words forwards any of them.
// NOLINTBEGIN(bugprone-macro-parentheses): these are lists.
#define CERTA_WORDS(T) \
  T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k, T l, T m, T n, T o, T p, T q, T r, T s, T t
// NOLINTEND(bugprone-macro-parentheses)

namespace certa::testing::faults {

using Word = std::uintptr_t;
using Function = int (*)(CERTA_WORDS(Word));

/// The hook for a function of the driver, cuBLAS or cuFFT; otherwise `real`.
void* gpu_hook(void* library, std::string_view name, void* real);

}  // namespace certa::testing::faults
