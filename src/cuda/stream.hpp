// A context's CUDA stream: its allocations, its transfers and its launches. A Scope (gpu.hpp) makes the GPU current.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/memory_budget.hpp"
#include "cuda/gpu.hpp"
#include "cuda/integrity.hpp"
#include "cuda/kernel.hpp"

namespace certa::cuda {

/// Device memory, returned to the pool in stream order when its last copy is dropped.
using Buffer = std::shared_ptr<void>;

struct StreamSettings {
  /// The caller's stream, if any. It need only be alive during calls, so no destructor may use it.
  std::optional<Handle> borrowed;
  std::shared_ptr<base::MemoryBudget> budget;
  /// The host threads that may copy the data of a transfer.
  int threads = 1;
  bool verify_transfers = false;
  /// Whether its kernels go before those that other streams have waiting.
  bool is_urgent = false;
};

struct Transfer {
  void* to;
  const void* from;
  std::int64_t bytes;
  /// Where these bytes lie in their whole buffer, on which their checksum depends.
  std::int64_t position = 0;
};

/// A CUDA stream, with the memory that is allocated in its order. It counts its launches, because a driver can report
/// success for a kernel that never ran, and compares the checksums at both ends of each transfer. A wait throws
/// check_failed if either went wrong. Its methods need a Scope.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(Gpu& gpu, StreamSettings settings);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  Gpu& gpu() const { return gpu_; }
  Handle handle() const { return handle_; }

  /// Throws out_of_memory, with the bytes needed and the bytes free.
  Buffer allocate(std::int64_t bytes);
  /// A few zeroed words, which are outside the budget. They are cut from a slab, so most calls need no driver.
  std::shared_ptr<std::uint64_t> zeroed_words(int count);
  /// A copy of `file` on the device, made on first use and kept as long as the stream. Each use verifies it as if it
  /// had just been uploaded.
  const void* constant(const base::Embedded& file);
  /// Returns as soon as the sources may be changed. Transfers that go together share one launch for their checksums.
  /// The result is each one's checksum as the host took it, or 0 if transfers are not verified.
  std::vector<std::uint64_t> upload(std::span<const Transfer> transfers);
  /// Returns when the targets are filled, with the sum of such checksums. Like `synchronize`, it verifies the launches
  /// so far. The host does `meanwhile` while the first piece is on its way.
  std::uint64_t download(std::span<const Transfer> transfers, const std::function<void()>& meanwhile = {});
  std::uint64_t download(const Transfer& transfer);
  void copy_on_device(void* to, const void* from, std::int64_t bytes);
  void zero(void* to, std::int64_t bytes);
  void synchronize();

  void run(std::span<const ChecksumJob> jobs);
  /// The ledger's balance of the arrays that are read, for kernels to add to.
  math::SharedSum read_balance();
  /// Has the next wait take the words of a seal away from that balance, which saves a launch. They must not change
  /// until then. Returns false if it cannot.
  bool try_to_subtract_later(std::shared_ptr<const std::uint64_t> words, int count);
  /// Adds to that balance from the host, without a launch.
  void add_to_read_balance(std::uint64_t terms);
  bool has_unsettled_reads() const { return has_unsettled_reads_; }
  /// Waits, and returns whether that balance is 0. It is 0 afterwards in any case.
  bool settle_reads();
  /// Makes that balance 0 without a wait, for work that was abandoned.
  void forget_reads();

  template <class Arguments>
  void launch(const Kernel<Arguments>& kernel, Grid grid, Arguments arguments) {
    // The blocks of a larger grid would keep other streams' work off the GPU while they wait.
    constexpr unsigned max_waiting_threads = 16 << 10;
    grid.is_dependent_launch |= may_start_early<Arguments> && grid.blocks <= max_waiting_threads / grid.threads;
    launch(gpu_.function(*kernel.image, kernel.symbol, grid.shared_bytes), grid, &arguments);
  }

  /// Launches a kernel that was compiled at run time. Like a listed one, it takes a struct and the ledger.
  void launch(Handle function, Grid grid, void* arguments);

  template <class T>
  T read(const T* from) {
    T value;
    download(Transfer{.to = &value, .from = from, .bytes = sizeof(T)});
    return value;
  }

 private:
  /// The memory holds its `reservation` in the budget and its `owner` until it is freed. Either may be null.
  Buffer allocate_holding(std::int64_t bytes, std::shared_ptr<void> reservation, std::shared_ptr<Stream> owner);
  /// False for certa's own stream and for CUDA's default streams, which cannot be destroyed.
  bool may_be_destroyed_by_caller() const;
  Ledger* ledger();
  /// Downloads a few whole words together with the ledger, and throws if that shows a failure.
  void read_back(void* to, const void* from, std::int64_t bytes);
  /// Waits for the stream, without looking at the ledger.
  void drain();
  /// The next `bytes` of the pinned buffer. If that is full, this waits for the stream and starts again from its
  /// beginning.
  char* take_staging(std::int64_t bytes);
  /// Returns the checksum of the bytes at their `position` in a transfer, if transfers are verified.
  std::uint64_t copy_on_host(char* to, const char* from, std::int64_t bytes, std::int64_t position) const;
  /// Returns the checksum of what was sent.
  std::uint64_t send(const Transfer& transfer);
  /// The job that adds a transfer's checksum on the device, less `expected`, to one of the ledger's words.
  ChecksumJob job_for(const void* on_device, const Transfer& transfer, std::uint64_t expected, std::uint64_t& total);
  void run_waiting_jobs();
  /// Clears the ledger after a failure, so that a retry can pass.
  void start_afresh();
  [[noreturn]] void fail_transfer(std::string_view direction);

  Gpu& gpu_;
  StreamSettings settings_;
  Handle handle_ = nullptr;
  /// Pinned memory that transfers pass through, and how much of it queued transfers still use.
  void* staging_ = nullptr;
  std::int64_t staging_used_ = 0;
  struct Constant {
    Buffer memory;
    std::uint64_t checksum;
  };
  std::map<const void*, Constant> constants_;
  /// The checksums of constants wait here for the next upload or launch, so that they can share a launch.
  std::vector<ChecksumJob> waiting_jobs_;
  /// The slab of `zeroed_words`, and how many of its words have been taken.
  Buffer slab_;
  int slab_used_ = 0;
  Buffer ledger_;
  /// The ledger as it was last seen, and the count of launches that it should have now.
  LedgerTotals seen_{};
  std::uint32_t launches_ = 0;
  std::uint64_t transfers_ = 0;
  bool has_unsettled_reads_ = false;
  /// The host's part of the balance of reads.
  std::uint64_t added_by_host_ = 0;
  std::vector<std::pair<std::shared_ptr<const std::uint64_t>, int>> seals_to_subtract_;
};

}  // namespace certa::cuda
