// The public functions that print and parse the names in names.hpp.
#include "pricing/names.hpp"

#include "io/text/text.hpp"

namespace certa {

std::string_view name(Contract contract) noexcept { return base::name_of(contract); }
std::string_view name(OptionType type) noexcept { return base::name_of(type); }
std::string_view name(PriceStatus status) noexcept { return base::name_of(status); }

std::optional<Contract> parse_contract(std::string_view text) {
  // This runs for every row of a file, and most files spell the name exactly, so that is tried before a conversion.
  const std::optional<Contract> exact = base::value_named<Contract>(text);
  return exact ? exact : base::value_named<Contract>(io::keyword(text));
}

std::optional<OptionType> parse_option_type(std::string_view text) {
  const std::string keyword = io::keyword(text);
  const std::string_view word = keyword;
  if (word == "c") {
    return OptionType::call;
  }
  if (word == "p") {
    return OptionType::put;
  }
  return base::value_named<OptionType>(word);
}

}  // namespace certa
