#include <limits>

#include "arrays/primitives/extended_tasks.hpp"
#include "arrays/primitives/front.hpp"
#include "arrays/primitives/host_scan.hpp"
#include "arrays/primitives/kernel_list.hpp"

namespace certa {
namespace arrays::primitives {
namespace {

using runtime::Queue;

template <class T>
void run_level(const Queue& queue, const ScanLevel<T>& level) {
  const std::int64_t runs = level.lines.count() * level.runs;
  if (!queue.on_gpu()) {
    scan_on_host(queue, level);
  } else if (level.lines.inner == 1 && level.lines.length >= run_length / 4) {
    queue.launch(cuda::Grid::covering(runs, staged_scan_threads), level);
  } else {
    queue.run(level, runs, 2 * run_length);
  }
}

template <class T>
void store_results(const Queue& queue, ScanLevel<T> level) {
  if (!level.checks) {
    return run_level(queue, level);
  }
  const Array checksums = queue.array(DType::int64, {level.lines.count() * level.runs});
  level.checksums = runtime::elements<std::uint64_t>(checksums);
  run_level(queue, level);
  const CheckScanned<T> check{level.y, level.checksums, checksums.size()};
  const std::uint64_t imbalance = queue.on_gpu() ? queue.reduce(check, level.lines.size()).imbalance
                                                 : imbalance_on_host(queue, check, level.lines.size());
  queue.require_that(imbalance == 0, "the results in memory are not those that were computed");
}

/// Returns the number of levels.
template <class T>
std::uint64_t scan_lines(const Queue& queue, ScanLevel<T> level) {
  using Stored = std::conditional_t<is_complex_type<T>, StoredComplex<double>, Wide<T>>;
  level.runs = (level.lines.length - level.shift - 1) / run_length + 1;
  std::uint64_t levels = 1;
  std::shared_ptr<void> memory;
  if (level.runs > 1) {
    const Lines above{level.lines.outer, level.runs, level.lines.inner};
    memory = queue.allocate(2 * above.size() * sizeof(Stored));
    level.totals = static_cast<Wide<T>*>(memory.get());
    level.carries = level.totals + above.size();
    ScanLevel<T> totalling = level;
    totalling.y = nullptr;
    run_level(queue, totalling);
    auto* const totals = static_cast<Stored*>(memory.get());
    levels += scan_lines<Stored>(queue, {level.operation, level.identity, above, 1, 0, totals, totals + above.size(),
                                         nullptr, nullptr, level.checks, false, level.findings});
  }
  store_results(queue, level);
  return levels;
}

template <class T>
Judgement run_extended(const Queue& queue, ExtendedScanLevel<T> level) {
  const std::int64_t runs = level.plain.lines.count() * level.plain.runs;
  Judgement judgement = queue.reduce(level, runs);
  if (queue.checks()) {
    level.compares = true;
    judgement.merge(queue.reduce(level, runs));
  }
  return judgement;
}

/// `scan_lines` in Extended numbers.
template <class T>
Judgement scan_extended(const Queue& queue, ExtendedScanLevel<T> level) {
  ScanLevel<T>& plain = level.plain;
  plain.runs = (plain.lines.length - plain.shift - 1) / run_length + 1;
  Judgement judgement{};
  std::shared_ptr<void> memory;
  if (plain.runs > 1) {
    ExtendedScanLevel<T> above{plain};
    above.plain.lines.length = plain.runs;
    above.plain.shift = 1;
    memory = queue.allocate(2 * above.plain.lines.size() * sizeof(ExtendedOf<T>));
    ExtendedScanLevel<T> totalling = level;
    above.items = totalling.totals = static_cast<ExtendedOf<T>*>(memory.get());
    level.carries = above.results = totalling.totals + above.plain.lines.size();
    judgement = run_extended(queue, totalling);
    judgement.merge(scan_extended(queue, above));
  }
  judgement.merge(run_extended(queue, level));
  return judgement;
}

/// Scans in doubles or integers, and again in Extended numbers if doubles may have overflowed or underflowed.
template <class T>
Judgement scan_checked(const Queue& queue, ScanLevel<T> level, runtime::AttemptReport& verdict) {
  const std::shared_ptr<void> memory = queue.allocate(sizeof(ScanFindings));
  level.findings = static_cast<ScanFindings*>(memory.get());
  queue.zero(level.findings, sizeof(ScanFindings));
  const std::uint64_t levels = level.lines.size() == 0 ? 0 : scan_lines(queue, level);
  const ScanFindings found = queue.read(level.findings);
  queue.require_that(found.finished == levels, "a kernel did not run");
  if constexpr (!std::is_integral_v<T>) {
    if (found.near_range_limit > 0 &&
        (level.operation == Scan::sum || queue.reduce(FindGrowth<T>{level.x}, level.lines.size()).flags != 0)) {
      verdict.method += ", with extended exponents";
      verdict.check = queue.checks() ? "each result computed again" : "";
      return scan_extended<T>(queue, {level});
    }
  }
  return {found.failures > 0 ? HUGE_VAL : 0,
          (found.inconclusive > 0 ? +Judgement::inconclusive : 0) | (found.overflows > 0 ? +Judgement::overflow : 0)};
}

template <class T>
Wide<T> identity_of(Scan operation) {
  if constexpr (!is_complex_type<T>) {
    using Limits = std::numeric_limits<T>;
    if (operation >= Scan::min) {
      return Limits::has_infinity     ? (operation == Scan::min ? 1 : -1) * Limits::infinity()
             : operation == Scan::min ? Limits::max()
                                      : Limits::min();
    }
  }
  return cast<Wide<T>>(operation == Scan::sum ? 0 : 1);
}

}  // namespace
}  // namespace arrays::primitives

Result scan(Context& context, Scan operation, const Array& x, const ScanOptions& options) {
  using namespace arrays::primitives;
  constexpr std::string_view title = "scan";
  (operation >= Scan::min ? require_ordered : require_numeric)(title, x.dtype());
  const Lines lines = lines_of(title, x.shape(), options.axis);
  const auto compute = [&](const Queue& queue, const std::vector<Array>& in, runtime::AttemptReport& verdict) {
    const Array y =
        queue.array(is_integer(x.dtype()) ? DType::int64 : x.dtype(), options.axis ? x.shape() : Shape{x.size()});
    const Judgement judgement = visit_numeric(x.dtype(), [&]<class T>(T) {
      const ScanLevel<T> level{.operation = operation,
                               .identity = identity_of<T>(operation),
                               .lines = lines,
                               .shift = options.exclusive ? 1 : 0,
                               .runs = 0,
                               .x = runtime::elements<T>(in[0]),
                               .y = runtime::elements<Scanned<T>>(y),
                               .totals = nullptr,
                               .carries = nullptr,
                               .checks = queue.checks(),
                               .minds_overflow = true,
                               .findings = nullptr};
      return scan_checked(queue, level, verdict);
    });
    add_judgement(title, verdict, judgement);
    return std::vector{x.dtype() == DType::int32 && operation >= Scan::min ? as_integers(queue, y, DType::int32) : y};
  };
  return first_of(run_primitive(context, title, "runs of 32 in a fixed tree",
                                "each result against its neighbour, and a checksum", {x}, compute));
}

}  // namespace certa
