#include "mersenne/work/work_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "io/text.hpp"
#include "io/whole_file.hpp"
#include "mersenne/numbers.hpp"

namespace certa::mersenne {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::size_t longest_line = 4096;

[[noreturn]] void refuse(const std::string& problem, std::string_view remedy = "Correct the line.",
                         ErrorCode code = ErrorCode::invalid_input) {
  throw Error(code, problem, std::string(remedy));
}

[[noreturn]] void decline(const std::string& problem) {
  refuse(problem, "Give the line to a program that does such work.", ErrorCode::unsupported);
}

Fields split(std::string_view text) {
  Fields fields;
  for (std::size_t first = 0; first <= text.size();) {
    const std::size_t end = std::min(text.find(',', first), text.size());
    fields.push_back(io::trimmed(text.substr(first, end - first)));
    first = end + 1;
  }
  while (!fields.empty() && fields.back().empty()) {
    fields.pop_back();
  }
  return fields;
}

template <class Number = std::int64_t>
Number number(std::string_view text, std::string_view field) {
  Number value = 0;
  if (const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
      failure != std::errc() || end != text.end()) {
    refuse(fmt::format("its field {} is {}", field, io::quoted(text)), "Write a number there.");
  }
  return value;
}

std::string take_assignment(Fields& fields) {
  std::string id = fields.empty() ? "" : io::keyword(fields[0]);
  const bool is_given = id.size() == 32 && id.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (is_given || id == "n/a" || id == "0") {
    fields.erase(fields.begin());
  } else if (id.size() > 12) {
    refuse(fmt::format("its field ID is {}", io::quoted(fields[0])), "An ID has 32 hexadecimal digits.");
  }
  std::ranges::transform(id, id.begin(), [](unsigned char c) { return std::toupper(c); });
  return is_given ? id : "";
}

std::vector<std::string> take_factors(std::string_view& text) {
  const std::size_t open = text.find('"');
  if (open == std::string_view::npos) {
    return {};
  }
  if (text.find('"', open + 1) != text.size() - 1) {
    refuse("its field of known factors does not end the line with a quotation mark");
  }
  const Fields factors = split(text.substr(open + 1, text.size() - open - 2));
  text = text.substr(0, open);
  return {factors.begin(), factors.end()};
}

/// From k,b,n,c, which mean k b^n + c.
std::int64_t exponent_in(const Fields& fields) {
  if (number(fields[0], "k") != 1 || number(fields[1], "b") != 2 || number(fields[3], "c") != -1) {
    decline(fmt::format("its fields k, b and c are {}, {} and {}, and a Mersenne number's are 1, 2 and -1", fields[0],
                        fields[1], fields[3]));
  }
  return number(fields[2], "n");
}

void require_count(const Fields& fields, std::initializer_list<std::size_t> counts, std::string_view form) {
  if (std::ranges::count(counts, fields.size()) == 0) {
    refuse(fmt::format("it has {} fields of numbers", fields.size()), fmt::format("The form is {}.", form));
  }
}

constexpr std::string_view no_factoring = "it asks for P-1 factoring first, which certa does not do";

/// A larger number is a field out of place, such as the exponent.
void require_bits(std::string_view text) {
  constexpr double max_bits = 128;
  if (number<double>(text, "bits") > max_bits) {
    refuse(fmt::format("its field bits is {}, and no trial factoring goes past {}", text, max_bits),
           "Put the exponent first, and the bits after it.");
  }
}

void read_ll(Fields fields, WorkLine& line) {
  const auto is_length = [](std::string_view field) {
    return field.size() > 1 && field.find_first_not_of("0123456789.") == field.size() - 1 &&
           std::string_view("kKmM").find(field.back()) != std::string_view::npos;
  };
  if (std::erase_if(fields, is_length) > 0) {
    line.remarks.emplace_back("its transform length is CUDALucas's, and certa picks its own");
  }
  require_count(fields, {1, 2, 3}, "Test=[ID,]p[,bits[,pm1]]");
  line.task.exponent = number(fields[0], "p");
  if (fields.size() > 1) {
    require_bits(fields[1]);
  }
  if (fields.size() > 2 && number(fields[2], "pm1") == 0) {
    line.remarks.emplace_back(no_factoring);
  }
}

void read_prp(const Fields& fields, WorkLine& line) {
  require_count(fields, {1, 4, 6, 8}, "PRP=[ID,]1,2,p,-1[,bits,saved[,base,type]][,\"factors\"]");
  line.task.exponent = fields.size() == 1 ? number(fields[0], "p") : exponent_in(fields);
  if (fields.size() > 4) {
    require_bits(fields[4]);
    line.remarks.resize(number<double>(fields[5], "saved") > 0 ? 1 : 0, std::string(no_factoring));
  }
  if (fields.size() > 6) {
    const std::int64_t base = number(fields[6], "base");
    const std::int64_t type = number(fields[7], "type");
    if (base != 0 && base != 3) {
      decline(fmt::format("its field base is {}, and certa tests to base 3", base));
    }
    if (type != 0 && type != 5 && (type != 1 || !line.task.known_factors.empty())) {
      decline(fmt::format("its field type is {}, and certa gives residues of type 1, or 5 with known factors", type));
    }
  }
}

void read_certificate(const Fields& fields, WorkLine& line) {
  require_count(fields, {5}, "Cert=[ID,]1,2,p,-1,squarings");
  line.task.exponent = exponent_in(fields);
  line.task.squarings = number(fields[4], "squarings");
  if (line.task.squarings < 1 || line.task.squarings > line.task.exponent) {
    refuse(fmt::format("its field squarings is {}", line.task.squarings), "It runs from 1 to the exponent.");
  }
}

std::optional<WorkLine> parse_if_valid(std::string_view text) {
  try {
    return parse_work_line(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// How closely a line resembles an earlier one, in rising order.
enum class Likeness { none, same_work, id_added_or_dropped, same_id };

Likeness likeness(const WorkLine& earlier, WorkLine line) {
  const std::string id = std::exchange(line.task.assignment, earlier.task.assignment);
  if (line.task != earlier.task) {
    return Likeness::none;
  }
  // Each assignment of a certificate has its own starting value.
  if (line.task.squarings > 0 && !id.empty() && !earlier.task.assignment.empty() && id != earlier.task.assignment) {
    return Likeness::none;
  }
  const bool has_same_keyword = line.is_double_check == earlier.is_double_check;
  if (id == earlier.task.assignment && (has_same_keyword || !id.empty())) {
    return Likeness::same_id;
  }
  return has_same_keyword && (id.empty() || earlier.task.assignment.empty()) ? Likeness::id_added_or_dropped
                                                                             : Likeness::same_work;
}

/// The same for a line's text. Most lines are passed over unparsed, as they lack the exponent's digits.
Likeness likeness(const WorkLine& earlier, std::string_view text) {
  const bool has_digits = text.find(std::to_string(earlier.task.exponent)) != std::string_view::npos;
  const std::optional<WorkLine> parsed = has_digits ? parse_if_valid(text) : std::nullopt;
  return parsed ? likeness(earlier, *parsed) : Likeness::none;
}

/// The first of the lines that are most like `earlier`, if they are more so than `best`.
std::string_view closest_line(std::string_view work, std::string_view earlier, Likeness best) {
  const std::optional<WorkLine> before = parse_if_valid(earlier);
  if (!before) {
    return {};
  }
  std::string_view closest;
  for (const io::Line& line : io::lines_of(work)) {
    if (line.text == earlier) {
      return line.text;
    }
    if (const Likeness found = likeness(*before, line.text); found > best) {
      best = found;
      closest = line.text;
    }
  }
  return closest;
}

}  // namespace

std::string_view present_form(std::string_view work, std::string_view earlier) {
  return closest_line(work, earlier, Likeness::none);
}

std::string_view present_form_of_assignment(std::string_view work, std::string_view earlier) {
  return closest_line(work, earlier, Likeness::same_work);
}

std::int64_t forms_of_assignment(std::string_view work, std::string_view earlier) {
  const std::optional<WorkLine> before = parse_if_valid(earlier);
  return std::ranges::count_if(io::lines_of(work), [&](const io::Line& line) {
    return before && likeness(*before, line.text) > Likeness::same_work;
  });
}

std::int64_t certificates_of(std::string_view work, std::int64_t exponent) {
  return std::ranges::count_if(io::lines_of(work), [&](const io::Line& line) {
    const std::optional<WorkLine> parsed = parse_if_valid(line.text);
    return parsed && parsed->task.squarings > 0 && parsed->task.exponent == exponent;
  });
}

std::optional<WorkLine> parse_work_line(std::string_view text) {
  text = io::trimmed(text.substr(0, std::min({text.find('#'), text.find("//"), text.find("\\\\")})));
  if (text.empty() || text[0] == ';' || text[0] == '[') {
    return std::nullopt;
  }
  if (text.size() > longest_line) {
    refuse(fmt::format("it has over {} characters", longest_line));
  }
  if (const std::string start = io::keyword(text.substr(0, 3)); start == "b1=" || start == "b2=") {
    text.remove_prefix(text.find(';') + 1);
  }
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    refuse(fmt::format("{} has no =", io::quoted(text)),
           "Write a work line, such as PRP=1,2,136279841,-1, or start a comment with #.");
  }
  const std::string kind = io::keyword(text.substr(0, equals));
  const bool is_ll = kind == "test" || kind == "doublecheck";
  if (!is_ll && kind != "prp" && kind != "prpdc" && kind != "cert") {
    decline(fmt::format("certa does no {} work", io::quoted(io::trimmed(text.substr(0, equals)))));
  }
  text.remove_prefix(equals + 1);
  WorkLine line{{.test = is_ll ? MersenneTest::ll : MersenneTest::prp, .known_factors = take_factors(text)}};
  line.is_double_check = kind == "doublecheck" || kind == "prpdc";
  Fields fields = split(text);
  line.task.assignment = take_assignment(fields);
  if (is_ll && !line.task.known_factors.empty()) {
    refuse("it has a field of known factors, which only a PRP test takes");
  }
  is_ll ? read_ll(fields, line) : kind == "cert" ? read_certificate(fields, line) : read_prp(fields, line);
  require_exponent(line.task.exponent);
  product_of_factors(line.task.known_factors, line.task.exponent);
  return line;
}

}  // namespace certa::mersenne
