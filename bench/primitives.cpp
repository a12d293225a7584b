// The CPU's sum against the memory's speed, and its sort against the standard library's.
#include <fmt/core.h>

#include "certa/certa.hpp"
#include "sparse_matrices.hpp"
#include "timing.hpp"

namespace certa {
namespace {

/// The fastest that the same threads read: one word of each cache line, fetched ahead.
void read_lines(int threads, const Array& x) {
  constexpr std::int64_t piece = 1 << 16;
  core::parallel_for(threads, x.size() / piece - 1, [&](std::int64_t index) {
    const auto* const words = static_cast<const volatile std::uint64_t*>(x.data()) + index * piece;
    for (std::int64_t i = 0; i < piece; i += 8) {
      __builtin_prefetch(const_cast<const std::uint64_t*>(words) + i + 512);
      static_cast<void>(words[i]);
    }
  });
}

void measure() {
  const Array x = random_vector<double>(1 << 27);
  const Array few = core::view_of(x, {1 << 23});
  for (const int threads : {1, core::default_threads()}) {
    Context context({.device = Device::cpu(), .threads = threads});
    const auto reads = race({[&] { read_lines(threads, x); }, [&] { sum(context, x); }}, 7);
    const auto sorts = race({[&] {
                               std::vector copy(few.values<double>().begin(), few.values<double>().end());
                               std::sort(copy.begin(), copy.end());
                             },
                             [&] { sort(context, few); }},
                            3);
    const double gigabytes = 1e-9 * static_cast<double>(x.bytes());
    fmt::print(
        "{} threads: memory {:.1f} GB/s, sum {:.1f} GB/s ({:.0f}%); std::sort {:.0f} ms, sort {:.1f} ms ({:.1f} times "
        "for each)\n",
        threads, gigabytes / reads[0], gigabytes / reads[1], 100 * reads[0] / reads[1], 1e3 * sorts[0], 1e3 * sorts[1],
        sorts[0] / sorts[1] / threads);
  }
}

}  // namespace
}  // namespace certa

int main() { certa::measure(); }
