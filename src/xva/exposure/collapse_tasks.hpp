// The Hermite collapse: the tasks that turn a chunk's trades into the weights and entries of a basis expansion.
// basis_expansion.hpp has each cash flow's Hermite series, and defines the terms, such as bucket, cell and entry.
//
// A cash flow adds its series only to the last bucket in which it is a plain bond. One backward sweep then carries the
// weights to the earlier buckets. So the cost is that of the flows plus that of the buckets, and not their product.
#pragma once

#include <atomic>

#include "xva/exposure/basis_expansion.hpp"

namespace certa::xva {

/// The trades of a chunk, on the device.
struct ChunkTrades {
  MarketView market;
  /// By trade of the whole run.
  const Legs* legs;
  const Member* members;
  int member_count;

  /// Items are the first legs of all members and then the second legs, so that neighbouring threads do similar work.
  CERTA_INLINE const Member& member_of(std::int64_t item) const { return members[item % member_count]; }
  /// Null if the member has no such leg. An option has none, as it is valued in a column of its own.
  CERTA_INLINE const Leg* leg_of(std::int64_t item) const {
    const Legs& trade = legs[member_of(item).trade];
    return item / member_count >= trade.count ? nullptr : &trade.items[item / member_count];
  }
};

/// A dense table of how much each set holds of each cash flow that has a sparse column. The entries are made from it. A
/// key identifies a cash flow apart from its amount, and a place is one set's weight for one key.
struct CashFlowTable {
  static constexpr std::int64_t bytes_per_place = sizeof(double) + sizeof(bool);

  /// In ascending order.
  const CashFlowKey* keys;
  int key_count;
  /// By group, key and set of the group.
  double* weights;
  /// Whether the set has any flow with the key. Null unless the adjoint is wanted, which needs an entry even where a
  /// set's flows cancel.
  bool* is_held;

  CERTA_INLINE int find(const CashFlowKey& key) const {
    return count_before(key_count, [&](int i) { return keys[i] < key; });
  }
  CERTA_INLINE std::int64_t place(int set, int key) const {
    return (std::int64_t{set / group_size} * key_count + key) * group_size + set % group_size;
  }
  CERTA_INLINE void add(int set, const CashFlowKey& key, double rounded) const {
    const int found = find(key);
    if (found == key_count) {
      return;  // Only a fault makes a key that the table lacks, and the checks then miss its flow.
    }
    const std::int64_t index = place(set, found);
    accumulate(weights + index, rounded);
    if (is_held != nullptr) {
      is_held[index] = true;
    }
  }
};

/// Adds each cash flow's series to the last bucket in which it is a plain bond on every path, and adds the flow to the
/// table for the buckets after that. An item is a leg.
struct CollapseLegs {
  BasisExpansion expansion;
  ChunkTrades trades;
  CashFlowTable cash_flows;

  CERTA_INLINE void operator()(std::int64_t item) const {
    if (trades.leg_of(item) == nullptr) {
      return;
    }
    const Leg leg = *trades.leg_of(item);
    const int set = trades.member_of(item).set;
    const PreRounding pre_round = expansion.sets[set].weights;
    for_each_flow(trades.market, leg, [&](const CashFlow& flow) {
      const BasisExpansion::Lifetime lifetime = expansion.lifetime_of(flow);
      if (lifetime.dense_end > 0) {
        double* const weights = expansion.weight(lifetime.dense_end - 1, set, 0);
        expansion.for_each_term(trades.market, flow, lifetime.dense_end - 1, [&](int column, double term) {
          accumulate(weights + column * group_size, pre_round(term));
        });
      }
      if (lifetime.has_bond_entry) {
        cash_flows.add(set, CashFlowKey::as_bond(flow), pre_round(flow.value));
      }
      if (lifetime.dense_end < lifetime.rolled_end) {
        cash_flows.add(set, CashFlowKey::as_rolled(flow, leg), pre_round(flow.value));
      }
    });
  }
};

/// Adds later buckets' weights to earlier ones. An item is a group, a column and a set of the group.
struct CarryWeights {
  BasisExpansion expansion;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int column = static_cast<int>(item / group_size % expansion.width);
    const int set = static_cast<int>(item / group_size / expansion.width * group_size + item % group_size);
    double later = *expansion.weight(expansion.bucket_count - 1, set, column);
    for (int bucket = expansion.bucket_count - 2; bucket >= 0; --bucket) {
      double& weight = *expansion.weight(bucket, set, column);
      later = weight + later * expansion.carry(bucket, column);
      weight = later;
    }
  }
};

/// Counts the entries of each cell or, once the expansion has room for them, writes them. An item is a cell.
struct ListEntries {
  BasisExpansion expansion;
  CashFlowTable cash_flows;
  /// Where each bucket's sparse columns begin.
  const int* first_columns;
  /// The room for entries, which is 0 while they are counted.
  std::int64_t entry_count;

  CERTA_INLINE void operator()(std::int64_t cell) const {
    const int bucket = static_cast<int>(cell / expansion.cell(1, 0));
    const int set = static_cast<int>(cell % expansion.cell(1, 0));
    const std::int64_t first = entry_count > 0 ? expansion.entry_ranges[cell].first : 0;
    int count = 0;
    for (int index = first_columns[bucket]; index < first_columns[bucket + 1]; ++index) {
      const SparseColumn& column = expansion.sparse[index];
      double weight = 1;
      bool is_held = false;
      if (column.kind == SparseColumn::Kind::cash_flow) {
        const std::int64_t place = cash_flows.place(set, column.key);
        weight = cash_flows.weights[place];
        is_held = cash_flows.is_held != nullptr ? cash_flows.is_held[place] : weight != 0;
      } else {
        is_held = expansion.holds_unit(set, column);
      }
      if (is_held && first + count < entry_count) {
        expansion.entries[first + count] = {
            .weight = weight, .column = expansion.first_sparse() + index, .window = column.window};
      }
      count += is_held ? 1 : 0;
    }
    expansion.entry_ranges[cell].count = count;
  }
};

/// Empties a cell whose entries were corrupted so that they would lead outside the columns of its bucket. The run then
/// fails its check, and does not crash. An item is a cell.
struct DropStrayEntries {
  ListEntries list;

  CERTA_INLINE void operator()(std::int64_t cell) const {
    const BasisExpansion& expansion = list.expansion;
    const int* const columns = list.first_columns + cell / expansion.cell(1, 0);
    EntryRange& range = expansion.entry_ranges[cell];
    bool is_sound = range.count >= 0 && std::int64_t{range.first} + range.count <= list.entry_count;
    for (int i = 0; is_sound && i < range.count; ++i) {
      const std::int64_t column = std::int64_t{expansion.entries[range.first + i].column} - expansion.first_sparse();
      is_sound = column >= columns[0] && column < columns[1];
    }
    if (!is_sound) {
      range = {.first = 0, .count = 0};
    }
  }
};

/// Gives each cell its range of the entries, and adds up their number. An item is a set.
struct PlaceEntries {
  BasisExpansion expansion;
  std::uint64_t* total;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int set = static_cast<int>(item);
    std::uint64_t count = 0;
    for (int bucket = 0; bucket < expansion.bucket_count; ++bucket) {
      count += expansion.entry_ranges[expansion.cell(bucket, set)].count;
    }
#ifdef __CUDA_ARCH__
    std::uint64_t first = atomicAdd(reinterpret_cast<unsigned long long*>(total), count);
#else
    std::uint64_t first = std::atomic_ref(*total).fetch_add(count, std::memory_order_relaxed);
#endif
    for (int bucket = 0; bucket < expansion.bucket_count; ++bucket) {
      EntryRange& range = expansion.entry_ranges[expansion.cell(bucket, set)];
      range.first = static_cast<std::uint32_t>(first);
      first += range.count;
    }
  }
};

}  // namespace certa::xva
