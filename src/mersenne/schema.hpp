// The fields of MersenneFaults, which checkpoints and the command's JSON both list.
#pragma once

#include <array>

#include "certa/mersenne.hpp"

namespace certa::mersenne {

struct FaultCounter {
  const char* name;
  std::int64_t MersenneFaults::* count;
};

/// Checkpoints store the counts in this order, so a change here needs a new version of their format.
inline constexpr auto fault_counters = std::to_array<FaultCounter>({{"roundoff", &MersenneFaults::roundoff},
                                                                    {"checksum", &MersenneFaults::checksum},
                                                                    {"gerbicz", &MersenneFaults::gerbicz},
                                                                    {"jacobi", &MersenneFaults::jacobi},
                                                                    {"stuck", &MersenneFaults::stuck}});

}  // namespace certa::mersenne
