// Keeps Highway from compiling the including file for AVX-512. Include it before any of Highway's headers.
//
// The loops of those files are limited by memory, so wider vectors would only lengthen the build. Highway gives better
// targets lower bits, and src/CMakeLists.txt says why SSSE3 and SSE4 are left out.
#pragma once

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX2 - 1))
