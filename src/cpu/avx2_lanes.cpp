#include "cpu/vectorised.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/avx2_lanes.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include <hwy/highway.h>

namespace certa::HWY_NAMESPACE {

bool includes_avx2() { return HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2; }

}  // namespace certa::HWY_NAMESPACE

#if HWY_ONCE
namespace certa {

HWY_EXPORT(includes_avx2);

bool cpu::has_avx2() { return HWY_DYNAMIC_DISPATCH(includes_avx2)(); }

}  // namespace certa
#endif
