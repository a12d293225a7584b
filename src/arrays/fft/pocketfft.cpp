// pocketfft transforms as many lines at once as a vector holds, and chooses that width when it is compiled. So it is
// compiled twice, without FMA so that both copies round alike. It caches its own plans.
#include "arrays/fft/pocketfft.hpp"

#include <hwy/base.h>

// Its own includes, which must stay outside the namespaces below and keep the plain instruction set.
#include <array>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "arrays/fft/transform.hpp"
#include "cpu/vectorised.hpp"
#include "platform/fork.hpp"

#define POCKETFFT_NO_MULTITHREADING

/// pocketfft keeps its plans in static variables that are safe in neither a fork nor an exit. It is given this
/// namespace as its `std`, in which their types are replaced.
namespace certa::arrays::fft::pocketfft_std {
using namespace ::std;

// NOLINTBEGIN(readability-identifier-naming): the standard library's names.

/// A fork waits for this lock. A std::mutex that was held at the fork would stay locked in the child.
struct mutex {
  static void lock() { platform::process_state_mutex().lock(); }
  static void unlock() { platform::process_state_mutex().unlock(); }
};

template <class T, size_t size>
struct array : ::std::array<T, size> {};

/// The cache of plans is never destroyed, because exit handlers and other threads may use it while the process exits.
template <class Plan, size_t size>
struct array<shared_ptr<Plan>, size> {
  constexpr array() : plans() {}
  ~array() {}  // Unlike the default destructor, this leaves the union's member alone.
  shared_ptr<Plan>& operator[](size_t index) { return plans[index]; }

  union {
    ::std::array<shared_ptr<Plan>, size> plans;
  };
};

// NOLINTEND(readability-identifier-naming)
}  // namespace certa::arrays::fft::pocketfft_std

namespace certa::arrays::fft::plain {
namespace std = pocketfft_std;  // NOLINT(misc-unused-alias-decls): the header below uses it.
#include <gemmi/third_party/pocketfft_hdronly.h>
}  // namespace certa::arrays::fft::plain

#if defined(__x86_64__) && !defined(__AVX__) && !defined(POCKETFFT_NO_VECTORS)
#undef POCKETFFT_HDRONLY_H
#define __AVX__ 1  // NOLINT(bugprone-reserved-identifier): the pragma below does not define it in C++.
HWY_PUSH_ATTRIBUTES("avx2")
namespace certa::arrays::fft::wide {
namespace std = pocketfft_std;  // NOLINT(misc-unused-alias-decls): the header below uses it.
#include <gemmi/third_party/pocketfft_hdronly.h>
}  // namespace certa::arrays::fft::wide
HWY_POP_ATTRIBUTES
#undef __AVX__
#else
namespace certa::arrays::fft {
namespace wide = plain;
}
#endif

namespace certa::arrays::fft {
namespace {

using Sizes = std::vector<std::size_t>;
using Strides = std::vector<std::ptrdiff_t>;
template <class From, class To, class Real>
using Routine = void(const Sizes&, const Strides&, const Strides&, const Sizes&, bool, const From*, To*, Real,
                     std::size_t);

/// Turns the strides into bytes, and returns the first entry.
template <class Entry, class Data>
Entry* locate(Data* data, Layout& layout) {
  for (std::ptrdiff_t& stride : layout.strides) {
    stride *= sizeof(Entry);
  }
  return static_cast<Entry*>(data) + layout.offset;
}

}  // namespace

void run_pocketfft(const Batch& batch, const std::vector<std::size_t>& shape, const std::vector<std::size_t>& axes,
                   Layout input, Layout output) {
  visit_precision(batch, [&]<class Real>(Real) {
    const auto call = [&]<class From, class To>(From, To, std::type_identity_t<Routine<From, To, Real>>* in_plain,
                                                std::type_identity_t<Routine<From, To, Real>>* in_wide) {
      const auto* const from = locate<const From>(batch.input, input);
      auto* const to = locate<To>(batch.output, output);
      (cpu::has_avx2() ? in_wide : in_plain)(shape, input.strides, output.strides, axes, batch.sign < 0, from, to,
                                             static_cast<Real>(batch.scale), 1);
    };
    using Value = std::complex<Real>;
    if (batch.kind == Kind::complex) {
      call(Value{}, Value{}, plain::pocketfft::c2c, wide::pocketfft::c2c);
    } else if (batch.kind == Kind::real_to_half) {
      call(Real{}, Value{}, plain::pocketfft::r2c, wide::pocketfft::r2c);
    } else {
      call(Value{}, Real{}, plain::pocketfft::c2r, wide::pocketfft::c2r);
    }
  });
}

}  // namespace certa::arrays::fft
