#include "xva/claim_keys.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "cpu/thread_pool.hpp"
#include "math/hash.hpp"
#include "xva/runner.hpp"

namespace certa::xva {
namespace {

/// Calls `visit` with a flow of every kind and time that a leg with this schedule can have. Their values are not set.
template <class Visit>
void for_each_flow_time(const MarketView& market, const Leg& leg, const Visit& visit) {
  if (leg.is_listed || leg.periods == 0) {
    for_each_flow(market, leg, visit);
    return;
  }
  double start = period_start(leg, market.today, leg.first_live);
  for (int period = leg.first_live; period < leg.periods; ++period) {
    const double end = period_start(leg, market.today, period + 1);
    if (leg.exchanges_notional && start > tie) {
      visit(Flow{0, start, 0, leg.notional_currency});
    }
    if (leg.floats() && !(period == leg.first_live && leg.is_running_period_known)) {
      visit(Flow{0, start, end, leg.notional_currency});
    }
    visit(Flow{0, end, 0, leg.currency});
    start = end;
  }
}

/// A period can have the bond of its start, a rolled claim and the bond of its payment. An exchange of notional has
/// the first bond in another currency.
std::int64_t max_keys_of(const Leg& leg) { return (leg.exchanges_notional ? 4 : 3) * std::int64_t{leg.periods} + 1; }

}  // namespace

int& KeyNumbers::slot_of(const ClaimKey& key) {
  std::uint64_t hash =
      math::mix(std::bit_cast<std::uint64_t>(key.time) * 31 + std::bit_cast<std::uint64_t>(key.until) + key.currency);
  for (;; ++hash) {
    if (int& slot = slots_[hash & (slots_.size() - 1)]; slot < 0 || keys_[slot] == key) {
      return slot;
    }
  }
}

int KeyNumbers::number_of(const ClaimKey& key) {
  if (2 * keys_.size() > slots_.size()) {
    slots_.assign(4 * slots_.size(), -1);
    for (int number = 0; number < std::ssize(keys_); ++number) {
      slot_of(keys_[number]) = number;
    }
  }
  int& slot = slot_of(key);
  if (slot < 0) {
    slot = static_cast<int>(keys_.size());
    keys_.push_back(key);
  }
  return slot;
}

ClaimKeys::ClaimKeys(std::span<const Leg* const> schedules, const MarketView& market, bool with_bonds, int threads)
    : schedules_(schedules.size()) {
  // Each thread first numbers the keys of its own schedules in its own way.
  const std::int64_t parts = std::min<std::int64_t>(threads, std::ssize(schedules) / 64 + 1);
  const auto first_of = [&](std::int64_t part) { return std::ssize(schedules) * part / parts; };
  std::vector<std::int64_t> starts(parts + 1);
  for (std::int64_t part = 0; part < parts; ++part) {
    starts[part + 1] =
        std::transform_reduce(schedules.begin() + first_of(part), schedules.begin() + first_of(part + 1), starts[part],
                              std::plus(), [](const Leg* leg) { return max_keys_of(*leg); });
  }
  places_ = host_array<int>(starts.back());
  std::vector<KeyNumbers> found(parts);
  cpu::parallel_for(threads, parts, [&](std::int64_t part) {
    KeyNumbers numbers;
    int* next = places_.get() + starts[part];
    for (std::int64_t i = first_of(part); i < first_of(part + 1); ++i) {
      int* const first = next;
      const auto note = [&](const ClaimKey& key) {
        // A period's payment and the next one's notional are the same bond.
        if (next == first || key != numbers.keys()[next[-1]]) {
          *next++ = numbers.number_of(key);
        }
      };
      for_each_flow_time(market, *schedules[i], [&](const Flow& flow) {
        if (with_bonds) {
          note(ClaimKey::as_bond(flow));
        }
        if (flow.rolls()) {
          note(ClaimKey::as_rolled(flow, *schedules[i]));
        }
      });
      schedules_[i] = {first, next};
    }
    found[part] = std::move(numbers);
  });

  KeyNumbers all;
  for (const KeyNumbers& own : found) {
    for (const ClaimKey& key : own.keys()) {
      all.number_of(key);
    }
  }
  keys_ = all.keys();
  std::ranges::sort(keys_, std::less());
  cpu::parallel_for(threads, parts, [&](std::int64_t part) {
    std::vector<int> places;
    for (const ClaimKey& key : found[part].keys()) {
      places.push_back(static_cast<int>(std::ranges::lower_bound(keys_, key, std::less()) - keys_.begin()));
    }
    for (std::int64_t i = first_of(part); i < first_of(part + 1); ++i) {
      std::ranges::transform(schedules_[i], schedules_[i].begin(), [&](int number) { return places[number]; });
    }
  });
}

}  // namespace certa::xva
