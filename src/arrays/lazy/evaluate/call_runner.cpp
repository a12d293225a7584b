// A batch copies its calls' operands into arrays with one more axis, calls the routine once, and gives each result
// memory of its own. Both copies are compared with their sources. See call_runner.hpp.
#include "arrays/lazy/evaluate/call_runner.hpp"

#include "arrays/lazy/cuda/kernel_list.hpp"
#include "certa/error.hpp"

namespace certa::arrays::lazy {
namespace {

/// Adds `item` to a list in words, unless it is there already.
void add_once(std::string& list, const std::string& item) {
  if (list.find(item) == std::string::npos) {
    list += (list.empty() ? "" : "; ") + item;
  }
}

/// While it lives, routines seal their results on the host too, which they do before they check them.
class KeepHostResults {
 public:
  explicit KeepHostResults(runtime::Executor& executor)
      : keeps_(executor.keeps_host_results), kept_before_(std::exchange(keeps_, true)) {}
  KeepHostResults(const KeepHostResults&) = delete;
  KeepHostResults& operator=(const KeepHostResults&) = delete;
  ~KeepHostResults() { keeps_ = kept_before_; }

 private:
  bool& keeps_;
  bool kept_before_;
};

}  // namespace

bool CallRunner::is_short(const PlannedCall& call) {
  constexpr double max_operations = 1e8;
  // A product of integers looks at its operands on the host, so it waits in any case.
  return call.routine->operations <= max_operations && !call.routine->can_overflow;
}

Array CallRunner::operand_of(const PlannedCall& call, std::size_t which) const {
  const auto& [number, layout] = call.operands[which];
  const Slot& slot = plan_.slots[number];
  return array_in(slot.memory, slot.seal, slot.value->dtype, layout, queue_.device());
}

void CallRunner::run_alone(const PlannedCall& call) {
  std::vector<Array> operands;
  operands.reserve(call.operands.size());
  for (std::size_t which = 0; which < call.operands.size(); ++which) {
    operands.push_back(operand_of(call, which));
  }
  const KeepHostResults keep(context_.executor());
  Result result = call.routine->run(context_, operands);
  void* const data = result.array.address();
  Slot& slot = plan_.slots[call.result_slot];
  slot.seal = result.array.seal();
  slot.memory = {std::make_shared<Array>(std::move(result.array)), data};
  seals_.seal_result(slot);
  seals_.run();
  reports_.push_back(std::move(result.report));
}

void CallRunner::run(int number) {
  const PlannedCall& call = plan_.calls[number];
  const std::string place = place_in_source(plan_.slots[call.result_slot].value->provenance);
  try {
    run_alone(call);
  } catch (const Error& error) {
    throw error.code() == ErrorCode::invalid_input ? Error(error.code(), error.message() + place, error.remedy())
                                                   : error;
  }
  retries += reports_.back().retries;
  if (reports_.back().outcome == Outcome::inconclusive) {
    doubtful_calls.push_back(number);
    for (std::string& warning : reports_.back().warnings) {
      warning += place;
    }
  }
}

void CallRunner::run_ahead(std::span<const int> numbers) {
  deferred_.collect_from(queue_.executor(),
                         [&] { numbers.size() == 1 ? run_alone(plan_.calls[numbers[0]]) : run_batch(numbers); });
  // A routine that waited after all may have noticed a failure of earlier work, and have repeated only its own.
  verdict_.merge(runtime::CheckResult::exact(reports_.back().retries == 0));
  if (reports_.back().outcome == Outcome::inconclusive) {
    verdict_.merge(runtime::CheckResult::in_doubt(runtime::Doubt::overflow));
  }
}

void CallRunner::run_batch(std::span<const int> numbers) {
  const PlannedCall& first = plan_.calls[numbers[0]];
  std::vector<Array> operands;
  std::vector<void*> arrays(numbers.size());
  for (std::size_t which = 0; which < first.operands.size(); ++which) {
    const DType dtype = plan_.slots[first.operands[which].slot].value->dtype;
    std::ranges::transform(numbers, arrays.begin(), [&](int number) {
      const auto& [slot, layout] = plan_.calls[number].operands[which];
      seals_.note_read(plan_.slots[slot], layout);
      return static_cast<char*>(plan_.slots[slot].memory.get()) + layout.offset * item_size(dtype);
    });
    Shape shape = first.operands[which].layout.shape;
    shape.insert(shape.begin(), std::ssize(numbers));
    copy(arrays, operands.emplace_back(queue_.array(dtype, std::move(shape))), /*is_to_batch=*/true);
  }
  const KeepHostResults keep(context_.executor());
  Result result = first.routine->run(context_, operands);
  std::ranges::transform(numbers, arrays.begin(), [&](int number) {
    Slot& slot = plan_.slots[plan_.calls[number].result_slot];
    slot.memory = queue_.allocate(slot.value->bytes());
    slot.seal = nullptr;
    seals_.seal_result(slot);
    return slot.memory.get();
  });
  copy(arrays, result.array, /*is_to_batch=*/false);
  seals_.run();
  runtime::verify(queue_, result.array);
  result.report.method += ", in a batch";
  reports_.push_back(std::move(result.report));
}

void CallRunner::copy(std::span<void* const> arrays, const Array& batch, bool is_to_batch) {
  // The comparison's result lies behind the table of the arrays.
  const auto table_bytes = static_cast<std::int64_t>(arrays.size_bytes());
  const std::shared_ptr<void> memory = queue_.allocate(table_bytes + std::int64_t{sizeof(runtime::CheckResult)});
  const std::uint64_t table_checksum = queue_.upload(memory.get(), std::as_bytes(arrays).data(), table_bytes);
  const std::int64_t words = batch.bytes() / std::int64_t{sizeof(std::uint32_t)};
  StackCopy task{.arrays = static_cast<std::uint32_t* const*>(memory.get()),
                 .batch = runtime::elements<std::uint32_t>(batch),
                 .words_in_each = words / std::ssize(arrays),
                 .is_to_batch = is_to_batch,
                 .comparison = nullptr};
  constexpr std::int64_t cost = 8;
  queue_.run(task, words, cost);
  if (queue_.checks()) {
    task.comparison = reinterpret_cast<runtime::CheckResult*>(static_cast<char*>(memory.get()) + table_bytes);
    queue_.zero(task.comparison, sizeof(runtime::CheckResult));
    queue_.run(task, words, cost);
    runtime::ChecksumPass pass(queue_);
    pass.verify_upload(memory.get(), table_bytes, table_checksum);
    pass.run();
    verdict_.merge(queue_.verdict(task.comparison, std::identity()));
  }
}

runtime::CheckResult CallRunner::verdict() {
  verdict_.merge(deferred_.resolve(queue_));
  return verdict_;
}

void CallRunner::describe_in(runtime::AttemptReport& report) const {
  report.add(verdict_);
  for (const Report& own : reports_) {
    add_once(report.method, own.method);
    add_once(report.check, own.check);
    report.residual = std::max(report.residual, own.bound > 0 ? own.residual / own.bound : 0);
    report.outcome = own.outcome == Outcome::inconclusive ? own.outcome : report.outcome;
    for (const std::string& warning : own.warnings) {
      if (std::ranges::count(report.warnings, warning) == 0) {
        report.warnings.push_back(warning);
      }
    }
  }
}

}  // namespace certa::arrays::lazy
