// The comparison must be able to fail.
#include "interfaces/same_abi.hpp"

#include <cuda.h>

namespace certa::testing {
namespace {

template <class Ours>
constexpr bool matches_memory_info = same_signature(std::add_pointer_t<Ours>(), decltype (&::cuMemGetInfo_v2)());

static_assert(matches_memory_info<int(std::size_t*, std::size_t*)>);
static_assert(!matches_memory_info<int(std::size_t*)>);
static_assert(!matches_memory_info<int(unsigned*, unsigned*)>);
static_assert(!matches_memory_info<int(double*, std::size_t*)>);
static_assert(!matches_memory_info<void(std::size_t*, std::size_t*)>);

}  // namespace
}  // namespace certa::testing
