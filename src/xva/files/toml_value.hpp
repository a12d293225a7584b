// The values of a run file, read as certa's types. An error names the file, the line and the key.
#pragma once

#include <toml++/toml.h>

#include "xva/schema.hpp"
#include "xva/source.hpp"

namespace certa::xva {

inline constexpr std::size_t max_run_file_bytes = 4 << 20;

/// Refuses text that is not TOML, or that is too large to parse safely.
toml::table parse_toml(const CvaRun& run, std::string_view text);

/// The value under a key, which may be absent.
class TomlValue {
 public:
  /// `key` is the whole path, such as rates.USD.volatility. Its line is noted in the run, for the engine's errors.
  TomlValue(CvaRun& run, const toml::node* node, std::string key);

  /// Whether the run file has the key.
  explicit operator bool() const { return node_ != nullptr; }
  Source source() const;

  // For a value that is a table.
  TomlValue operator[](std::string_view key) const;
  /// The table's keys. An absent table has none.
  std::vector<std::string> keys() const;
  /// Returns this table, or refuses it if it has a key that is not in `known`.
  TomlValue with_only(const std::vector<std::string_view>& known) const;

  // Each of these refuses a value that is absent or of another type.
  double number() const;
  std::int64_t whole_number() const;
  bool true_or_false() const;
  std::string text() const;
  /// As `text`, but the result may hold control characters, so a message must quote it.
  std::string any_text() const;
  std::chrono::year_month_day date() const;
  Time time() const;

  /// Reads each item of an array. A single value makes a list of one, and an absent value an empty list.
  template <class Item>
  std::vector<Item> list(Item (TomlValue::*read_item)() const) const {
    std::vector<Item> items;
    if (node_ != nullptr && node_->is_array()) {
      for (const toml::node& item : *node_->as_array()) {
        items.push_back((TomlValue(run_, &item, key_).*read_item)());
      }
    } else if (node_ != nullptr) {
      items.push_back((this->*read_item)());
    }
    return items;
  }
  std::vector<double> numbers() const { return list(&TomlValue::number); }
  std::vector<Time> times() const { return list(&TomlValue::time); }

  /// Sets each member of the struct whose name is a key of this table. The others keep their values.
  template <class Struct>
  void read_fields(Struct& object) const {
    for_each_field<Struct>([&](const auto& field) {
      if (const TomlValue value = (*this)[field.name]) {
        value.read(object.*field.member);
      }
    });
  }

 private:
  void read(bool& member) const { member = true_or_false(); }
  void read(int& member) const;
  void read(std::int64_t& member) const { member = whole_number(); }
  void read(std::uint64_t& member) const { member = whole_number(); }
  void read(std::optional<double>& member) const { member = number(); }
  void read(Time& member) const { member = time(); }
  void read(Integration& member) const;
  void read(std::vector<double>& member) const { member = numbers(); }
  void read(std::vector<Time>& member) const { member = times(); }
  void read(std::vector<std::string>& member) const { member = list(&TomlValue::text); }
  void read(std::vector<std::vector<double>>& member) const { member = list(&TomlValue::numbers); }

  std::string without_control_characters(std::string_view text) const;
  const toml::table& table() const;
  /// Returns the node, or refuses it unless `is_valid`. `wanted` completes "Write ...".
  const toml::node& require(bool is_valid, std::string_view wanted) const;

  CvaRun& run_;
  const toml::node* node_;
  std::string key_;
};

}  // namespace certa::xva
