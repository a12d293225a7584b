// What a kernel wrote is found by comparing all watched memory before and after it.
#include "faults/campaign/memory_faults.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <random>
#include <vector>

namespace certa::testing::faults {
namespace {

struct Block {
  std::weak_ptr<void> owner;
  char* start;
  std::size_t bytes;
  std::int64_t number;

  bool contains(const void* address) const { return address >= start && address < start + bytes; }
};

struct {
  std::mutex mutex;
  std::vector<Block> blocks;
  std::int64_t count = 0;
} watched;

std::vector<Block> live_blocks() {
  const std::scoped_lock lock(watched.mutex);
  std::erase_if(watched.blocks, [](const Block& block) { return block.owner.expired(); });
  return watched.blocks;
}

/// Only the thread that has the plan uses this.
std::vector<Block> uploads;

/// In half of the trials every byte is as likely, and in the others every block is.
void flip_a_bit_among(const std::vector<Block>& blocks, Copy copy, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<double> weights(blocks.size(), 1);
  if (random() % 2 == 0) {
    std::ranges::transform(blocks, weights.begin(),
                           [](const Block& block) { return static_cast<double>(block.bytes); });
  }
  const Block& block = blocks[std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(random)];
  flip_a_bit_of(block.start, block.bytes, copy, random());
}

using Words = std::vector<std::uint32_t>;

/// One block, before and after a kernel.
struct Change {
  char* start;
  Words before, after;

  bool has_changed(std::size_t word) const { return word < after.size() && before[word] != after[word]; }
  std::size_t changed_words() const {
    return std::transform_reduce(before.begin(), before.end(), after.begin(), std::size_t{0}, std::plus(),
                                 std::not_equal_to());
  }
  std::size_t nth_changed_word(std::size_t n) const {
    std::size_t word = 0;
    while (!has_changed(word) || n-- > 0) {
      ++word;
    }
    return word;
  }
};

/// Returns what the block holds once the changed `word` is damaged.
Words damaged(const Change& change, std::size_t word, Damage damage, std::mt19937_64& random) {
  constexpr std::uint32_t sign = 1U << 31;
  constexpr std::size_t line_words = 16;
  Words words = change.after;
  const auto pair = words.begin() + static_cast<std::ptrdiff_t>(word / 2 * 2);
  // The upper word of a pair has the sign of a double.
  const std::size_t upper = std::min(word | 1, words.size() - 1);
  switch (damage) {
    case Damage::one_bit: words[word] ^= 1U << random() % 32; break;
    case Damage::two_sign_bits:
      words[upper] ^= sign;
      if (const std::size_t other = upper + 2 * (1 + random() % 64); change.has_changed(other)) {
        words[other] ^= sign;
      } else if (upper >= 2 && change.has_changed(upper - 2)) {
        words[upper - 2] ^= sign;
      }
      break;
    case Damage::swapped_pair:
      for (std::size_t other = word / 2 * 2 + 2; other + 1 < words.size(); other += 2) {
        if (change.has_changed(other) || change.has_changed(other + 1)) {
          std::swap_ranges(pair, pair + 2, words.begin() + static_cast<std::ptrdiff_t>(other));
          break;
        }
      }
      break;
    case Damage::stale_line:
      for (std::size_t i = word / line_words * line_words; i < words.size() && i / line_words == word / line_words;
           ++i) {
        words[i] = change.before[i];
      }
  }
  return words;
}

}  // namespace

void copy_on_host(void* to, const void* from, std::size_t bytes) {
  std::copy_n(static_cast<const char*>(from), bytes, static_cast<char*>(to));
}

void watch(const std::shared_ptr<void>& owner, std::size_t bytes) {
  // The workloads have no array this large, so it is a library's scratch memory.
  constexpr std::size_t max_bytes = 16 << 20;
  const std::scoped_lock lock(watched.mutex);
  if (bytes >= sizeof(std::uint32_t) && bytes < max_bytes) {
    std::erase_if(watched.blocks, [](const Block& block) { return block.owner.expired(); });
    watched.blocks.push_back({owner, static_cast<char*>(owner.get()), bytes, watched.count++});
  }
}

bool is_watched(const void* address) {
  return std::ranges::any_of(live_blocks(), [&](const Block& block) { return block.contains(address); });
}

std::int64_t blocks_watched() {
  const std::scoped_lock lock(watched.mutex);
  return watched.count;
}

bool damage_what_changes(Copy copy, Damage damage, std::uint64_t seed, const std::function<void()>& kernel) {
  const std::vector<Block> blocks = live_blocks();
  const auto words_of = [&](const Block& block) {
    Words words(block.bytes / 4);
    copy(words.data(), block.start, 4 * words.size());
    return words;
  };
  std::vector<Change> changes;
  changes.reserve(blocks.size());
  for (const Block& block : blocks) {
    changes.push_back({.start = block.start, .before = words_of(block), .after = {}});
  }
  kernel();
  std::vector<std::size_t> counts;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    changes[i].after = blocks[i].owner.expired() ? changes[i].before : words_of(blocks[i]);
    counts.push_back(changes[i].changed_words());
  }
  if (std::reduce(counts.begin(), counts.end()) == 0) {
    return false;
  }

  std::mt19937_64 random(seed);
  const std::size_t chosen = std::discrete_distribution<std::size_t>(counts.begin(), counts.end())(random);
  const Change& change = changes[chosen];
  const Words words = damaged(change, change.nth_changed_word(random() % counts[chosen]), damage, random);
  copy(change.start, words.data(), 4 * words.size());
  return words != change.after;
}

void flip_a_bit_of(void* data, std::size_t bytes, Copy copy, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  char* const address = static_cast<char*>(data) + random() % bytes;
  unsigned char byte = 0;
  copy(&byte, address, 1);
  byte ^= 1U << random() % 8;
  copy(address, &byte, 1);
}

bool flip_a_bit_at_rest(Copy copy, std::int64_t older_blocks, std::uint64_t seed) {
  std::vector<Block> blocks = live_blocks();
  std::erase_if(blocks, [&](const Block& block) { return block.number < older_blocks; });
  if (blocks.empty()) {
    return false;
  }
  flip_a_bit_among(blocks, copy, seed);
  return true;
}

void note_upload(void* start, std::size_t bytes) {
  for (const Block& block : live_blocks()) {
    if (block.contains(start)) {
      uploads.push_back({block.owner, static_cast<char*>(start), bytes, block.number});
    }
  }
}

void forget_uploads() { uploads.clear(); }

bool has_uploads() {
  std::erase_if(uploads, [](const Block& block) { return block.owner.expired(); });
  return !uploads.empty();
}

void flip_a_bit_of_an_upload(Copy copy, std::uint64_t seed) { flip_a_bit_among(uploads, copy, seed); }

}  // namespace certa::testing::faults
