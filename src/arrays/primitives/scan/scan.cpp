// certa::scan, in the levels of level.hpp. A level cuts its input into runs of 32 and stores their totals. The level
// above scans those, which gives the carries from which a second pass scans each run. A GPU may do all this in one
// pass.
//
// If a double may have overflowed or underflowed on the way, all levels run again with extended exponents
// (extended_level.hpp).
#include <limits>

#include "arrays/primitives/backend.hpp"
#include "arrays/primitives/common/call.hpp"
#include "arrays/primitives/common/operands.hpp"
#include "arrays/primitives/cuda/kernel_list.hpp"
#include "runtime/arena.hpp"

namespace certa::arrays::primitives {
namespace {

/// Calls `run(level)` for the pass that stores a level's results. If those are not being sealed, they are compared with
/// their checksum at once.
template <class T, class Run>
void store_results(const Queue& queue, ScanLevel<T> level, const Run& run) {
  runtime::ChecksumPass pass(queue);
  if (level.checks && level.stored.words == nullptr) {
    level.stored = queue.read_balance();
    pass.subtract_from_balance(level.y, level.layout.size() * std::int64_t{sizeof(*level.y)});
  }
  run(queue, level);
  pass.run();
}

/// Scans a level, and the levels above it by recursion. Returns the number of levels.
template <class T>
std::uint64_t scan_levels(const Queue& queue, ScanLevel<T> level) {
  std::uint64_t levels_above = 0;
  if (level.runs_per_line == 1) {
    level.totals = nullptr;
  } else {
    ScanLevel<T> first_pass = level;
    first_pass.y = nullptr;
    backend_for(queue).run_scan_level(queue, first_pass);

    // The level above reads the totals as an array's elements, which for complex numbers have a type of their own.
    using Item = std::conditional_t<is_complex_type<T>, Complex128, Wide<T>>;
    auto* const items = reinterpret_cast<Item*>(level.totals);
    ScanLevel<Item> above{.operation = level.operation,
                          .identity = level.identity,
                          .layout = level.layout.with_length(level.runs_per_line),
                          .shift = 0,
                          .x = items,
                          .y = items + level.runs(),
                          .totals = level.totals + 2 * level.runs(),
                          .checks = level.checks,
                          .reports_integer_overflow = false,
                          .status = level.status};
    above.cut_into_runs();
    levels_above = scan_levels(queue, above);
  }
  store_results(queue, level, backend_for(queue).run_scan_level);
  return levels_above + 1;
}

/// Scans a non-empty array, and returns the number of passes that stored results.
template <class T>
std::uint64_t scan_all_levels(const Queue& queue, ScanLevel<T> level) {
  // With lines shorter than this, most lanes of the one pass would have no element to move.
  constexpr int min_one_pass_length = run_length / 4;
  level.cut_into_runs();
  const auto in_one_pass = backend_for(queue).scan_in_one_pass;
  if (in_one_pass != nullptr && level.layout.inner == 1 && level.layout.length >= min_one_pass_length) {
    store_results(queue, level, in_one_pass);
    return 1;
  }
  std::int64_t totals_per_line = 0;
  for (std::int64_t count = level.runs_per_line; count > 1; count = runs_to_cover(count)) {
    totals_per_line += count;
  }
  runtime::Arena arena(queue);
  level.totals = totals_per_line > 0 ? arena.make<Wide<T>>(2 * level.layout.lines() * totals_per_line) : nullptr;
  return scan_levels(queue, level);
}

template <class T>
FlaggedCheck run_extended_pass(const Queue& queue, ExtendedScanLevel<T> pass) {
  FlaggedCheck found = queue.reduce(pass, pass.plain.runs());
  if (queue.checks()) {
    pass.compares = true;
    found.merge(queue.reduce(pass, pass.plain.runs()));
  }
  return found;
}

/// Does what `scan_levels` does, in Extended numbers.
template <class T>
FlaggedCheck scan_extended_levels(const Queue& queue, ExtendedScanLevel<T> level) {
  level.plain.cut_into_runs();
  if (level.plain.runs_per_line == 1) {
    return run_extended_pass(queue, level);
  }
  const std::int64_t runs = level.plain.runs();
  const std::shared_ptr<void> totals_and_carries = queue.allocate(2 * runs * sizeof(ExtendedOf<T>));
  auto* const totals = static_cast<ExtendedOf<T>*>(totals_and_carries.get());
  auto* const carries = totals + runs;

  ExtendedScanLevel<T> first_pass = level;
  first_pass.totals = totals;
  FlaggedCheck found = run_extended_pass(queue, first_pass);

  ExtendedScanLevel<T> above{.plain = level.plain, .items = totals, .results = carries};
  above.plain.layout.length = level.plain.runs_per_line;
  above.plain.shift = 1;
  found.merge(scan_extended_levels(queue, above));

  level.carries = carries;
  found.merge(run_extended_pass(queue, level));
  return found;
}

/// Whether a floating-point scan that came close to the limits of doubles must be repeated. A sum always must, and a
/// product only if some factor is above 1 in modulus (see CountGrowingFactors).
template <class T>
bool needs_extended_range(const Queue& queue, const ScanLevel<T>& level) {
  return level.operation == Scan::sum ||
         queue.reduce(CountGrowingFactors<T>{.x = level.x}, level.layout.size()).count > 0;
}

template <class T>
FlaggedCheck compute_scan(const Queue& queue, ScanLevel<T> level, Array& y, AttemptReport& report) {
  const std::shared_ptr<void> status_memory = queue.allocate(sizeof(ScanStatus));
  level.status = static_cast<ScanStatus*>(status_memory.get());
  queue.zero(level.status, sizeof(ScanStatus));
  const std::uint64_t levels = level.layout.size() == 0 ? 0 : scan_all_levels(queue, level);
  const ScanStatus status = queue.read(level.status);
  queue.require_that(status.levels_completed == levels && status.has_given_up == 0,
                     "the scan did not reach the end of the array");
  if constexpr (!std::is_integral_v<T>) {
    if (status.found.has(Flag::needs_wider_range) && needs_extended_range(queue, level)) {
      report.method += ", with extended exponents";
      report.check = queue.checks() ? "each result computed again" : "";
      y.set_seal(nullptr);
      return scan_extended_levels(queue, ExtendedScanLevel<T>{.plain = level});
    }
  }
  FlaggedCheck found = status.found;
  found.check.merge(status.mismatches.as_check());
  return found;
}

/// The value that leaves any element unchanged, and with which an exclusive scan begins.
template <class T>
Wide<T> identity_of(Scan operation) {
  if constexpr (!is_complex_type<T>) {
    using Limits = std::numeric_limits<T>;
    if (operation == Scan::min) {
      return Limits::has_infinity ? Limits::infinity() : Limits::max();
    }
    if (operation == Scan::max) {
      return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    }
  }
  return cast<Wide<T>>(operation == Scan::sum ? 0 : 1);
}

Array narrowed_to_int32(const Queue& queue, const Array& wide, AttemptReport& report) {
  Array narrow = queue.array(DType::int32, wide.shape());
  NarrowToInt32 task{.from = elements<std::int64_t>(wide), .to = elements<std::int32_t>(narrow), .compares = false};
  queue.reduce(task, wide.size());
  runtime::verify(queue, wide);
  if (queue.checks()) {
    task.compares = true;
    report.add(queue.reduce(task, wide.size()));
  }
  return narrow;
}

}  // namespace
}  // namespace certa::arrays::primitives

namespace certa {

Result scan(Context& context, Scan operation, const Array& x, const ScanOptions& options) {
  using namespace arrays::primitives;
  constexpr Description description{.name = "scan",
                                    .operation = "scan",
                                    .method = "runs of 32 in a fixed tree",
                                    .check = "each result against its neighbour, and a checksum"};
  require_type(description.name, x.dtype(), entry_of(operation).takes);
  const AxisLayout layout = layout_along(description.name, x.shape(), options.axis);
  const auto attempt = [&](const Queue& queue, const std::vector<Array>& inputs, AttemptReport& report) {
    Array y = queue.array(total_type(x.dtype()), options.axis ? x.shape() : Shape{x.size()});
    const FlaggedCheck found = visit_numeric(x.dtype(), [&]<class T>(T) {
      const ScanLevel<T> level{
          .operation = operation,
          .identity = identity_of<T>(operation),
          .layout = layout,
          .shift = options.exclusive ? 1 : 0,
          .x = elements<T>(inputs[0]),
          .y = elements<TotalType<T>>(y),
          .checks = queue.checks(),
          .reports_integer_overflow = true,
          .loaded = options.exclusive ? math::SharedSum{} : runtime::verify_as_loaded(queue, inputs[0]),
          .stored = runtime::seal_as_stored(queue, y)};
      return compute_scan(queue, level, y, report);
    });
    // An exclusive scan never loads the last element of a line.
    if (options.exclusive) {
      runtime::verify(queue, inputs[0]);
    }
    add_to_report(queue, found, y.dtype(), report);
    const bool gives_int32 = x.dtype() == DType::int32 && only_selects(operation);
    return std::vector{gives_int32 ? narrowed_to_int32(queue, y, report) : y};
  };
  return run_primitive(context, description, {x}, attempt).single();
}

}  // namespace certa
