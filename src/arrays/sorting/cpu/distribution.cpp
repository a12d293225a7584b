// The parts of a parallel counting sort that do not depend on the items' type. distribution.hpp gives the method, and
// defines pieces and buckets.
#include "arrays/sorting/cpu/distribution.hpp"

#include <utility>

namespace certa::arrays::sorting {
namespace {

/// A piece of this length takes some milliseconds, and cancellation is noticed between pieces.
constexpr std::int64_t max_piece_length = 1 << 20;
/// This many unused counters keep those of two pieces in separate cache lines.
constexpr std::int64_t counter_padding = 16;

/// Gives the same number of pieces to each thread that is worth using, and returns their total.
std::int64_t piece_count(std::int64_t items, std::int64_t items_per_thread, int available_threads) {
  const std::int64_t threads = std::clamp<std::int64_t>(items / items_per_thread, 1, available_threads);
  const std::int64_t pieces_per_thread = items / threads / max_piece_length + 1;
  return threads * pieces_per_thread;
}

}  // namespace

Distribution::Distribution(const runtime::Queue& queue, std::int64_t items, std::int64_t buckets,
                           std::int64_t items_per_thread)
    : queue_(queue),
      items_(items),
      buckets_(buckets),
      pieces_(piece_count(items, items_per_thread, queue.threads())),
      pitch_(buckets + counter_padding),
      counters_(pieces_ * pitch_) {}

std::vector<std::int64_t> Distribution::assign_places() {
  std::vector<std::int64_t> starts(buckets_ + 1);
  std::int64_t place = 0;
  for (std::int64_t bucket = 0; bucket < buckets_; ++bucket) {
    for (std::int64_t piece = 0; piece < pieces_; ++piece) {
      const std::int64_t count = std::exchange(counters_[piece * pitch_ + bucket], place);
      place += count;
    }
    starts[bucket + 1] = place;
  }
  return starts;
}

void Distribution::touch_pages(void* output, std::int64_t item_bytes) const {
  constexpr std::int64_t page_bytes = 4096;
  // The system maps less memory than this too quickly to delay a cancellation.
  constexpr std::int64_t min_bytes = 64 << 20;
  // With this cost the queue hands each thread 16 MiB at a time, so that threads seldom wait for the same huge page.
  constexpr std::int64_t cost_of_page = 16;
  const std::int64_t bytes = items_ * item_bytes;
  if (bytes > min_bytes) {
    queue_.for_each(bytes / page_bytes, cost_of_page,
                    [output](std::int64_t page) { static_cast<char*>(output)[page * page_bytes] = 0; });
  }
}

}  // namespace certa::arrays::sorting
