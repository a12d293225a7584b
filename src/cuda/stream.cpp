// Allocation, transfers and launches on one CUDA stream. Transfers pass through a "staging" buffer of pinned host
// memory, and the host takes their checksums as it copies them to or from there. ledger.hpp describes the accounts that
// the device keeps.
#include "cuda/stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <utility>
#include <vector>

#include "base/failed_check.hpp"
#include "cpu/checksum.hpp"
#include "cpu/thread_pool.hpp"
#include "cuda/kernel_list.hpp"

namespace certa::cuda {
namespace {

/// Transfers pass through pinned memory in pieces, so that the host fills one while the GPU fetches another.
constexpr std::int64_t staging_bytes = 16 << 20;
constexpr std::int64_t transfer_piece = 4 << 20;
/// The host can start on a download only when its first piece has come, so those pieces are smaller.
constexpr std::int64_t download_piece = 2 << 20;
constexpr std::int64_t staging_alignment = 256;
/// The bytes that one host thread copies at a time.
constexpr std::int64_t min_host_piece = 32 << 10;
constexpr std::int64_t max_host_piece = 128 << 10;
/// Up to this size, one block of threads writes a result to the host as fast as a copy engine would.
constexpr std::int64_t max_read_back_bytes = 16 << 10;
constexpr std::int64_t word_bytes = sizeof(std::uint32_t);

}  // namespace

Stream::Stream(Gpu& gpu, StreamSettings settings)
    : gpu_(gpu), settings_(std::move(settings)), handle_(settings_.borrowed.value_or(nullptr)) {
  const Scope scope(gpu_, "making a stream");
  if (!settings_.borrowed) {
    api::create_stream(&handle_, stream_non_blocking, settings_.is_urgent ? -1 : 0);
  }
}

Stream::~Stream() {
  // These buffers are freed through this stream, so they must go before it does.
  constants_.clear();
  slab_.reset();
  ledger_.reset();
  release_quietly(gpu_, [this] {
    if (may_be_destroyed_by_caller()) {
      gpu_.deferred_frees().wait_and_free_all();
    } else {
      api::synchronize.status(handle_);
    }
    if (staging_ != nullptr) {
      api::free_pinned.status(staging_);
    }
    if (!settings_.borrowed) {
      api::destroy_stream.status(handle_);
    }
    if (gpu_.pool() != nullptr) {
      api::trim_pool.status(gpu_.pool(), 0);
    }
  });
}

bool Stream::may_be_destroyed_by_caller() const {
  constexpr std::uintptr_t last_default_stream = 2;  // Null, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
  return settings_.borrowed && reinterpret_cast<std::uintptr_t>(handle_) > last_default_stream;
}

Buffer Stream::allocate(std::int64_t bytes) {
  if (bytes == 0) {
    return nullptr;
  }
  // The buffer keeps its share of the budget, and the stream that will free it.
  return allocate_holding(bytes, settings_.budget->reserve(bytes), shared_from_this());
}

std::shared_ptr<std::uint64_t> Stream::zeroed_words(int count) {
  constexpr int slab_words = 4096;
  if (!slab_ || slab_used_ + count > slab_words) {
    const std::int64_t bytes = std::max(count, slab_words) * std::int64_t{sizeof(std::uint64_t)};
    // The stream owns the slab, so the slab must not hold the stream in turn.
    Buffer slab = allocate_holding(bytes, nullptr, nullptr);
    zero(slab.get(), bytes);
    slab_ = std::move(slab);
    slab_used_ = 0;
  }
  // The words keep their slab, and the stream that will free it.
  const auto owners = std::make_shared<std::pair<std::shared_ptr<Stream>, Buffer>>(shared_from_this(), slab_);
  return {owners, static_cast<std::uint64_t*>(slab_.get()) + std::exchange(slab_used_, slab_used_ + count)};
}

const void* Stream::constant(const base::Embedded& file) {
  const auto bytes = static_cast<std::int64_t>(file.size());
  auto kept = constants_.find(file.begin);
  if (kept == constants_.end()) {
    // The stream owns this buffer, so the buffer must not hold the stream in turn.
    const Buffer copy = allocate_holding(bytes, settings_.budget->reserve(bytes), nullptr);
    const std::uint64_t checksum = send({.to = copy.get(), .from = file.begin, .bytes = bytes});
    kept = constants_.emplace(file.begin, Constant{.memory = copy, .checksum = checksum}).first;
  }
  if (settings_.verify_transfers) {
    const Transfer whole{.to = kept->second.memory.get(), .from = file.begin, .bytes = bytes};
    waiting_jobs_.push_back(job_for(whole.to, whole, kept->second.checksum, ledger()->upload_balance));
  }
  return kept->second.memory.get();
}

Buffer Stream::allocate_holding(std::int64_t bytes, std::shared_ptr<void> reservation, std::shared_ptr<Stream> owner) {
  void* data = nullptr;
  const bool pooled = gpu_.pool() != nullptr;
  // If the free must be deferred, its list node is made now, so that the deleter allocates nothing.
  DeferredFrees::Blocks deferred;
  if (pooled && may_be_destroyed_by_caller()) {
    gpu_.deferred_frees().free_in_stream_order(this, handle_);
    deferred.push_back({.owner = this});
  }
  const auto attempt = [&] {
    return pooled ? api::allocate_from_pool.status(&data, bytes, gpu_.pool(), handle_)
                  : api::allocate.status(&data, bytes);
  };
  int status = attempt();
  // Memory that waits to be freed, or lies idle in the pool, may make room for a second try.
  if (status == driver_error::out_of_memory && pooled) {
    gpu_.deferred_frees().wait_and_free_all();
    api::trim_pool(gpu_.pool(), 0);
    status = attempt();
  }
  if (status == driver_error::out_of_memory) {
    throw Error(ErrorCode::out_of_memory,
                fmt::format("{} on cuda:{}: {} bytes are needed, and {} are free", current_activity().operation,
                            gpu_.index(), bytes, gpu_.free_memory()),
                "Release arrays, stop other programs on the GPU (nvidia-smi lists them), or use --device cpu.");
  }
  if (status != 0) {
    fail(status, "allocation");
  }
  auto release = [this, owner = std::move(owner), reservation = std::move(reservation), pooled,
                  deferred = std::move(deferred)](void* memory) mutable {
    release_quietly(gpu_, [&] {
      if (!deferred.empty()) {
        deferred.front().memory = memory;
        gpu_.deferred_frees().add(deferred);
      } else if (pooled) {
        api::free_to_pool(memory, handle_);
      } else {
        api::free(memory);
      }
    });
  };
  return {data, std::move(release)};
}

char* Stream::take_staging(std::int64_t bytes) {
  if (staging_ == nullptr) {
    api::allocate_pinned(&staging_, staging_bytes, 0);
  }
  if (staging_used_ + bytes > staging_bytes) {
    drain();
  }
  char* start = static_cast<char*>(staging_) + staging_used_;
  staging_used_ += (bytes + staging_alignment - 1) / staging_alignment * staging_alignment;
  return start;
}

// Several threads copy, because one core reaches only a fifth of the speed of the bus. The driver's own staging uses
// one core.
std::uint64_t Stream::copy_on_host(char* to, const char* from, std::int64_t bytes, std::int64_t position) const {
  constexpr int max_copying_threads = 8;
  const int threads = std::min(settings_.threads, max_copying_threads);
  // A short transfer is cut into equal shares, so that no thread takes a second piece while the others wait.
  const std::int64_t share = (bytes / threads / staging_alignment + 1) * staging_alignment;
  const std::int64_t host_piece = std::clamp(share, min_host_piece, max_host_piece);
  std::atomic<std::uint64_t> checksum = 0;
  cpu::parallel_for(threads, (bytes + host_piece - 1) / host_piece, [&](std::int64_t piece) {
    const std::int64_t offset = piece * host_piece;
    const std::int64_t size = std::min(host_piece, bytes - offset);
    if (settings_.verify_transfers) {
      checksum += cpu::checksum_as_if_at(position + offset, from + offset, size, to + offset);
    } else {
      std::memcpy(to + offset, from + offset, size);
    }
  });
  return checksum;
}

std::uint64_t Stream::send(const Transfer& transfer) {
  const auto [to, from, bytes, position] = transfer;
  std::uint64_t checksum = 0;
  for (std::int64_t offset = 0; offset < bytes; offset += transfer_piece) {
    const std::int64_t size = std::min(transfer_piece, bytes - offset);
    char* staged = take_staging(size);
    checksum += copy_on_host(staged, static_cast<const char*>(from) + offset, size, position + offset);
    api::copy(static_cast<char*>(to) + offset, staged, size, handle_);
  }
  return checksum;
}

ChecksumJob Stream::job_for(const void* on_device, const Transfer& transfer, std::uint64_t expected,
                            std::uint64_t& total) {
  return {.buffer = static_cast<const char*>(on_device) - transfer.position,
          .begin = transfer.position,
          .end = transfer.position + transfer.bytes,
          .expected = expected,
          .total = &total,
          .factor = math::mix(++transfers_) | 1};
}

std::vector<std::uint64_t> Stream::upload(std::span<const Transfer> transfers) {
  std::vector<std::uint64_t> checksums;
  for (const Transfer& transfer : transfers) {
    checksums.push_back(send(transfer));
    if (settings_.verify_transfers && transfer.bytes > 0) {
      waiting_jobs_.push_back(job_for(transfer.to, transfer, checksums.back(), ledger()->upload_balance));
    }
  }
  run_waiting_jobs();
  return checksums;
}

std::uint64_t Stream::download(const Transfer& transfer) {
  const auto [to, from, bytes, position] = transfer;
  // A small result comes back together with the ledger, which saves a second wait.
  const bool is_whole_words = (bytes | reinterpret_cast<std::uintptr_t>(from)) % word_bytes == 0;
  const bool needs_ledger = settings_.verify_transfers || launches_ != seen_.launches;
  if (!needs_ledger || bytes > max_read_back_bytes || !is_whole_words || position != 0) {
    return download(std::span(&transfer, 1));
  }
  read_back(to, from, bytes);
  return settings_.verify_transfers ? seen_.checksum_of_words : 0;
}

// The pieces take turns in two places of the staging buffer, so the host empties one while the GPU fills the other.
std::uint64_t Stream::download(std::span<const Transfer> transfers, const std::function<void()>& meanwhile) {
  struct Piece {
    std::size_t transfer;
    std::int64_t offset, size;
  };
  std::vector<Piece> pieces;
  std::vector<ChecksumJob> jobs;
  for (std::size_t i = 0; i < transfers.size(); ++i) {
    for (std::int64_t offset = 0; offset < transfers[i].bytes; offset += download_piece) {
      pieces.push_back(
          {.transfer = i, .offset = offset, .size = std::min(download_piece, transfers[i].bytes - offset)});
    }
    jobs.push_back(job_for(transfers[i].from, transfers[i], 0, ledger()->download_sum));
  }
  char* const staged = take_staging(2 * download_piece);
  const auto place_of = [&](std::size_t piece) { return staged + piece % 2 * download_piece; };
  const auto request = [&](std::size_t piece) {
    if (piece < pieces.size()) {
      const auto [transfer, offset, size] = pieces[piece];
      api::copy(place_of(piece), static_cast<const char*>(transfers[transfer].from) + offset, size, handle_);
    }
  };

  std::uint64_t download_sum = seen_.download_sum;
  std::uint64_t received = 0;
  request(0);
  if (settings_.verify_transfers) {
    run(jobs);
  }
  if (meanwhile) {
    meanwhile();
  }
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    synchronize();
    request(piece + 1);
    const auto [transfer, offset, size] = pieces[piece];
    const std::uint64_t checksum = copy_on_host(static_cast<char*>(transfers[transfer].to) + offset, place_of(piece),
                                                size, transfers[transfer].position + offset);
    download_sum += jobs[transfer].factor * checksum;
    received += checksum;
  }
  if (download_sum != seen_.download_sum) {
    fail_transfer("from");
  }
  return received;
}

void Stream::read_back(void* to, const void* from, std::int64_t bytes) {
  const std::int64_t words = bytes / word_bytes;
  auto* const totals = reinterpret_cast<LedgerTotals*>(take_staging(std::int64_t{sizeof(LedgerTotals)} + bytes));
  // The kernel overwrites this with the device's count, which includes its own launch. If it does not run, the count
  // stays one short.
  totals->launches = launches_;
  ReadBackArguments arguments{.from = static_cast<const std::uint32_t*>(from),
                              .words = words,
                              .ledger = ledger(),
                              .totals_on_host = totals,
                              .words_on_host = reinterpret_cast<std::uint32_t*>(totals + 1)};
  const auto seals = std::exchange(seals_to_subtract_, {});
  for (std::size_t i = 0; i < seals.size(); ++i) {
    arguments.seals[i] = {.words = seals[i].first.get(), .count = seals[i].second};
  }
  constexpr unsigned min_threads = Ledger::read_balance_words;
  launch(read_back_kernel, {.blocks = 1, .threads = words <= min_threads ? min_threads : read_back_kernel.threads},
         arguments);
  drain();
  seen_ = *totals;
  if (seen_.launches != launches_) {
    start_afresh();
    throw base::failed_check(current_activity().operation, Device::cuda(gpu_.index()), "a kernel did not run");
  }
  if (seen_.upload_balance != 0) {
    fail_transfer("to");
  }
  if (cpu::checksum_as_if_at(0, totals + 1, bytes, to) != seen_.checksum_of_words) {
    fail_transfer("from");
  }
}

void Stream::start_afresh() {
  zero(ledger(), sizeof(Ledger));
  seen_ = {};
  launches_ = 0;
  has_unsettled_reads_ = false;
  added_by_host_ = 0;
  seals_to_subtract_.clear();
  // A constant may be what changed. Its next use uploads it again.
  constants_.clear();
  waiting_jobs_.clear();
}

void Stream::fail_transfer(std::string_view direction) {
  start_afresh();
  throw Error(ErrorCode::check_failed,
              fmt::format("{}: data changed on their way {} cuda:{}, so their checksums differ at the two ends",
                          current_activity().operation, direction, gpu_.index()),
              "Test the memory of the host and the GPU, and check how the card and any riser cable are seated.");
}

void Stream::run_waiting_jobs() { run(std::exchange(waiting_jobs_, {})); }

void Stream::run(std::span<const ChecksumJob> jobs) {
  // A thread loads a few times 16 bytes, and this many blocks fill the largest GPU twice.
  constexpr std::int64_t bytes_per_block = 16 << 10;
  constexpr std::int64_t max_blocks_per_job = 2048;
  while (!jobs.empty()) {
    const std::size_t count = std::min<std::size_t>(jobs.size(), ChecksumArguments::max_jobs);
    ChecksumArguments arguments{};
    std::int64_t longest = 0;
    for (std::size_t i = 0; i < count; ++i) {
      arguments.jobs[i] = jobs[i];
      longest = std::max(longest, jobs[i].end - jobs[i].begin);
    }
    arguments.blocks_per_job = std::min(longest / bytes_per_block + 1, max_blocks_per_job);
    launch(checksums_kernel,
           {.blocks = static_cast<unsigned>(count) * arguments.blocks_per_job, .threads = checksums_kernel.threads},
           arguments);
    jobs = jobs.subspan(count);
  }
}

math::SharedSum Stream::read_balance() {
  if (!has_unsettled_reads_ && seen_.read_balance != 0) {
    zero(ledger()->read_balance, sizeof(Ledger::read_balance));
    seen_.read_balance = 0;
  }
  has_unsettled_reads_ = true;
  return {.words = ledger()->read_balance, .mask = Ledger::read_balance_words - 1};
}

void Stream::add_to_read_balance(std::uint64_t terms) {
  read_balance();
  added_by_host_ += terms;
}

bool Stream::try_to_subtract_later(std::shared_ptr<const std::uint64_t> words, int count) {
  const bool has_room = seals_to_subtract_.size() < ReadBackArguments::max_seals && count <= Ledger::read_balance_words;
  if (has_room) {
    seals_to_subtract_.emplace_back(std::move(words), count);
  }
  return has_room;
}

bool Stream::settle_reads() {
  if (launches_ != seen_.launches || !seals_to_subtract_.empty()) {
    read_back(nullptr, nullptr, 0);
  }
  has_unsettled_reads_ = false;
  return seen_.read_balance + std::exchange(added_by_host_, 0) == 0;
}

// The GPU may be lost, so this calls no driver. The next use of the balance clears it.
void Stream::forget_reads() {
  added_by_host_ = 0;
  seals_to_subtract_.clear();
  if (std::exchange(has_unsettled_reads_, false)) {
    seen_.read_balance = 1;
  }
}

void Stream::copy_on_device(void* to, const void* from, std::int64_t bytes) { api::copy(to, from, bytes, handle_); }

void Stream::zero(void* to, std::int64_t bytes) { api::fill(to, 0, bytes, handle_); }

void Stream::synchronize() {
  if (launches_ != seen_.launches) {
    read_back(nullptr, nullptr, 0);
  } else {
    drain();
  }
}

void Stream::drain() {
  api::synchronize(handle_);
  staging_used_ = 0;
}

Ledger* Stream::ledger() {
  if (!ledger_) {
    Buffer memory = allocate_holding(sizeof(Ledger), nullptr, nullptr);
    zero(memory.get(), sizeof(Ledger));
    ledger_ = std::move(memory);
  }
  return static_cast<Ledger*>(ledger_.get());
}

void Stream::launch(Handle function, Grid grid, void* arguments) {
  run_waiting_jobs();
  Ledger* own_ledger = ledger();
  std::array<void*, 2> parameters{arguments, static_cast<void*>(&own_ledger)};
  if (grid.is_dependent_launch && gpu_.features_of_code().has_dependent_launch) {
    const DependentLaunchAttribute attribute;
    const LaunchConfig config{.grid = {grid.blocks, 1, 1},
                              .block = {grid.threads, 1, 1},
                              .shared_bytes = grid.shared_bytes,
                              .stream = handle_,
                              .attributes = &attribute,
                              .attribute_count = 1};
    api::launch_with(&config, function, parameters.data(), nullptr);
  } else {
    api::launch(function, grid.blocks, 1, 1, grid.threads, 1, 1, grid.shared_bytes, handle_, parameters.data(),
                nullptr);
  }
  ++launches_;
}

}  // namespace certa::cuda
