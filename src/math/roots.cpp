// Builds and caches the tables of the roots of unity exp(-2 pi i k / length). roots.hpp gives the method.
#include "math/roots.hpp"

#include <bit>
#include <map>
#include <numbers>

#include "platform/per_thread.hpp"

namespace certa::math {

RootTable::RootTable(std::int64_t length)
    : fine_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length))) / 2), length_(length) {
  const auto root = [length](std::int64_t k) {
    // Whole quarter turns are taken out in integers. The C library would reduce an angle beyond pi / 4 by a method that
    // crashes if one of its floating-point instructions goes wrong.
    const std::int64_t quarters = (8 * k + length) / (2 * length);
    const long double rest = std::numbers::pi_v<long double> / 2 * (4 * k - quarters * length) / length;
    const long double cosine = std::cos(rest);
    const long double sine = std::sin(rest);
    const Extended by_quadrant[] = {{cosine, -sine}, {-sine, -cosine}, {-cosine, sine}, {sine, cosine}};
    return by_quadrant[quarters % 4];
  };
  for (std::int64_t k = 0; k < 1 << fine_bits_ && k < length; ++k) {
    fine_.push_back(root(k));
  }
  for (std::int64_t k = 0; k < length; k += 1 << fine_bits_) {
    coarse_.push_back(root(k));
  }
}

math::Complex<double> RootTable::operator()(std::int64_t k) const {
  k = k < length_ ? k : k % length_;
  const Extended& a = coarse_[k >> fine_bits_];
  const Extended& b = fine_[k & ((1 << fine_bits_) - 1)];
  return {static_cast<double>(a.re * b.re - a.im * b.im), static_cast<double>(a.re * b.im + a.im * b.re)};
}

std::shared_ptr<const RootTable> shared_roots(std::int64_t length) {
  constexpr std::size_t max_kept = 8;
  auto& kept = platform::per_thread([] { return std::map<std::int64_t, std::shared_ptr<const RootTable>>(); });
  if (!kept.contains(length)) {
    if (kept.size() == max_kept) {
      kept.clear();
    }
    kept.emplace(length, std::make_shared<const RootTable>(length));
  }
  return kept.at(length);
}

}  // namespace certa::math
