// The members of Queue that are not templates. Long work is cut into slices of about 50 ms, and a cancellation takes
// effect between two of them.
#include "runtime/queue.hpp"

#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

#include "base/stopwatch.hpp"
#include "cpu/checksum.hpp"
#include "cpu/host_memory.hpp"
#include "cpu/thread_pool.hpp"
#include "math/hash.hpp"

namespace certa::runtime {
namespace {

/// A slice holds at most this many times the items of the one before, however fast that one was.
constexpr double max_slice_growth = 4;
/// The slowest supported GPU does this many operations in about one slice.
constexpr std::int64_t operations_in_first_gpu_slice = 10'000'000'000;
/// Fewer blocks would leave multiprocessors idle, and finish no sooner.
constexpr std::int64_t min_blocks_in_slice = 128;
/// A transfer of this size takes about one slice on a slow link.
constexpr std::int64_t transfer_piece_bytes = 128 << 20;
/// The host copies in smaller pieces, because its first touch of a page is slower than such a link.
constexpr std::int64_t host_piece_bytes = 16 << 20;

cuda::Transfer piece_of(void* to, const void* from, std::int64_t offset, std::int64_t size) {
  return {.to = static_cast<char*>(to) + offset,
          .from = static_cast<const char*>(from) + offset,
          .bytes = size,
          .position = offset};
}

}  // namespace

std::uint64_t fresh_seed() {
  thread_local std::uint64_t state = std::uint64_t{std::random_device()()} << 32;
  return math::random_word(0, ++state);
}

Queue::Queue(Executor& executor, Device device, std::string_view operation, Cancellation cancellation)
    : executor_(executor), operation_(operation), cancellation_(cancellation) {
  if (device.is_cuda()) {
    scope_.emplace(stream().gpu(), operation);
  }
}

std::int64_t Queue::available(std::int64_t wanted) const {
  if (!on_gpu()) {
    return std::numeric_limits<std::int64_t>::max();
  }
  // This much is taken to be free on any GPU, so a smaller request does not ask the driver.
  constexpr std::int64_t assumed_free = 256 << 20;
  const std::int64_t budget = executor_.budget().available();
  if (wanted < assumed_free) {
    return budget;
  }
  // A fifth is left for the vendors' libraries. The pool's idle memory is not counted, which errs on the safe side.
  return std::min(budget, std::max(stream().gpu().free_memory() / 10 * 8, assumed_free));
}

std::shared_ptr<void> Queue::allocate(std::int64_t bytes) const {
  return on_gpu() ? stream().allocate(bytes) : cpu::allocate_on_host(bytes);
}

Array Queue::array(DType dtype, Shape shape) const {
  const std::shared_ptr<void> memory = allocate(bytes_of(dtype, shape));
  return Array::borrow(memory.get(), dtype, std::move(shape), {}, device(), [memory] {});
}

void Queue::zero(void* data, std::int64_t bytes) const {
  if (on_gpu() && bytes > 0) {
    return stream().zero(data, bytes);
  }
  transfer_in_pieces(
      bytes, [&](std::int64_t offset, std::int64_t size) { std::memset(static_cast<char*>(data) + offset, 0, size); });
}

void Queue::copy(void* to, const void* from, std::int64_t bytes) const {
  if (on_gpu() && bytes > 0) {
    return stream().copy_on_device(to, from, bytes);
  }
  transfer_in_pieces(bytes, [&](std::int64_t offset, std::int64_t size) {
    std::memcpy(static_cast<char*>(to) + offset, static_cast<const char*>(from) + offset, size);
  });
}

std::uint64_t Queue::upload(void* to, const void* from_host, std::int64_t bytes) const {
  if (!on_gpu()) {
    copy(to, from_host, bytes);
    return 0;
  }
  std::uint64_t checksum = 0;
  transfer_in_pieces(bytes, [&](std::int64_t offset, std::int64_t size) {
    checksum += stream().upload({{piece_of(to, from_host, offset, size)}})[0];
  });
  return checksum;
}

std::uint64_t Queue::download(void* to_host, const void* from, std::int64_t bytes) const {
  if (!on_gpu()) {
    copy(to_host, from, bytes);
    return 0;
  }
  std::uint64_t checksum = 0;
  transfer_in_pieces(bytes, [&](std::int64_t offset, std::int64_t size) {
    checksum += stream().download(piece_of(to_host, from, offset, size));
  });
  return checksum;
}

void Queue::transfer_in_pieces(std::int64_t bytes,
                               const std::function<void(std::int64_t, std::int64_t)>& transfer) const {
  const std::int64_t piece_bytes = select(host_piece_bytes, transfer_piece_bytes);
  for (std::int64_t offset = 0; offset < bytes; offset += piece_bytes) {
    if (offset > 0) {
      throw_if_cancelled();
    }
    transfer(offset, std::min(piece_bytes, bytes - offset));
  }
}

void Queue::wait() const {
  if (on_gpu() && !defers_checks()) {
    stream().synchronize();
  }
}

/// The caller's `should_cancel` is promised to run only on the calling thread.
bool Queue::may_be_cancelled_here() const {
  return cancellation_ == Cancellation::honoured && std::this_thread::get_id() == owner_;
}

void Queue::throw_if_cancelled() const {
  if (may_be_cancelled_here()) {
    executor_.poll_cancellation(operation_);
  }
}

void Queue::for_slices(std::int64_t total, Slicing slicing,
                       const std::function<void(std::int64_t, std::int64_t)>& run) const {
  std::int64_t size = std::min(slicing.first, slicing.largest);
  for (std::int64_t done = 0; done < total;) {
    if (may_be_cancelled_here()) {
      executor_.throw_if_cancelled(operation_);
    }
    const std::int64_t count = std::min(size, total - done);
    const base::Stopwatch watch;
    run(done, count);
    done += count;
    if (done < total && on_gpu()) {
      stream().synchronize();
    }
    const double growth = std::min(slice_seconds / watch.seconds(), max_slice_growth);
    // Below the first size a slice no longer fills the device, so a smaller one is no shorter.
    size = std::max(static_cast<std::int64_t>(static_cast<double>(count) * growth), slicing.first);
    size = std::min(size, slicing.largest);
    if (slicing.reports_progress) {
      executor_.report_progress(operation_, done, total);
    }
  }
}

void Queue::for_block_slices(std::int64_t blocks, std::int64_t block_cost,
                             const std::function<void(std::int64_t, std::int64_t)>& launch_blocks) const {
  constexpr std::int64_t max_blocks_in_grid = std::int64_t{1} << 30;
  const std::int64_t first =
      std::max(operations_in_first_gpu_slice / std::max<std::int64_t>(block_cost, 1), min_blocks_in_slice);
  for_slices(blocks, {.first = first, .largest = max_blocks_in_grid, .reports_progress = false}, launch_blocks);
}

void Queue::parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& body) const {
  cpu::parallel_for(threads(), count, [&](std::int64_t i) {
    throw_if_cancelled();
    body(i);
  });
}

AttemptReport Queue::begin_report(std::string method, std::string check) const {
  return {.method = std::move(method),
          .check = checks() ? std::move(check) : "",
          .outcome = checks() ? Outcome::passed : Outcome::off,
          .residual = 0,
          .bound = 1};
}

math::SharedSum Queue::read_balance() const {
  return on_gpu() ? stream().read_balance() : math::SharedSum{.words = &executor_.host_read_balance};
}

std::shared_ptr<std::uint64_t> Queue::zeroed_words(int count) const {
  if (on_gpu()) {
    return stream().zeroed_words(count);
  }
  const auto words = std::make_shared<std::uint64_t[]>(count);
  return {words, words.get()};
}

void Queue::run(std::span<const cuda::ChecksumJob> jobs) const {
  if (on_gpu()) {
    return stream().run(jobs);
  }
  constexpr std::int64_t piece_bytes = 256 << 10;
  for (const cuda::ChecksumJob& job : jobs) {
    std::atomic<std::uint64_t> sum =
        -std::reduce(job.expected_words, job.expected_words + job.expected_count, job.expected);
    for_each((job.end - job.begin + piece_bytes - 1) / piece_bytes, /*cost=*/piece_bytes, [&](std::int64_t piece) {
      const std::int64_t begin = job.begin + piece * piece_bytes;
      sum += cpu::checksum(job.buffer, begin, std::min(job.end, begin + piece_bytes));
    });
    *job.total += job.factor * sum;
  }
}

void Queue::require_that(bool holds, std::string_view finding) const {
  if (!holds) {
    throw base::failed_check(operation_, device(), finding);
  }
}

}  // namespace certa::runtime
