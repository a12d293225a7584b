// Checks of the host's tables before their entries serve as indices or counts. The repeat of the run
// (engine/twin_runs.hpp) would find a corrupted entry too, but only after it had been used.
#pragma once

#include <atomic>
#include <span>

#include "cpu/checksum.hpp"
#include "runtime/queue.hpp"

namespace certa::xva {

inline constexpr std::string_view changed_table = "a table of the trades changed in memory";

/// Fails the check unless every index is from `first` up to `end`.
inline void require_in_range(std::span<const int> indices, std::int64_t first, std::int64_t end,
                             const runtime::Queue& host) {
  host.for_ranges(host.checks() ? std::ssize(indices) : 0, /*cost=*/1, [&](std::int64_t begin, std::int64_t stop) {
    const auto [least, greatest] = std::ranges::minmax(indices.subspan(begin, stop - begin));
    host.require_that(least >= first && greatest < end, changed_table);
  });
}

/// The checksum of the tables that one loop fills.
class TableChecksum {
 public:
  explicit TableChecksum(const runtime::Queue& host) : host_(host) {}

  /// A thread calls this for the entries that it has just written, while they are in its cache. The threads take
  /// turns with the total, so a call should cover many entries.
  template <class T>
  void add(const T* table, std::int64_t begin, std::int64_t end) {
    if (host_.checks()) {
      balance_ += cpu::checksum(table, begin * sizeof(T), end * sizeof(T));
    }
  }

  /// Fails the check unless the tables hold all that was added.
  template <class... T>
  void verify(std::span<T>... tables) {
    if (host_.checks()) {
      (subtract(std::as_bytes(tables)), ...);
      host_.require_that(balance_ == 0, changed_table);
    }
  }

 private:
  void subtract(std::span<const std::byte> table) {
    host_.for_ranges(std::ssize(table), /*cost=*/1, [&](std::int64_t begin, std::int64_t end) {
      balance_ -= cpu::checksum(table.data(), begin, end);
    });
  }

  const runtime::Queue& host_;
  std::atomic<std::uint64_t> balance_ = 0;
};

}  // namespace certa::xva
