// The checksum of certa/detail/checksum.hpp on one thread of the host.
#pragma once

#include <cstdint>

namespace certa::cpu {

/// The terms of the buffer's bytes from `begin` up to `end`.
std::uint64_t checksum(const void* buffer, std::int64_t begin, std::int64_t end);

/// The same for `count` bytes that belong at `position` in a buffer, but lie at `bytes`. If `copy` is not null, they
/// are also copied there in the same pass.
std::uint64_t checksum_as_if_at(std::int64_t position, const void* bytes, std::int64_t count, void* copy = nullptr);

}  // namespace certa::cpu
