// A parallel counting sort of the trades by netting set. Each thread owns a range of the sets, reads every trade's set
// number, and handles only the trades of its own sets. So no two threads write to the same place.
#include "xva/instruments/gather_sets.hpp"

#include <array>
#include <atomic>
#include <numeric>

#include "xva/table_checks.hpp"

namespace certa::xva {
namespace {

constexpr std::int64_t min_trades_per_thread = 4096;
constexpr std::int64_t trade_cost = 8;

/// Replaces each trade's representative by the first trade of its set, which does not depend on the threads.
void find_first_trades(std::span<int> representatives, const runtime::Queue& host) {
  const std::int64_t trades = std::ssize(representatives);
  const std::shared_ptr<int[]> firsts = host_array<int>(trades);
  host.for_each(trades, trade_cost, [&](std::int64_t trade) { firsts[trade] = static_cast<int>(trade); });
  host.for_each(trades, trade_cost, [&](std::int64_t trade) {
    const std::atomic_ref first(firsts[representatives[trade]]);
    int seen = first.load(std::memory_order_relaxed);
    while (trade < seen && !first.compare_exchange_weak(seen, static_cast<int>(trade))) {
    }
  });
  host.for_each(trades, trade_cost,
                [&](std::int64_t trade) { representatives[trade] = firsts[representatives[trade]]; });
}

/// Replaces the first trade of each trade's set by the number of that set. Returns the number of sets.
int number_sets(std::span<int> firsts, const runtime::Queue& host) {
  const Partition partition(host, std::ssize(firsts), min_trades_per_thread);
  std::vector<int> first_numbers(partition.parts() + 1);
  const std::shared_ptr<int[]> numbers = host_array<int>(std::ssize(firsts));
  // Gives consecutive numbers from `number` on to the sets that begin in a part, and returns the next.
  const auto number_part = [&](std::int64_t part, int number) {
    for (std::int64_t trade = partition.first_of(part), end = partition.first_of(part + 1); trade < end; ++trade) {
      if (firsts[trade] == trade) {
        numbers[trade] = number++;
      }
    }
    return number;
  };
  // The first round only counts each part's sets.
  host.parallel_for(partition.parts(), [&](std::int64_t part) { first_numbers[part + 1] = number_part(part, 0); });
  std::partial_sum(first_numbers.begin(), first_numbers.end(), first_numbers.begin());
  host.parallel_for(partition.parts(), [&](std::int64_t part) { number_part(part, first_numbers[part]); });
  host.for_each(std::ssize(firsts), trade_cost, [&](std::int64_t trade) { firsts[trade] = numbers[firsts[trade]]; });
  return first_numbers.back();
}

/// The trades whose sets have the numbers from `first` to before `end`, in order.
std::vector<int> trades_of(std::span<const int> set_numbers, int first, int end) {
  constexpr int batch_size = 1024;
  std::vector<int> trades;
  std::array<int, batch_size> batch{};
  for (int begin = 0; begin < std::ssize(set_numbers); begin += batch_size) {
    // Every trade is stored and only some are kept, since a branch here could not be predicted.
    int kept = 0;
    for (int trade = begin; trade < std::min<std::int64_t>(begin + batch_size, std::ssize(set_numbers)); ++trade) {
      batch[kept] = trade;
      kept += static_cast<unsigned>(set_numbers[trade] - first) < static_cast<unsigned>(end - first) ? 1 : 0;
    }
    trades.insert(trades.end(), batch.begin(), batch.begin() + kept);
  }
  return trades;
}

}  // namespace

std::vector<NettingSet> gather_sets(std::span<int> representatives, int* members, const runtime::Queue& host) {
  find_first_trades(representatives, host);
  require_in_range(representatives, 0, std::ssize(representatives), host);
  std::vector<NettingSet> sets(number_sets(representatives, host));
  require_in_range(representatives, 0, std::ssize(sets), host);
  const std::span<const int> set_numbers = representatives;
  const Partition partition(host, std::ssize(sets),
                            1 + min_trades_per_thread * std::ssize(sets) / std::ssize(set_numbers));
  std::vector<std::vector<int>> owned(partition.parts());
  host.parallel_for(partition.parts(), [&](std::int64_t part) {
    owned[part] = trades_of(set_numbers, static_cast<int>(partition.first_of(part)),
                            static_cast<int>(partition.first_of(part + 1)));
  });
  host.parallel_for(partition.parts(), [&](std::int64_t part) {
    const std::int64_t first_set = partition.first_of(part);
    // At first the size of each of this part's sets, and then where its next member goes.
    std::vector<int> places(partition.first_of(part + 1) - first_set);
    for (const int trade : owned[part]) {
      ++places[set_numbers[trade] - first_set];
    }
    int next = std::transform_reduce(owned.begin(), owned.begin() + part, 0, std::plus(),
                                     [](const std::vector<int>& trades) { return static_cast<int>(trades.size()); });
    for (std::int64_t i = 0; i < std::ssize(places); ++i) {
      sets[first_set + i] = {.first_member = next, .member_count = places[i]};
      places[i] = std::exchange(next, next + places[i]);
    }
    for (const int trade : owned[part]) {
      members[places[set_numbers[trade] - first_set]++] = trade;
    }
  });
  require_in_range({members, set_numbers.size()}, 0, std::ssize(set_numbers), host);
  host.require_that(std::ranges::count(sets, 0, &NettingSet::member_count) == 0, changed_table);
  return sets;
}

}  // namespace certa::xva
