// See product.hpp.
#include "arrays/dense/modular/product.hpp"

#include "arrays/dense/backend.hpp"
#include "arrays/dense/modular/kernel_list.hpp"
#include "math/any_array.hpp"
#include "runtime/arena.hpp"

namespace certa::arrays::dense::modular {
namespace {

using runtime::Arena;
using runtime::Queue;

/// Below the first, the allowed error is no more than the result's own rounding. Above the second, a sum of products of
/// bytes could overflow 32 bits.
constexpr std::int64_t min_modular_depth = 16;
constexpr std::int64_t max_modular_depth = (1 << 17) - BytePlanes::padding;

/// With fewer moduli than this, the typical error could exceed that of a floating-point product.
template <class T>
constexpr int min_moduli = Moduli<PartOf<T>>::max_count - 1;

template <class T>
class ModularProduct {
 public:
  ModularProduct(const Queue& queue, const Problem& tile)
      : queue_(queue),
        tile_(tile),
        left_{.matrix = tile.a, .is_right = false},
        right_{.matrix = tile.b.transposed(), .is_right = true},
        arena_(queue) {
    // The sums of a panel of rows take no more than about this, whatever the size of the result.
    constexpr std::int64_t panel_bytes = std::int64_t{2} << 30;
    const std::int64_t panels = (sum_bytes(left_.rows()) + panel_bytes - 1) / panel_bytes;
    panel_rows_ = BytePlanes::padded((left_.rows() + panels - 1) / panels);
  }

  /// Measures the factors, splits them and allocates all that is large. Returns false if the guard refuses them.
  bool prepare() {
    const RowNorms* const norms = measure_rows({});
    moduli_ = choose_moduli(norms);
    if (moduli_) {
      scales_ = choose_scales(norms, *moduli_);
      left_planes_ = split(left_, scales_.left, *moduli_);
      right_planes_ = split(right_, scales_.right, *moduli_);
      sums_ = make_sums(arena_, moduli_->count());
    }
    return moduli_.has_value();
  }

  runtime::CheckResult multiply(const WriteResult& write_result, const ProductChecksums& checksums) {
    const Scales second_scales = queue_.checks() ? choose_scales(measure_rows(checksums), *moduli_) : scales_;
    Findings* const findings = queue_.checks() ? arena_.zeroed<Findings>(1) : nullptr;
    write_result([&] {
      for_each_panel(left_planes_, right_planes_, moduli_->count(), sums_, [&](const ResultStrips& strips) {
        const JoinResidues<T> join{.sums = sums_,
                                   .plane_size = panel_rows_ * padded_columns(),
                                   .strips = strips,
                                   .moduli = *moduli_,
                                   .alpha = tile_.alpha,
                                   .beta = tile_.beta,
                                   .addend = tile_.addend,
                                   .result = tile_.result,
                                   .scales = scales_,
                                   .second_scales = second_scales,
                                   .findings = findings,
                                   .zero = 0};
        queue_.run(join, strips.count(), ResultStrips::height * Residues::max_count);
      });
    });
    return queue_.checks() ? finish_check(second_scales, findings, checksums.result) : runtime::CheckResult{};
  }

 private:
  using Residues = Moduli<PartOf<T>>;

  std::int64_t depth() const { return left_.depth(); }
  std::int64_t all_rows() const { return left_.rows() + right_.rows(); }
  std::int64_t padded_columns() const { return BytePlanes::padded(right_.rows()); }
  std::int64_t sum_bytes(std::int64_t rows) const {
    return rows * padded_columns() * Residues::max_count * std::int64_t{sizeof(std::int32_t)};
  }

  /// Returns the norms of the left factor's rows, followed by the right's.
  const RowNorms* measure_rows(const ProductChecksums& checksums) {
    auto* const norms = arena_.make<RowNorms>(all_rows());
    for (const Factor<T>& factor : {left_, right_}) {
      const MeasureParts<T> measure{.factor = factor,
                                    .parts = arena_.make<RowNorms>(factor.rows() * LineParts::count),
                                    .checksum = factor.is_right ? checksums.right : checksums.left};
      queue_.run(measure, measure.sharing().items(), depth() / LineParts::count);
      queue_.run(AddUpNorms{measure.parts, factor.rows(), norms + (factor.is_right ? left_.rows() : 0)}, factor.rows(),
                 LineParts::count);
    }
    return norms;
  }

  /// The fewest moduli that keep the error of a pair of rows with this spread (guard.hpp) within its bound.
  std::optional<Residues> moduli_for(double spread) const {
    // Rounding the result takes 3u of the bound. A complex entry has the errors of two parts. The margin covers the
    // product of two entries' rounding errors, and the rounding of the guard itself.
    constexpr double margin = 1.01;
    const double allowed =
        math::precision_of<T>().unit_roundoff * (std::sqrt(tile_.depth()) - 3) / std::sqrt(parts_of<T>);
    for (int count = min_moduli<T>; count <= Residues::max_count; ++count) {
      if (const Residues moduli(count); margin * std::sqrt(depth()) * spread <= allowed * moduli.max_norm()) {
        return moduli;
      }
    }
    return std::nullopt;
  }

  std::optional<Residues> choose_moduli(const RowNorms* norms) {
    // Within this range no scale, square or entry of the result can overflow.
    constexpr double max_squares = sizeof(PartOf<T>) == sizeof(float) ? 0x1p120 : 0x1p800;
    // A row that is less even than this is so unlikely to pass that the product of magnitudes is not worth its time.
    constexpr double min_evenness = 1.0 / 32;
    const SurveyRows survey{norms, left_.rows(), static_cast<double>(depth()), max_squares};
    const SurveyRows::Value worst = queue_.reduce(survey, all_rows());
    if (!(std::max(worst.unevenness[0], worst.unevenness[1]) <= 1 - min_evenness)) {
      return std::nullopt;
    }
    // For a given sum of the two angles, the spread is largest if they are equal, and it grows with that sum.
    const double angle = std::acos(1 - worst.unevenness[0]) + std::acos(1 - worst.unevenness[1]);
    const std::optional<Residues> moduli =
        std::cos(angle) > 0 ? moduli_for(2 * std::cos(angle / 2) / std::cos(angle)) : std::nullopt;
    return moduli ? moduli : moduli_for(spread_by_magnitudes(norms));
  }

  double spread_by_magnitudes(const RowNorms* norms) const {
    Arena arena(queue_);
    const auto magnitudes_of = [&](const Factor<T>& factor, const RowNorms* own_norms) {
      const BytePlanes planes = make_planes(arena, factor, 1);
      queue_.run(SplitIntoMagnitudes<T>{factor, own_norms, planes}, planes.strips(), BytePlanes::strip_length);
      return planes;
    };
    auto* const evenness = arena.make<float>(all_rows());
    queue_.run(StoreEvenness{norms, static_cast<double>(depth()), evenness}, all_rows(), /*cost=*/8);
    std::int32_t* const sums = make_sums(arena, 1);
    FindLargestSpread::Value largest{};
    for_each_panel(magnitudes_of(left_, norms), magnitudes_of(right_, norms + left_.rows()), 1, sums,
                   [&](const ResultStrips& strips) {
                     const FindLargestSpread find{.sums = sums,
                                                  .row_stride = padded_columns(),
                                                  .left_evenness = evenness + strips.first_row,
                                                  .right_evenness = evenness + left_.rows(),
                                                  .columns = right_.rows()};
                     largest.merge(queue_.reduce(find, (strips.end_row - strips.first_row) * right_.rows()));
                   });
    return largest.ratio * mean_magnitude * mean_magnitude * static_cast<double>(depth());
  }

  Scales choose_scales(const RowNorms* norms, const Residues& moduli) {
    auto* const scales = arena_.make<RowScale>(all_rows());
    queue_.run(ChooseScales{norms, moduli.max_norm(), runtime::fresh_seed(), scales}, all_rows(), /*cost=*/32);
    return {.left = scales, .right = scales + left_.rows()};
  }

  static BytePlanes make_planes(Arena& arena, const Factor<T>& factor, int count) {
    BytePlanes planes{
        .bytes = nullptr, .rows = BytePlanes::padded(factor.rows()), .depth = BytePlanes::padded(factor.depth())};
    planes.bytes = arena.make<std::uint8_t>(count * planes.plane_size());
    return planes;
  }

  BytePlanes split(const Factor<T>& factor, const RowScale* scales, const Residues& moduli) {
    const BytePlanes planes = make_planes(arena_, factor, moduli.count());
    queue_.run(SplitIntoResidues<T>{factor, scales, moduli, planes}, planes.strips(), moduli.count());
    return planes;
  }

  std::int32_t* make_sums(Arena& arena, int count) const {
    return arena.make<std::int32_t>(count * panel_rows_ * padded_columns());
  }

  /// Multiplies `count` pairs of planes into `sums`, a panel of rows at a time, and calls `visit(strips)` for each
  /// panel.
  template <class Visit>
  void for_each_panel(const BytePlanes& left, const BytePlanes& right, int count, std::int32_t* sums,
                      const Visit& visit) const {
    for (std::int64_t first = 0; first < left.rows; first += panel_rows_) {
      queue_.throw_if_cancelled();
      backend_for(queue_).multiply_bytes(queue_,
                                         {.left = reinterpret_cast<const std::int8_t*>(left.bytes) + first * left.depth,
                                          .right = reinterpret_cast<const std::int8_t*>(right.bytes),
                                          .sums = sums,
                                          .rows = std::min(panel_rows_, left.rows - first),
                                          .columns = right.rows,
                                          .depth = left.depth,
                                          .count = count,
                                          .left_stride = left.plane_size(),
                                          .sum_stride = panel_rows_ * right.rows});
      visit(ResultStrips{first, std::min(first + panel_rows_, left_.rows()), right.rows});
    }
  }

  runtime::CheckResult finish_check(const Scales& scales, Findings* findings, math::SharedSum seal) {
    const auto weigh = [&](const Factor<T>& factor, const RowScale* own_scales) {
      const WeighRows<T> task{factor, own_scales, arena_.make<std::uint32_t>(depth() * LineParts::count)};
      queue_.run(task, task.sharing().items(), task.width * factor.rows() / LineParts::count);
      return task.parts;
    };
    const ReadResultBack<T> read_back{tile_.result, BytePlanes::padded(tile_.result.columns), findings, seal};
    queue_.run(read_back, read_back.count(), read_back.height);
    queue_.run(MultiplyWeighedRows{weigh(left_, scales.left), weigh(right_, scales.right), depth(), findings}, depth(),
               LineParts::count);
    return queue_.verdict(findings, [](const Findings& found) { return found.as_check(); });
  }

  const Queue& queue_;
  const Problem& tile_;
  Factor<T> left_;
  Factor<T> right_;
  Arena arena_;
  std::int64_t panel_rows_;
  std::optional<Residues> moduli_;
  Scales scales_{};
  BytePlanes left_planes_{};
  BytePlanes right_planes_{};
  std::int32_t* sums_ = nullptr;
};

/// Compares estimates of the two methods' times. Each has its arithmetic, and its traffic with the check included.
template <class T>
bool is_modular_faster(const Speeds& speeds, const Problem& problem) {
  constexpr double seconds_of_launches = 1.5e-4;
  constexpr double moduli = min_moduli<T>;
  constexpr double part_bytes = sizeof(PartOf<T>);
  const auto rows = static_cast<double>(BytePlanes::padded(problem.result.rows));
  const auto columns = static_cast<double>(BytePlanes::padded(problem.result.columns * parts_of<T>));
  const auto depth = static_cast<double>(problem.depth() * parts_of<T>);
  const double operations = 2 * rows * columns * depth;
  const double extra_bytes =
      (rows + columns) * depth * (3 * part_bytes + 2 * moduli) + rows * columns * 2 * moduli * sizeof(std::int32_t);
  const double modular_seconds =
      moduli * operations / speeds.byte_operations + extra_bytes / speeds.memory_bytes + seconds_of_launches;
  return modular_seconds <
         operations / (part_bytes == sizeof(float) ? speeds.single_operations : speeds.double_operations);
}

}  // namespace

bool is_preferred(const Queue& queue, const Problem& problem, Use use) {
  // No smaller product gains, and this test spares it the others.
  constexpr double min_terms = 1e8;
  const std::int64_t parts = runtime::is_complex(problem.dtype) ? 2 : 1;
  if (problem.routine != Routine::gemm || problem.allow_tf32 || problem.depth() < min_modular_depth ||
      problem.depth() * parts > max_modular_depth) {
    return false;
  }
  if (use != Use::if_faster) {
    return use == Use::whenever_accurate;
  }
  const double terms =
      static_cast<double>(problem.result.rows * problem.result.columns) * static_cast<double>(problem.depth());
  const std::optional<Speeds> speeds = terms < min_terms ? std::nullopt : backend_for(queue).speeds(queue);
  return speeds &&
         math::visit_floating(problem.dtype, [&]<class T>(T) { return is_modular_faster<T>(*speeds, problem); });
}

std::optional<runtime::CheckResult> try_product(const Queue& queue, const Problem& tile,
                                                const WriteResult& write_result, const ProductChecksums& checksums) {
  return math::visit_floating(tile.dtype, [&]<class T>(T) -> std::optional<runtime::CheckResult> {
    ModularProduct<T> product(queue, tile);
    try {
      if (!product.prepare()) {
        return std::nullopt;
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory) {
        throw;
      }
      return std::nullopt;
    }
    return product.multiply(write_result, checksums);
  });
}

}  // namespace certa::arrays::dense::modular
