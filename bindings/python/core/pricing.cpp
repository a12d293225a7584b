#include "certa/pricing.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "io/similar_names.hpp"
#include "io/table_column.hpp"
#include "io/text.hpp"
#include "session.hpp"

namespace certa::python {
namespace {

OptionBook book_in(const nb::dict& columns, bool implied) {
  OptionBook book;
  for (const auto [name, values] : columns) {
    column(book, nb::cast<std::string_view>(name), implied) = input_of(values);
  }
  return book;
}

template <class Enum>
void bind_codes(nb::module_& module, const char* title, int count, const char* meaning) {
  nb::enum_<Enum> codes(module, title, nb::is_arithmetic(), meaning);
  for (int code = 0; code < count; ++code) {
    codes.value(std::string(name(static_cast<Enum>(code))).c_str(), static_cast<Enum>(code));
  }
}

}  // namespace

void bind_pricing(nb::module_& module) {
  bind_codes<Contract>(module, "Contract", contract_count, "The codes that may stand for contracts' names.");
  bind_codes<OptionType>(module, "OptionType", 2, "The codes that may stand for 'call' and 'put'.");
  bind_codes<PriceStatus>(module, "PriceStatus", price_status_count, "What became of a row.");
  nb::enum_<GreekSet>(module, "GreekSet")
      .value("none", GreekSet::none)
      .value("five", GreekSet::five)
      .value("all", GreekSet::all);
  module.def("parse_contract", parse_contract);
  module.def("parse_option_type", parse_option_type);
  module.def("option_columns", option_columns);
  module.def("is_required_column", is_required_column);
  module.def("keyword", io::keyword);
  module.def("is_blank_cell", io::is_blank);
  module.def("find_resemblance", [](std::string_view title, const std::vector<std::string_view>& absent,
                                    const std::vector<std::string_view>& present) {
    const std::optional<io::Resemblance> found = io::find_resemblance(title, absent, present);
    return found ? std::optional(std::pair(std::string(found->name), found->is_close)) : std::nullopt;
  });

  module.def("price", [](Session& session, const nb::dict& columns, std::optional<double> tolerance, bool keep_going,
                         GreekSet greeks) {
    const OptionBook book = book_in(columns, false);
    const Prices prices =
        session.checked([&](Context& context) { return price(context, book, {tolerance, keep_going, greeks}); });
    const auto& [delta, gamma, vega, theta, rho, charm, color, speed, vanna, zomma] = prices.greeks;
    std::vector arrays{prices.status, prices.value, prices.error_bound};
    if (greeks != GreekSet::none) {
      arrays.insert(arrays.end(), {delta, gamma, vega, theta, rho, charm, color, speed, vanna, zomma});
    }
    arrays.resize(3 + 5 * static_cast<int>(greeks));
    return arrays;
  });
  module.def("implied_volatility",
             [](Session& session, const nb::dict& columns, std::optional<double> tolerance, bool keep_going) {
               const OptionBook book = book_in(columns, true);
               const ImpliedVolatilities implied = session.checked([&](Context& context) {
                 return implied_volatility(context, book, book.volatility, {tolerance, keep_going});
               });
               return std::vector{implied.status, implied.volatility, implied.error_bound, implied.limit};
             });
  // The column, the problem and the remedy of each of some invalid rows.
  module.def("find_faults", [](const nb::dict& columns, bool implied, const std::vector<std::int64_t>& rows) {
    const OptionBook book = book_in(columns, implied);
    std::vector<std::tuple<std::string, std::string, std::string>> faults;
    for (const std::int64_t row : rows) {
      const Option option = option_at(book, row);
      const OptionFault fault = find_fault(option, implied ? std::optional(option.volatility) : std::nullopt).value();
      faults.emplace_back(fault.column, fault.problem, fault.remedy);
    }
    return faults;
  });
}

}  // namespace certa::python
