// The means by which schema.hpp describes a struct's members, and by which other code walks over them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "certa/cva_run.hpp"

namespace certa::xva {

/// A set of trade types.
class TradeTypes {
 public:
  constexpr TradeTypes() = default;
  constexpr TradeTypes(std::initializer_list<TradeType> types) {
    for (const TradeType type : types) {
      bits_ |= bit_of(type);
    }
  }
  static constexpr TradeTypes all() { return TradeTypes(~std::uint32_t{0}); }

  constexpr bool contains(TradeType type) const { return (bits_ & bit_of(type)) != 0; }
  constexpr TradeTypes operator|(TradeTypes other) const { return TradeTypes(bits_ | other.bits_); }
  constexpr TradeTypes without(TradeTypes other) const { return TradeTypes(bits_ & ~other.bits_); }

 private:
  constexpr explicit TradeTypes(std::uint32_t bits) : bits_(bits) {}
  static constexpr std::uint32_t bit_of(TradeType type) { return std::uint32_t{1} << static_cast<int>(type); }

  std::uint32_t bits_ = 0;
};

/// What the cells of an input column hold.
enum class CellContent : std::uint8_t {
  /// A name, or a word from names.hpp.
  text,
  /// The name of a rate index. Here NA is not a blank if the run has an index of that name.
  index_name,
  /// A number that may have a percent sign.
  rate,
  /// A number that may have a currency sign.
  amount,
  whole_number,
  /// Years from today, or a date.
  time,
};

struct ColumnRules {
  CellContent content = CellContent::text;
  /// The table must have the column, and no cell of it may be blank.
  bool is_required = false;
  /// In the table of trades, the types that may fill the cell, and those that must.
  TradeTypes allowed_for = TradeTypes::all();
  TradeTypes required_for{};
};

/// A member of a struct.
template <class Struct, class Member>
struct Field {
  const char* name;
  Member Struct::* member;
};

/// A member that is read from the column of its name in an input table.
template <class Struct, class Member>
struct InputColumn {
  const char* name;
  Member Struct::* member;
  ColumnRules rules;
};

/// A member that is written to the column of its name in a report.
template <class Struct, class Member>
struct OutputColumn {
  const char* name;
  Member Struct::* member;
};

template <class Struct, class Member>
constexpr Field<Struct, Member> field(const char* name, Member Struct::* member) {
  return {.name = name, .member = member};
}

template <class Struct, class Member>
constexpr InputColumn<Struct, Member> input_column(const char* name, Member Struct::* member, ColumnRules rules = {}) {
  return {.name = name, .member = member, .rules = rules};
}

template <class Struct, class Member>
constexpr OutputColumn<Struct, Member> output_column(const char* name, Member Struct::* member) {
  return {.name = name, .member = member};
}

/// Specialise this as a std::tuple with a Field, an InputColumn or an OutputColumn for each member.
template <class Struct>
inline constexpr auto schema = nullptr;

/// Converts to the type of any member. It is only named in unevaluated expressions.
struct AnyMember {
  template <class Member>
  operator Member() const;
};

/// The number of an aggregate's members, found as the most initialisers that its braces accept.
template <class Struct, class... Initialisers>
constexpr std::size_t member_count() {
  if constexpr (requires { Struct{Initialisers{}..., AnyMember{}}; }) {
    return member_count<Struct, Initialisers..., AnyMember>();
  } else {
    return sizeof...(Initialisers);
  }
}

/// Compares two pointers to members, whose types may differ.
template <class First, class Second>
constexpr bool is_same_member(First first, Second second) {
  if constexpr (std::is_same_v<First, Second>) {
    return first == second;
  } else {
    return false;
  }
}

/// Whether the descriptions name each member of the struct exactly once.
template <class Struct, class... Descriptions>
constexpr bool describes_every_member(const std::tuple<Descriptions...>& descriptions) {
  const auto is_listed_once = [&](auto member) {
    return std::apply([&](const auto&... all) { return (int{is_same_member(member, all.member)} + ...) == 1; },
                      descriptions);
  };
  return sizeof...(Descriptions) == member_count<Struct>() &&
         std::apply([&](const auto&... all) { return (is_listed_once(all.member) && ...); }, descriptions);
}

/// Calls `visit(description)` for every member, in the order of the schema.
template <class Struct, class Visit>
constexpr void for_each_field(const Visit& visit) {
  static_assert(describes_every_member<Struct>(schema<Struct>), "xva/schema.hpp must list each member exactly once");
  std::apply([&](const auto&... description) { (visit(description), ...); }, schema<Struct>);
}

/// The same for the members of one kind, which is InputColumn or OutputColumn.
template <template <class, class> class Kind, class Struct, class Visit>
constexpr void for_each_column(const Visit& visit) {
  for_each_field<Struct>([&]<template <class, class> class Own, class Member>(const Own<Struct, Member>& description) {
    if constexpr (std::is_same_v<Own<Struct, Member>, Kind<Struct, Member>>) {
      visit(description);
    }
  });
}

template <class Struct>
std::vector<std::string_view> field_names() {
  std::vector<std::string_view> names;
  for_each_field<Struct>([&](const auto& description) { names.emplace_back(description.name); });
  return names;
}

}  // namespace certa::xva
