// Walks two CvaResults by their schema, so that a new member is compared without a change here.
#include "xva/results/comparison.hpp"

#include <atomic>
#include <cstring>

#include "xva/schema.hpp"

namespace certa::xva {
namespace {

class Comparison {
 public:
  Comparison(std::int64_t dates, const runtime::Queue& host) : dates_(dates), host_(host) {}

  template <class T>
  bool same(const T& first, const T& second) const {
    if constexpr (!std::is_null_pointer_v<decltype(schema<T>)>) {
      bool all = true;
      for_each_field<T>([&](const auto& field) { all = all && same(first.*field.member, second.*field.member); });
      return all;
    } else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, Figure>) {
      return same_bits(&first, &second, 1);
    } else {
      return first == second;
    }
  }

  template <class T>
  bool same(const std::vector<T>& first, const std::vector<T>& second) const {
    return std::ranges::equal(first, second, [this](const T& a, const T& b) { return this->same(a, b); });
  }
  template <class T>
  bool same(const std::map<std::string, T>& first, const std::map<std::string, T>& second) const {
    return std::ranges::equal(first, second, [this](const auto& a, const auto& b) {
      return a.first == b.first && this->same(a.second, b.second);
    });
  }
  bool same(const Time& first, const Time& second) const {
    return first.years == second.years && first.date == second.date;
  }
  bool same(const CreditSensitivity& first, const CreditSensitivity& second) const {
    return first.time == second.time && same(first.change, second.change);
  }
  /// A profile has two figures for each date, and PFE has one. This compares the first of them.
  bool same(const std::shared_ptr<const Figure>& first, const std::shared_ptr<const Figure>& second) const {
    return first && second ? same_bits(first.get(), second.get(), dates_) : first == second;
  }
  bool same(const std::vector<SetResults>& first, const std::vector<SetResults>& second) const {
    std::atomic<bool> all = first.size() == second.size();
    host_.for_each(all ? std::ssize(first) : 0, /*cost=*/10 * dates_, [&](std::int64_t i) {
      if (!same(first[i], second[i]) || !same_profile(first[i], second[i])) {
        all = false;
      }
    });
    return all;
  }

  bool same_profile(const SetResults& first, const SetResults& second) const {
    return !first.profile || same_bits(first.profile.get(), second.profile.get(), 2 * dates_);
  }

 private:
  template <class T>
  static bool same_bits(const T* first, const T* second, std::int64_t count) {
    return std::memcmp(first, second, count * sizeof(T)) == 0;  // NOLINT(bugprone-suspicious-memory-comparison)
  }

  std::int64_t dates_;
  const runtime::Queue& host_;
};

}  // namespace

bool are_identical(const CvaResults& first, const CvaResults& second, const runtime::Queue& host) {
  const Comparison comparison(std::ssize(first.times), host);
  return comparison.same(first, second) && comparison.same_profile(first.total, second.total);
}

}  // namespace certa::xva
