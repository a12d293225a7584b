// From trades to a sheet's weights and entries.
#pragma once

#include "cva/sheet.hpp"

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
  CERTA_INLINE int slot_of(std::int64_t item) const {
    return member_of(item).first_slot + (item >= member_count && deals[member_of(item).deal].legs[0].floats() ? 1 : 0);
  }
};

/// Adds each flow's terms to the last stage at which it is a plain bond, and enters it where it has rolled.
struct CollapseLegs {
  static constexpr const char* name = "collapse_legs";
  Sheet sheet;
  Holdings holdings;
  /// In order, with the first of each one's columns.
  const Period* periods;
  const int* period_columns;
  int period_count;

  CERTA_INLINE void operator()(std::int64_t item) const {
    if (holdings.leg_of(item) == nullptr) {
      return;
    }
    const Leg leg = *holdings.leg_of(item);
    const int set = holdings.member_of(item).set;
    const int slot = holdings.slot_of(item);
    const Rounder round = sheet.sets[set].weights;
    for_each_flow(holdings.market, leg, [&](const Flow& flow) {
      const Sheet::Life life = sheet.life_of(flow);
      if (life.first > 0) {
        double* const weights = sheet.weight(life.first - 1, set, 0);
        sheet.for_each_term(holdings.market, flow, life.first - 1,
                            [&](int column, double term) { deposit(weights + column * group_size, round(term)); });
      }
      if (life.first < life.end) {
        const Period period = Period::of(flow, leg, life);
        const int first_column = period_columns[count_before(period_count, [&](int i) { return periods[i] < period; })];
        for (int stage = life.first; stage < life.end; ++stage) {
          sheet.entries[sheet.first_entry(stage, set) + slot] = {flow.value, first_column + stage - life.first};
        }
      }
    });
  }
};

/// Adds later stages' weights to earlier ones. An item is a group, a column and a set of the group.
struct CarryWeights {
  static constexpr const char* name = "carry_weights";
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

/// A column outside the dense ones: a claim that has rolled, or an option, at one stage.
struct SparseColumn {
  int stage;
  /// Of a claim if `set` is -1, and otherwise of a choice.
  int index;
  int set, slot;
  double variance;
};

/// An item is a sparse column.
struct EnterOptions {
  static constexpr const char* name = "enter_options";
  Sheet sheet;
  const SparseColumn* columns;

  CERTA_INLINE void operator()(std::int64_t item) const {
    if (const SparseColumn column = columns[item]; column.set >= 0) {
      sheet.entries[sheet.first_entry(column.stage, column.set) + column.slot] = {
          1, sheet.first_sparse() + static_cast<int>(item)};
    }
  }
};

/// Closes up the empty slots, and adds up entries of the same column. An item is a set and a stage.
struct PackEntries {
  static constexpr const char* name = "pack_entries";
  /// Keeps the search linear for a set whose entries all differ.
  static constexpr int most_searched = 128;
  Sheet sheet;

  CERTA_INLINE void operator()(std::int64_t item) const {
    const int set = static_cast<int>(item / sheet.stages);
    const int stage = static_cast<int>(item % sheet.stages);
    Entry* const entries = sheet.entries + sheet.first_entry(stage, set);
    int count = 0;
    for (int slot = 0; slot < sheet.sets[set].slots; ++slot) {
      const Entry entry = entries[slot];
      int place = -1;
      if (entry.column != 0) {
        for (place = 0; place < count && entries[place].column != entry.column;) {
          place = place < most_searched ? place + 1 : count;
        }
        entries[place] = {entry.weight + (place < count ? entries[place].weight : 0), entry.column};
        count += place == count ? 1 : 0;
      }
      if (sheet.entry_places != nullptr) {
        sheet.entry_places[sheet.first_entry(stage, set) + slot] = place;
      }
    }
    sheet.entry_counts[sheet.cell(stage, set)] = count;
  }
};

}  // namespace certa::xva
