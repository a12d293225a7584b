// Timings of one capability in its variants, without baselines. Each returns its rows.
#pragma once

#include "certa/pricing.hpp"
#include "cli/command.hpp"

namespace certa::cli {

Json time_asians(Context& context, const OptionBook& book, bool with_ten_million, std::uint64_t seed);
/// The same rows as other contracts, from host to host.
Json time_contracts(Context& context, const OptionBook& asians);
Json time_banks(const Arguments& arguments, std::uint64_t seed);

/// The columns of a `benchmark_book`.
OptionBook on_device(Context& context, OptionBook book);

}  // namespace certa::cli
