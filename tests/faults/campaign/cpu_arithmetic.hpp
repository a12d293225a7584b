// Makes one floating-point instruction of the calling thread give a wrong result, in any code that it runs.
#pragma once

#include <cstdint>
#include <string>

namespace certa::testing::faults {

/// One of the instructions that follow the delay gets a random bit of its result flipped.
void spoil_an_instruction_after(std::int64_t microseconds, std::uint64_t seed);
/// Returns where that has happened, as a file and an offset for addr2line, or else nothing. It will not happen from now
/// on.
std::string stop_spoiling_instructions();

}  // namespace certa::testing::faults
