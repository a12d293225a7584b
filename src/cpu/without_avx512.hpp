// Include this before Highway's foreach_target.h in a file of plain loops, to compile them only for AVX2 and for the
// baseline. Each further instruction set would add another copy of every loop, for every element type, to the build.
#pragma once

// Highway gives the better x86 targets the lower bits, so HWY_AVX2 - 1 is every kind of AVX-512. The whole library is
// built without SSSE3 and SSE4.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX2 - 1))
