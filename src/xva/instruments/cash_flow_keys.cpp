// Finds the distinct cash flows of a book's schedules (see cash_flow_keys.hpp). Each thread numbers the keys of its own
// schedules, and the numbers are then replaced by places in one sorted list.
#include "xva/instruments/cash_flow_keys.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "math/hash.hpp"
#include "xva/table_checks.hpp"

namespace certa::xva {
namespace {

/// Calls `visit` with a flow of every kind and time that a leg with this schedule can have. Their values are not set.
template <class Visit>
void for_each_flow_time(const MarketView& market, const Leg& leg, const Visit& visit) {
  if (leg.is_listed || leg.periods == 0) {
    for_each_flow(market, leg, visit);
    return;
  }
  double start = period_start(leg, market.today, leg.first_unpaid);
  for (int period = leg.first_unpaid; period < leg.periods; ++period) {
    const double end = period_start(leg, market.today, period + 1);
    if (leg.exchanges_notional && start > time_tolerance) {
      visit(CashFlow{.value = 0, .time = start, .until = 0, .currency = leg.notional_currency});
    }
    if (leg.floats() && !(period == leg.first_unpaid && leg.is_running_period_known)) {
      visit(CashFlow{.value = 0, .time = start, .until = end, .currency = leg.notional_currency});
    }
    visit(CashFlow{.value = 0, .time = end, .until = 0, .currency = leg.currency});
    start = end;
  }
}

/// A bound on a leg's keys. A period can have three: the bond of its start, a rolled cash flow and the bond of its
/// payment. An exchange of notional may add a fourth, which is a bond in the notional's currency.
std::int64_t max_keys_of(const Leg& leg) { return (leg.exchanges_notional ? 4 : 3) * std::int64_t{leg.periods} + 1; }

/// The keys of one thread's schedules, numbered in that thread's own way.
struct alignas(cache_line_bytes) LocalKeys {
  KeyNumbering numbering;
  /// Where the numbers of its next schedule go.
  int* next = nullptr;
  /// For each of its numbers, the key's place among the keys of all threads.
  std::vector<int> places;
};

}  // namespace

int& KeyNumbering::slot_of(const CashFlowKey& key) {
  std::uint64_t hash =
      math::mix(std::bit_cast<std::uint64_t>(key.time) * 31 + std::bit_cast<std::uint64_t>(key.until) + key.currency);
  for (;; ++hash) {
    if (int& slot = slots_[hash & (slots_.size() - 1)]; slot < 0 || keys_[slot] == key) {
      return slot;
    }
  }
}

int KeyNumbering::number_of(const CashFlowKey& key) {
  // The table grows once it is half full. Its size stays a power of two, for the mask in `slot_of`.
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

CashFlowKeys::CashFlowKeys(std::span<const Leg* const> schedules, const MarketView& market, bool with_bonds,
                           const runtime::Queue& host)
    : schedules_(schedules.size()) {
  constexpr std::int64_t min_schedules_per_thread = 64;
  constexpr std::int64_t keys_per_round = 1 << 19;
  const Partition partition(host, std::ssize(schedules), min_schedules_per_thread);
  // Each thread's part of the schedules writes to its own range of `places_`, which begins at `starts[part]`.
  std::vector<std::int64_t> starts(partition.parts() + 1);
  for (std::int64_t part = 0; part < partition.parts(); ++part) {
    starts[part + 1] = std::transform_reduce(schedules.begin() + partition.first_of(part),
                                             schedules.begin() + partition.first_of(part + 1), starts[part],
                                             std::plus(), [](const Leg* leg) { return max_keys_of(*leg); });
  }
  const std::int64_t schedules_per_round = 1 + keys_per_round * std::ssize(schedules) / (starts.back() + 1);
  places_ = host_array<int>(starts.back());
  std::vector<LocalKeys> locals(partition.parts());
  for (std::int64_t part = 0; part < partition.parts(); ++part) {
    locals[part].next = places_.get() + starts[part];
  }
  partition.for_each(schedules_per_round, [&](std::int64_t part, std::int64_t i) {
    KeyNumbering& numbering = locals[part].numbering;
    int* const first = locals[part].next;
    int* next = first;
    const auto record = [&](const CashFlowKey& key) {
      // A period's payment and the next one's notional are the same bond.
      if (next == first || key != numbering.keys()[next[-1]]) {
        *next++ = numbering.number_of(key);
      }
    };
    for_each_flow_time(market, *schedules[i], [&](const CashFlow& flow) {
      if (with_bonds) {
        record(CashFlowKey::as_bond(flow));
      }
      if (flow.rolls()) {
        record(CashFlowKey::as_rolled(flow, *schedules[i]));
      }
    });
    schedules_[i] = {first, next};
    locals[part].next = next;
  });

  // The threads' keys are merged and sorted, and their numbers become places in that one list.
  KeyNumbering merged;
  for (const LocalKeys& local : locals) {
    host.throw_if_cancelled();
    for (const CashFlowKey& key : local.numbering.keys()) {
      merged.number_of(key);
    }
  }
  keys_ = merged.keys();
  std::ranges::sort(keys_, std::less());
  host.parallel_for(partition.parts(), [&](std::int64_t part) {
    for (const CashFlowKey& key : locals[part].numbering.keys()) {
      locals[part].places.push_back(
          static_cast<int>(std::ranges::lower_bound(keys_, key, std::less()) - keys_.begin()));
    }
  });
  partition.for_each(schedules_per_round, [&](std::int64_t part, std::int64_t i) {
    for (int& number : schedules_[i]) {
      host.require_that(number >= 0 && number < std::ssize(locals[part].places), changed_table);
      number = locals[part].places[number];
    }
  });
  for (std::int64_t part = 0; part < partition.parts(); ++part) {
    require_in_range({places_.get() + starts[part], locals[part].next}, 0, std::ssize(keys_), host);
  }
}

}  // namespace certa::xva
