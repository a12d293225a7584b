// From trades to a sheet's weights and entries.
#pragma once

#include <atomic>

#include "xva/sheet.hpp"

namespace certa::xva {

struct Holdings {
  MarketView market;
  const Deal* deals;
  const Member* members;
  int member_count;

  /// Items are the first legs of all members and then the second, so that neighbours do alike.
  CERTA_INLINE const Member& member_of(std::int64_t item) const { return members[item % member_count]; }
  /// Null if the item is no leg to collapse.
  CERTA_INLINE const Leg* leg_of(std::int64_t item) const {
    const Deal& deal = deals[member_of(item).deal];
    return deal.is_option || item / member_count >= deal.leg_count ? nullptr : &deal.legs[item / member_count];
  }
};

/// How much of each claim each set holds, while the entries are being made.
struct ClaimTable {
  /// In order.
  const ClaimKey* keys;
  int key_count;
  /// By group, key and set of the group.
  double* weights;
  /// Null unless the adjoint is wanted, which needs an entry even where a set's flows cancel.
  bool* is_held;

  CERTA_INLINE int find(const ClaimKey& key) const {
    return count_before(key_count, [&](int i) { return keys[i] < key; });
  }
  CERTA_INLINE std::int64_t place(int set, int key) const {
    return (std::int64_t{set / group_size} * key_count + key) * group_size + set % group_size;
  }
  CERTA_INLINE void add(int set, const ClaimKey& key, double rounded) const {
    const std::int64_t own = place(set, find(key));
    deposit(weights + own, rounded);
    if (is_held != nullptr) {
      is_held[own] = true;
    }
  }
};

/// Adds each flow's terms to the last stage at which it is a plain bond on every path, and adds the flow to the claims
/// that stand for it afterwards.
struct CollapseLegs {
  Sheet sheet;
  Holdings holdings;
  ClaimTable claims;

  CERTA_INLINE void operator()(std::int64_t item) const {
    if (holdings.leg_of(item) == nullptr) {
      return;
    }
    const Leg leg = *holdings.leg_of(item);
    const int set = holdings.member_of(item).set;
    const Rounder round = sheet.sets[set].weights;
    for_each_flow(holdings.market, leg, [&](const Flow& flow) {
      const Sheet::Life life = sheet.life_of(flow);
      if (life.dense_end > 0) {
        double* const weights = sheet.weight(life.dense_end - 1, set, 0);
        sheet.for_each_term(holdings.market, flow, life.dense_end - 1,
                            [&](int column, double term) { deposit(weights + column * group_size, round(term)); });
      }
      if (life.has_bond_entry) {
        claims.add(set, ClaimKey::as_bond(flow), round(flow.value));
      }
      if (life.dense_end < life.rolled_end) {
        claims.add(set, ClaimKey::as_rolled(flow, leg), round(flow.value));
      }
    });
  }
};

/// Adds later stages' weights to earlier ones. An item is a group, a column and a set of the group.
struct CarryWeights {
  Sheet sheet;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int column = static_cast<int>(item / group_size % sheet.width);
    const int set = static_cast<int>(item / group_size / sheet.width * group_size + item % group_size);
    double later = *sheet.weight(sheet.stages - 1, set, column);
    for (int stage = sheet.stages - 2; stage >= 0; --stage) {
      double& weight = *sheet.weight(stage, set, column);
      weight = later = weight + later * sheet.carry(stage, column);
    }
  }
};

/// Counts the entries of each cell or, once the sheet has room for them, writes them. An item is a cell.
struct ListEntries {
  Sheet sheet;
  ClaimTable claims;
  /// Where each stage's sparse columns begin.
  const int* first_columns;

  CERTA_INLINE void operator()(std::int64_t cell) const {
    const int stage = static_cast<int>(cell / sheet.cell(1, 0));
    const int set = static_cast<int>(cell % sheet.cell(1, 0));
    Entry* const entries = sheet.entries != nullptr ? sheet.entries + sheet.entry_ranges[cell].first : nullptr;
    int count = 0;
    for (int index = first_columns[stage]; index < first_columns[stage + 1]; ++index) {
      const SparseColumn& column = sheet.sparse[index];
      double weight = 1;
      bool is_held = false;
      if (column.kind == SparseColumn::Kind::claim) {
        const std::int64_t place = claims.place(set, column.key);
        weight = claims.weights[place];
        is_held = claims.is_held != nullptr ? claims.is_held[place] : weight != 0;
      } else {
        is_held = sheet.holds_unit(set, column);
      }
      if (is_held && entries != nullptr) {
        entries[count] = {weight, sheet.first_sparse() + index, column.window};
      }
      count += is_held ? 1 : 0;
    }
    sheet.entry_ranges[cell].count = count;
  }
};

/// Gives each cell its place among the entries, and adds up their number. An item is a set.
struct PlaceEntries {
  Sheet sheet;
  std::uint64_t* total;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int set = static_cast<int>(item);
    std::uint64_t count = 0;
    for (int stage = 0; stage < sheet.stages; ++stage) {
      count += sheet.entry_ranges[sheet.cell(stage, set)].count;
    }
#ifdef __CUDA_ARCH__
    std::uint64_t first = atomicAdd(reinterpret_cast<unsigned long long*>(total), count);
#else
    std::uint64_t first = std::atomic_ref(*total).fetch_add(count, std::memory_order_relaxed);
#endif
    for (int stage = 0; stage < sheet.stages; ++stage) {
      EntryRange& range = sheet.entry_ranges[sheet.cell(stage, set)];
      range.first = static_cast<std::uint32_t>(first);
      first += range.count;
    }
  }
};

}  // namespace certa::xva
