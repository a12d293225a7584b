#include <limits>

#include "primitives/front.hpp"
#include "primitives/host_scan.hpp"

namespace certa {
namespace primitives {
namespace {

using core::Worker;

template <class T>
void run_level(const Worker& worker, const ScanLevel<T>& level) {
  const std::int64_t runs = level.lines.count() * level.runs;
  if (!worker.on_gpu()) {
    scan_on_host(worker, level);
  } else if (level.lines.inner == 1 && level.lines.length >= run_length / 4) {
    worker.launch<T>("scan_staged", cuda::Grid::covering(runs, staged_scan_threads), level);
  } else {
    worker.run<T>(level, runs, 2 * run_length);
  }
}

template <class T>
void store_results(const Worker& worker, ScanLevel<T> level) {
  if (!level.checks) {
    return run_level(worker, level);
  }
  const Array checksums = worker.array(DType::int64, {level.lines.count() * level.runs});
  level.checksums = core::elements<std::uint64_t>(checksums);
  run_level(worker, level);
  const CheckScanned<T> check{level.y, level.checksums, checksums.size()};
  const std::uint64_t imbalance = worker.on_gpu() ? worker.reduce<T>(check, level.lines.size()).imbalance
                                                  : imbalance_on_host(worker, check, level.lines.size());
  worker.require_that(imbalance == 0, "the results in memory are not those that were computed");
}

/// Returns the number of levels.
template <class T>
std::uint64_t scan_lines(const Worker& worker, ScanLevel<T> level) {
  using Stored = std::conditional_t<is_complex_type<T>, StoredComplex<double>, Wide<T>>;
  level.runs = (level.lines.length - level.shift - 1) / run_length + 1;
  std::uint64_t levels = 1;
  std::shared_ptr<void> memory;
  if (level.runs > 1) {
    const Lines above{level.lines.outer, level.runs, level.lines.inner};
    memory = worker.allocate(2 * above.size() * sizeof(Stored));
    level.totals = static_cast<Wide<T>*>(memory.get());
    level.carries = level.totals + above.size();
    ScanLevel<T> totalling = level;
    totalling.y = nullptr;
    run_level(worker, totalling);
    auto* const totals = static_cast<Stored*>(memory.get());
    levels += scan_lines<Stored>(worker, {level.operation, level.identity, above, 1, 0, totals, totals + above.size(),
                                          nullptr, nullptr, level.checks, false, level.findings});
  }
  store_results(worker, level);
  return levels;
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
}  // namespace primitives

Result scan(Context& context, Scan operation, const Array& x, const ScanOptions& options) {
  using namespace primitives;
  constexpr std::string_view title = "scan";
  (operation >= Scan::min ? require_ordered : require_numeric)(title, x.dtype());
  const Lines lines = lines_of(title, x.shape(), options.axis);
  const auto compute = [&](const Worker& worker, const std::vector<Array>& in, core::Verdict& verdict) {
    const Array y =
        worker.array(is_integer(x.dtype()) ? DType::int64 : x.dtype(), options.axis ? x.shape() : Shape{x.size()});
    const std::shared_ptr<void> memory = worker.allocate(sizeof(ScanFindings));
    auto* const findings = static_cast<ScanFindings*>(memory.get());
    worker.zero(findings, sizeof(ScanFindings));
    const std::uint64_t levels = x.size() == 0 ? 0 : visit_numeric(x.dtype(), [&]<class T>(T) {
      return scan_lines<T>(
          worker, {operation, identity_of<T>(operation), lines, options.exclusive ? 1 : 0, 0, core::elements<T>(in[0]),
                   core::elements<Scanned<T>>(y), nullptr, nullptr, worker.checks(), true, findings});
    });
    const ScanFindings found = worker.read(findings);
    worker.require_that(found.finished == levels, "a kernel did not run");
    add_judgement(title, verdict,
                  {found.failures > 0 ? HUGE_VAL : 0, (found.inconclusive > 0 ? +Judgement::inconclusive : 0) |
                                                          (found.overflows > 0 ? +Judgement::overflow : 0)});
    return std::vector{x.dtype() == DType::int32 && operation >= Scan::min ? as_integers(worker, y, DType::int32) : y};
  };
  return first_of(run_primitive(context, title, "runs of 32 in a fixed tree",
                                "each result against its neighbour, and a checksum", {x}, compute));
}

}  // namespace certa
