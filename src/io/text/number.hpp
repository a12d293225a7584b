// Numbers as spreadsheets write them.
#pragma once

#include <string_view>

namespace certa::io {

/// What is known of a file's decimal mark. It decides how to read ambiguous numbers, such as 1.234 and 1,234.
struct DecimalStyle {
  char delimiter = ',';
  /// The mark that the user stated, or 0.
  char stated = 0;
  /// Whether some number has shown the point, or the comma, to be the decimal mark.
  bool saw_point = false;
  bool saw_comma = false;

  /// Notes the decimal mark of `text`, if it can be read only one way.
  void observe(std::string_view text);
  bool is_known() const { return stated != 0 || saw_point || saw_comma; }
};

struct Number {
  enum class Fault { none, empty, not_a_number, out_of_range, ambiguous };
  double value = 0;
  Fault fault = Fault::none;
  /// Whether it had such a sign. A percentage has already been divided by 100.
  bool percent = false;
  bool currency = false;
};

/// Reads either decimal mark, grouped thousands, a percent or currency sign, and (negative) brackets.
/// 5% gives the same bits as 0.05.
Number parse_number(std::string_view text, const DecimalStyle& style);

}  // namespace certa::io
