// Makes and verifies the checksums of buffers. See seal.hpp.
#include "runtime/seal.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "platform/fork.hpp"
#include "runtime/kernel_list.hpp"

namespace certa::runtime {
namespace {

using math::checksum_block_bytes;

constexpr std::int64_t block_cost = checksum_block_bytes / 4;

Error changed_in_memory(std::string_view operation, Device device) {
  return {ErrorCode::check_failed,
          fmt::format("{} on {}: an array has changed in memory since certa wrote it", operation, to_string(device)),
          "Make the array again from its source. Look for code that writes beyond the end of another array, and test "
          "the memory with `certa mersenne --stress 600`."};
}

/// Runs `work` on a queue that belongs to no context. An array may outlive its own, or that may be busy on another
/// thread.
void run_apart(Device device, int threads, std::string_view operation, const std::function<void(const Queue&)>& work) {
  const auto run_on = [&](Executor& executor) {
    run_checked_step(executor, operation, [&] { work(Queue(executor, device, operation)); });
  };
  const ContextOptions options{.device = device, .threads = threads};
  if (!device.is_cuda()) {
    Executor executor(options);
    return run_on(executor);
  }
  struct Shared {
    platform::CallMutex mutex;
    std::map<int, Executor> of_each_gpu;
  };
  Shared& shared = platform::made_once([] { return Shared(); });
  const std::scoped_lock lock(shared.mutex);
  run_on(shared.of_each_gpu.try_emplace(device.index, options).first->second);
}

bool stays_with_certa(const Queue& queue, const Array& result) {
  return result.device() == queue.device() && (queue.device().is_cuda() || queue.executor().keeps_host_results);
}

}  // namespace

void Seal::restart(const Queue& queue) {
  // On a GPU, each word takes the atomic additions for about this many bytes.
  constexpr std::int64_t bytes_per_word = 256 << 10;
  constexpr std::uint64_t max_words = 256;
  const std::uint64_t words = queue.select<std::uint64_t>(1, std::bit_ceil<std::uint64_t>(bytes_ / bytes_per_word));
  clear();
  mask_ = std::min(words, max_words) - 1;
  words_ = queue.zeroed_words(static_cast<int>(mask_ + 1));
}

void Seal::clear() {
  words_ = nullptr;
  block_sums_ = nullptr;
  is_spoiled_ = false;
}

std::uint64_t* Seal::require_block_sums(const Queue& queue) {
  const std::scoped_lock lock(mutex_);
  if (!block_sums_) {
    const Footprint whole{.first = 0, .run_bytes = bytes_};
    const auto sums = std::static_pointer_cast<std::uint64_t>(
        queue.allocate(whole.max_blocks_per_run() * std::int64_t{sizeof(std::uint64_t)}));
    // The queue's own balance may be in the middle of another comparison.
    const std::shared_ptr<std::uint64_t> balance = queue.zeroed_words(1);
    queue.run(BlockChecksums{.buffer = buffer_,
                             .bytes = bytes_,
                             .footprint = whole,
                             .block_sums = sums.get(),
                             .makes_sums = true,
                             .balance = {.words = balance.get()}},
              whole.max_blocks_per_run(), block_cost);
    const cuda::ChecksumJob job{.expected_words = words_.get(), .expected_count = mask_ + 1, .total = balance.get()};
    queue.run({&job, 1});
    if (is_spoiled_ || queue.read(balance.get()) != 0) {
      throw changed_in_memory(queue.operation(), device_);
    }
    block_sums_ = sums;
  }
  return block_sums_.get();
}

void Seal::hand_over() {
  if (is_active()) {
    run_apart(device_, threads_, "exporting an array", [this](const Queue& queue) {
      ChecksumPass pass(queue);
      pass.verify_from(*this, 0);
      pass.run();
    });
  }
  is_handed_over_ = true;
}

Footprint footprint_of(const Seal& seal, const void* first_item, std::int64_t item_bytes,
                       std::span<const std::int64_t> shape, std::span<const std::int64_t> strides) {
  Footprint footprint{.first = static_cast<const char*>(first_item) - static_cast<const char*>(seal.buffer()),
                      .run_bytes = item_bytes};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t step = strides[axis] * item_bytes;
    footprint.first += std::min<std::int64_t>(step * (shape[axis] - 1), 0);
    footprint.run_bytes += std::abs(step) * (shape[axis] - 1);
    if (shape[axis] > 1 && std::abs(step) > footprint.step) {
      footprint.runs = shape[axis];
      footprint.step = std::abs(step);
    }
  }
  // The axis with the longest step makes the runs, if the gaps between them are worth skipping.
  const std::int64_t run_bytes = footprint.run_bytes - footprint.step * (footprint.runs - 1);
  if (run_bytes + 2 * checksum_block_bytes >= footprint.step) {
    return {.first = footprint.first, .run_bytes = footprint.run_bytes};
  }
  footprint.run_bytes = run_bytes;
  return footprint;
}

void ChecksumPass::add(const cuda::ChecksumJob& job) {
  jobs_.push_back(job);
  reads_buffers_ |= job.begin < job.end;
}

void ChecksumPass::verify(Seal& seal, const Footprint& footprint) {
  PartialReads& reads = partial_reads_[&seal];
  if (reads.cost >= seal.bytes() || !queue_.checks()) {
    reads.has_late_reads |= reads.run_of_whole < runs_;
    return;
  }
  // A thread that takes a block alone is slower than a pass, in which neighbouring threads load neighbouring bytes.
  constexpr std::int64_t slowdown = 3;
  reads.cost +=
      bytes_worth_a_launch(queue_) +
      slowdown * std::min(footprint.runs * footprint.max_blocks_per_run() * checksum_block_bytes, seal.bytes());
  reads_buffers_ = true;
  if (reads.cost >= seal.bytes() || seal.is_spoiled()) {
    reads.pending.clear();
    reads.run_of_whole = runs_;
    return verify_from(seal, 0);
  }
  if (reads.pending.empty()) {
    seals_with_pending_reads_.push_back(&seal);
  }
  reads.pending.push_back(footprint);
}

void ChecksumPass::verify(const Array& array) {
  if (must_verify(queue_, array.seal()) && array.size() > 0) {
    Seal& seal = *array.seal();
    verify(seal, footprint_of(seal, array.address(), item_size(array.dtype()), array.shape(), array.strides()));
  }
}

void ChecksumPass::verify_late_reads(Seal& seal) {
  const auto found = partial_reads_.find(&seal);
  if (found != partial_reads_.end() && std::exchange(found->second.has_late_reads, false)) {
    verify_from(seal, 0);
  }
}

void ChecksumPass::verify_from(const Seal& seal, std::int64_t begin) {
  if (queue_.checks()) {
    add({.buffer = seal.buffer(),
         .begin = begin,
         .end = seal.bytes(),
         .expected = seal.is_spoiled() ? 1U : 0U,
         .expected_words = seal.sum().words,
         .expected_count = std::int64_t{seal.sum().mask} + 1,
         .total = queue_.read_balance().words});
  }
}

void ChecksumPass::renew(Seal& seal) {
  seal.clear();
  if (queue_.checks()) {
    seal.restart(queue_);
    add({.buffer = seal.buffer(), .end = seal.bytes(), .total = seal.sum().words});
  }
}

void ChecksumPass::verify_upload(const void* buffer, std::int64_t bytes, std::uint64_t checksum) {
  if (queue_.checks() && queue_.device().is_cuda()) {
    add({.buffer = buffer, .end = bytes, .expected = checksum, .total = queue_.read_balance().words});
  }
}

void ChecksumPass::add_to_balance(const void* buffer, std::int64_t bytes) {
  if (queue_.checks()) {
    add({.buffer = buffer, .end = bytes, .total = queue_.read_balance().words});
  }
}

void ChecksumPass::subtract_from_balance(const void* buffer, std::int64_t bytes) {
  if (queue_.checks()) {
    add({.buffer = buffer, .end = bytes, .total = queue_.read_balance().words, .factor = ~std::uint64_t{0}});
  }
}

void ChecksumPass::run() {
  queue_.run(jobs_);
  jobs_.clear();
  reads_buffers_ = false;
  ++runs_;
  for (Seal* const seal : std::exchange(seals_with_pending_reads_, {})) {
    for (const Footprint& footprint : std::exchange(partial_reads_[seal].pending, {})) {
      queue_.run(BlockChecksums{.buffer = seal->buffer(),
                                .bytes = seal->bytes(),
                                .footprint = footprint,
                                .block_sums = seal->require_block_sums(queue_),
                                .makes_sums = false,
                                .balance = queue_.read_balance()},
                 footprint.runs * footprint.max_blocks_per_run(), block_cost);
    }
  }
}

void require_intact_reads(Executor& executor, std::string_view operation) {
  if (std::exchange(executor.host_read_balance, 0) != 0) {
    throw changed_in_memory(operation, Device::cpu());
  }
  if (const Device device = executor.device(); device.is_cuda() && executor.stream().has_unsettled_reads() &&
                                               !Queue(executor, device, operation).stream().settle_reads()) {
    throw changed_in_memory(operation, device);
  }
}

void forget_reads(Executor& executor) {
  executor.host_read_balance = 0;
  if (executor.device().is_cuda()) {
    executor.stream().forget_reads();
  }
}

void verify(const Queue& queue, const Array& array) {
  if (!must_verify(queue, array.seal()) || array.size() == 0) {
    return;
  }
  if (array.device() != queue.device()) {
    return verify(Queue(queue.executor(), array.device(), queue.operation()), array);
  }
  ChecksumPass pass(queue);
  pass.verify(array);
  pass.run();
}

void verify_now(Context& context, std::string_view operation, std::initializer_list<const Array*> arrays) {
  for (const Array* const array : arrays) {
    if (array->seal() && array->seal()->is_active()) {
      const Device device = is_resident(context, *array) ? context.device() : Device::cpu();
      run_checked_step(context.executor(), operation, [&] {
        verify(Queue(context.executor(), device, operation), *array);
        require_intact_reads(context.executor(), operation);
      });
    }
  }
}

math::SharedSum verify_as_loaded(const Queue& queue, const Array& array) {
  if (!must_verify(queue, array.seal()) || !array.seal()->is_all_of(array) || array.device() != queue.device()) {
    verify(queue, array);
    return {};
  }
  const math::SharedSum balance = queue.read_balance();
  const Seal& seal = *array.seal();
  // While checks are deferred, later calls may change the seal before anyone waits.
  const bool ends_with_wait = queue.device().is_cuda() && queue.executor().deferred_checks == nullptr;
  if (!ends_with_wait || seal.is_spoiled() ||
      !queue.stream().try_to_subtract_later(seal.words(), static_cast<int>(seal.sum().mask) + 1)) {
    ChecksumPass pass(queue);
    pass.verify_from(seal, array.bytes());
    pass.run();
  }
  return balance;
}

void download_sealed(const Queue& queue, void* to_host, const Seal& seal) {
  const bool verifies = queue.checks() && seal.is_active();
  if (verifies) {
    ChecksumPass pass(queue);
    pass.verify_from(seal, seal.bytes());
    pass.run();
  }
  const std::uint64_t received = queue.download(to_host, seal.buffer(), seal.bytes());
  if (verifies) {
    queue.stream().add_to_read_balance(received);
  }
}

void seal(const Queue& queue, Array& array) {
  array.set_seal(std::make_shared<Seal>(queue, array.address(), array.bytes()));
  ChecksumPass pass(queue);
  pass.renew(*array.seal());
  pass.run();
}

void seal_result(const Queue& queue, Array& array) {
  if (stays_with_certa(queue, array)) {
    seal(queue, array);
  }
}

math::SharedSum seal_as_stored(const Queue& queue, Array& array) {
  if (!stays_with_certa(queue, array) || !queue.checks()) {
    return {};
  }
  array.set_seal(std::make_shared<Seal>(queue, array.address(), array.bytes()));
  array.seal()->restart(queue);
  return array.seal()->sum();
}

void add_to_seal(const Queue& queue, const Array& view, bool subtracts) {
  if (view.size() == 0) {
    return;
  }
  const Seal& seal = *view.seal();
  const std::int64_t first = static_cast<const char*>(view.address()) - static_cast<const char*>(seal.buffer());
  if (view.is_contiguous()) {
    const cuda::ChecksumJob job{.buffer = seal.buffer(),
                                .begin = first,
                                .end = first + view.bytes(),
                                .total = seal.sum().words,
                                .factor = subtracts ? ~std::uint64_t{0} : 1};
    return queue.run({&job, 1});
  }
  ViewChecksum task{.buffer = seal.buffer(),
                    .first = first,
                    .dimensions = static_cast<int>(view.shape().size()),
                    .element_bytes = item_size(view.dtype()),
                    .elements_per_item = queue.select(1024, 8),
                    .interleaved_items = queue.select(1, 32),
                    .subtracts = subtracts,
                    .sum = seal.sum()};
  for (std::size_t axis = 0; axis < view.shape().size(); ++axis) {
    task.shape[axis] = view.shape()[axis];
    task.strides[axis] = view.strides()[axis] * task.element_bytes;
  }
  queue.run(task, view.size() / task.shape[task.dimensions - 1] * task.items_per_row(), 10 * task.elements_per_item);
}

void write_sealed(const Queue& queue, std::span<const Array> views, const std::function<void()>& write) {
  // A seal that several of the views share may have overlapping ones, so it is verified and then made anew.
  const auto is_updated = [&](const Array& view) {
    return must_verify(queue, view.seal()) && !view.seal()->is_all_of(view) &&
           std::ranges::count(views, view.seal(), &Array::seal) == 1;
  };
  ChecksumPass pass(queue);
  for (const Array& view : views) {
    if (is_updated(view)) {
      view.seal()->drop_block_sums();
      add_to_seal(queue, view, /*subtracts=*/true);
    } else if (must_verify(queue, view.seal()) && !view.seal()->is_all_of(view)) {
      pass.verify_from(*view.seal(), 0);
    }
  }
  pass.run();
  write();
  for (auto view = views.begin(); view != views.end(); ++view) {
    Seal* const seal = view->seal().get();
    const bool is_first_of_seal = std::ranges::find(views, view->seal(), &Array::seal) == view;
    if (is_updated(*view)) {
      add_to_seal(queue, *view);
    } else if (seal != nullptr && is_first_of_seal && !seal->is_handed_over() &&
               (seal->is_active() || seal->is_all_of(*view))) {
      pass.renew(*seal);
    }
  }
  pass.run();
}

void write_twice(const Queue& queue, const Array& output, const std::function<void()>& write) {
  write();
  if (queue.checks()) {
    ChecksumPass pass(queue);
    pass.subtract_from_balance(output.address(), output.bytes());
    pass.run();
    write();
    pass.add_to_balance(output.address(), output.bytes());
    pass.run();
  }
}

}  // namespace certa::runtime
