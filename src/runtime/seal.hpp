// A seal is the checksum that stays with a buffer, so that a change in memory is seen by whatever reads it next.
// certa/detail/checksum.hpp defines the checksum.
//
// The kernel that writes a buffer adds up the terms of what it stores. A kernel that reads it adds the terms of what it
// loads to the queue's *balance of reads*, and the seal is subtracted from that. run_checked requires the balance to be
// 0 at the end of each attempt. A kernel that cannot do this, such as a vendor's, has a pass of its own beside it.
//
// To verify a small part of a large buffer, the seal gets a checksum for each block as well.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "runtime/block_checksums.hpp"
#include "runtime/queue.hpp"

namespace certa::runtime {

/// It does not own the buffer. All the Arrays and lazy values that show the buffer share it.
class Seal {
 public:
  /// The seal has no checksum until `restart` is called.
  Seal(const Queue& queue, void* buffer, std::int64_t bytes)
      : buffer_(buffer), bytes_(bytes), device_(queue.device()), threads_(queue.threads()) {}

  void* buffer() const { return buffer_; }
  std::int64_t bytes() const { return bytes_; }
  Device device() const { return device_; }
  /// Whether there is a checksum that the memory must match.
  bool is_active() const { return words_ != nullptr && !is_handed_over_; }
  bool is_handed_over() const { return is_handed_over_; }
  /// Whether the view shows the whole buffer, in the order of its memory.
  bool is_all_of(const Array& view) const {
    return view.address() == buffer_ && view.bytes() == bytes_ && view.is_contiguous();
  }

  /// Sets the checksum to 0, for a writer of the whole buffer to add its terms to.
  void restart(const Queue& queue);
  /// For a write that does not keep the checksum up to date.
  void clear();
  /// For a write that failed its check. Whatever reads the buffer from now on fails too.
  void spoil() { is_spoiled_ = true; }
  bool is_spoiled() const { return is_spoiled_; }
  math::SharedSum sum() const { return {.words = words_.get(), .mask = mask_}; }
  const std::shared_ptr<std::uint64_t>& words() const { return words_; }
  /// It is null unless they have been made. A write to a part of the buffer must update these too.
  std::uint64_t* block_sums() const { return block_sums_.get(); }
  void drop_block_sums() { block_sums_ = nullptr; }
  /// Makes them if need be, which verifies the whole buffer and waits.
  std::uint64_t* require_block_sums(const Queue& queue);

  /// Verifies the buffer for the last time, before code outside certa gets its address. Any thread may call this.
  void hand_over();

 private:
  void* buffer_;
  std::int64_t bytes_;
  Device device_;
  int threads_;
  std::shared_ptr<std::uint64_t> words_;
  std::uint32_t mask_ = 0;
  std::shared_ptr<std::uint64_t> block_sums_;
  bool is_spoiled_ = false;
  std::atomic<bool> is_handed_over_ = false;
  /// Threads that only read a buffer may share it, and either may be the first to want its blocks' sums.
  std::mutex mutex_;
};

/// Whether the seal exists and is active, and the queue checks.
inline bool must_verify(const Queue& queue, const std::shared_ptr<Seal>& seal) {
  return seal && seal->is_active() && queue.checks();
}

/// A pass over this many bytes costs about as much as starting one does.
inline std::int64_t bytes_worth_a_launch(const Queue& queue) { return queue.select(8 << 10, 4 << 20); }

/// The footprint of a view of a sealed buffer. `strides` count items.
Footprint footprint_of(const Seal& seal, const void* first_item, std::int64_t item_bytes,
                       std::span<const std::int64_t> shape, std::span<const std::int64_t> strides);

/// Gathers checksums to take of buffers on the queue's device, so that they can share a launch. The buffers must live
/// until `run` is called. It does nothing if checks are off.
class ChecksumPass {
 public:
  explicit ChecksumPass(const Queue& queue) : queue_(queue) {}

  /// Verifies the blocks of the footprint, or the whole buffer if that costs less than all its footprints do. Later
  /// footprints then wait for `verify_late_reads`, so the seal must outlive this object.
  void verify(Seal& seal, const Footprint& footprint);
  /// The same for an array on the queue's device, if it is sealed.
  void verify(const Array& array);
  /// Verifies the whole buffer once more, if it has been read since an earlier `run` verified all of it.
  void verify_late_reads(Seal& seal);
  /// Verifies the buffer from the byte `begin` on. A kernel must add the terms before that to the balance.
  void verify_from(const Seal& seal, std::int64_t begin);
  /// Makes the seal that of the buffer as it is now.
  void renew(Seal& seal);
  /// Verifies a copy on a GPU against the checksum that its upload gave. A call does this after its last read of the
  /// copy, because its check cannot tell an operand that changed from the one that it was given.
  void verify_upload(const void* buffer, std::int64_t bytes, std::uint64_t checksum);
  void add_to_balance(const void* buffer, std::int64_t bytes);
  void subtract_from_balance(const void* buffer, std::int64_t bytes);

  /// Whether any of the work reads a buffer, and not only a seal.
  bool reads_buffers() const { return reads_buffers_; }
  void run();

 private:
  void add(const cuda::ChecksumJob& job);

  const Queue& queue_;
  std::vector<cuda::ChecksumJob> jobs_;
  bool reads_buffers_ = false;
  int runs_ = 0;
  struct PartialReads {
    std::vector<Footprint> pending;
    /// The cost of all the footprints so far, as the bytes of a pass. It stops growing once the whole is verified.
    std::int64_t cost = 0;
    /// The number of the run that verifies the whole, and whether there have been footprints since that run.
    int run_of_whole = 0;
    bool has_late_reads = false;
  };
  std::unordered_map<Seal*, PartialReads> partial_reads_;
  std::vector<Seal*> seals_with_pending_reads_;
};

/// Throws check_failed unless the host's balance of reads and the GPU's are 0. Work on the CPU may have read from both.
void require_intact_reads(Executor& executor, std::string_view operation);
/// Sets both to 0, after work that was abandoned.
void forget_reads(Executor& executor);

// These do nothing if checks are off.

/// Verifies an array by a pass of its own, if it is sealed. It may be on the host although the queue is not. Call this
/// after the work has read the array, or a change between the two would go unseen.
void verify(const Queue& queue, const Array& array);
/// The same outside an attempt, and before the arrays' values are acted on. It waits, and throws if one has changed.
void verify_now(Context& context, std::string_view operation, std::initializer_list<const Array*> arrays);
/// `verify` for an array whose elements a kernel is about to load, once each and in any order. Returns the sum to which
/// the kernel must add their terms. That sum is null if there is nothing for the kernel to do. The rest of the attempt
/// must not write to a part of the array.
math::SharedSum verify_as_loaded(const Queue& queue, const Array& array);

/// Downloads the whole of a sealed buffer from a GPU, and verifies the bytes that arrive against the seal.
void download_sealed(const Queue& queue, void* to_host, const Seal& seal);

/// Seals a new row-major array by a pass of its own.
void seal(const Queue& queue, Array& array);
/// The same, but one that is about to be the caller's own memory is left alone. See Executor::keeps_host_results.
void seal_result(const Queue& queue, Array& array);
/// The same for an array that a kernel is about to fill. Returns the sum to which the kernel must add the terms.
math::SharedSum seal_as_stored(const Queue& queue, Array& array);
/// Adds the terms of a view to the seal of its buffer, or takes them away. A vendor's routine needs this after each
/// part that it writes, and before the check that reads that part, so that the check vouches for the seal.
void add_to_seal(const Queue& queue, const Array& view, bool subtracts = false);
/// Calls `write`, which changes the elements of `views` and no others, and brings their seals up to date. The caller's
/// check of what was written must come afterwards. If checks are off, the buffers are left without a checksum.
void write_sealed(const Queue& queue, std::span<const Array> views, const std::function<void()>& write);

/// Sets element i of the row-major `output` to `task(i)`, and verifies that those values reached memory. It is for
/// steps that only move data. `cost` is as in Queue::run.
template <class Task>
void fill(const Queue& queue, const Array& output, const Task& task, std::int64_t cost) {
  const Fill<Task> filling{.task = task,
                           .elements = elements<typename Fill<Task>::Element>(output),
                           .balance = queue.checks() ? queue.read_balance() : math::SharedSum{}};
  if (queue.device().is_cuda()) {
    queue.run(filling, output.size(), cost);
  } else {
    queue.for_ranges(output.size(), cost, [&](std::int64_t begin, std::int64_t end) {
      std::uint64_t sum = 0;
      for (std::int64_t i = begin; i < end; ++i) {
        sum += filling.store(i);
      }
      filling.balance.add(-sum);
    });
  }
  ChecksumPass pass(queue);
  pass.add_to_balance(output.address(), output.bytes());
  pass.run();
}

/// Checks a step that has no cheaper check. It calls `write`, which fills the row-major `output`, and if checks are on
/// calls it again. Both results must have one checksum.
void write_twice(const Queue& queue, const Array& output, const std::function<void()>& write);

}  // namespace certa::runtime
