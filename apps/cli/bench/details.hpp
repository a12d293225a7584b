// Timings of one capability in its variants, without baselines. Each returns its rows.
#pragma once

#include "certa/pricing.hpp"
#include "cli/command.hpp"

namespace certa::cli {

/// Times the book from host to host and, on a GPU, where it is already on the device.
Json time_asians(Context& context, const OptionBook& book, bool with_ten_million, std::uint64_t seed);
/// Times the same rows as each of the other contracts, from host to host.
Json time_contracts(Context& context, const OptionBook& asians);
/// Times the CVA of the benchmark bank with each of the features that add to its cost.
Json time_banks(const Arguments& arguments, std::uint64_t seed);

/// Copies the columns that a `benchmark_book` has to the context's device.
OptionBook on_device(Context& context, OptionBook book);

}  // namespace certa::cli
