// Corrupts memory that certa has allocated: what a kernel has just written, an array at rest between two calls, or a
// copy that a call has uploaded.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace certa::testing::faults {

/// Copies between watched memory and the host, after all work on the device.
using Copy = void (*)(void* to, const void* from, std::size_t bytes);
void copy_on_host(void* to, const void* from, std::size_t bytes);

/// Memory that may be corrupted, for as long as `owner` lives.
void watch(const std::shared_ptr<void>& owner, std::size_t bytes);
bool is_watched(const void* address);
/// How many blocks have been watched so far.
std::int64_t blocks_watched();

enum class Damage : std::uint8_t {
  one_bit,
  /// The signs of two numbers that lie near each other.
  two_sign_bits,
  /// A word of 8 bytes changes places with the next one that the kernel changed.
  swapped_pair,
  /// An aligned line of 64 bytes keeps what it held before the kernel.
  stale_line
};

/// Runs `kernel`, and damages a random place that it changed. Returns false if there was no such place.
bool damage_what_changes(Copy copy, Damage damage, std::uint64_t seed, const std::function<void()>& kernel);

void flip_a_bit_of(void* data, std::size_t bytes, Copy copy, std::uint64_t seed);

/// Flips a random bit in a block that was watched after the first `older_blocks`. Returns false if there is none.
bool flip_a_bit_at_rest(Copy copy, std::int64_t older_blocks, std::uint64_t seed);

/// The parts of watched memory that a call has uploaded, for as long as their blocks live.
void note_upload(void* start, std::size_t bytes);
void forget_uploads();
bool has_uploads();
void flip_a_bit_of_an_upload(Copy copy, std::uint64_t seed);

}  // namespace certa::testing::faults
