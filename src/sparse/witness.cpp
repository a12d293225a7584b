#include "sparse/storage.hpp"
#include "sparse/witness_tasks.hpp"

namespace certa::sparse {
namespace {

using core::elements;
using core::Worker;

constexpr double double_roundoff = 0x1p-53;

/// On the host, threads add into copies of their own, as many as the entries repay.
template <class T>
void tally_on_host(const Worker& worker, const TallyEntries<T>& task, std::int64_t length) {
  const std::int64_t count = task.entries.count;
  const std::int64_t pieces = std::clamp<std::int64_t>(count / (4 * length + 65536), 1, worker.executor().threads());
  const Array copies = worker.array(DType::float64, {pieces - 1, length, Tally::fields});
  worker.zero(copies.data(), copies.bytes());
  const auto add = [](Tally& total, const Tally& term) {
    CERTA_UNROLL
    for (int field = 0; field < Tally::fields; ++field) {
      total.field[field] += term.field[field];
    }
  };
  core::parallel_for(worker.executor().threads(), pieces, [&, task](std::int64_t piece) {
    Tally* const mine = piece == 0 ? task.tallies : elements<Tally>(copies) + (piece - 1) * length;
    for (std::int64_t k = count * piece / pieces, end = count * (piece + 1) / pieces; k < end; ++k) {
      add(mine[task.target(k)], task.term(k));
    }
  });
  for (std::int64_t i = 0; i < (pieces - 1) * length; ++i) {
    add(task.tallies[i % length], elements<Tally>(copies)[i]);
  }
}

Array tally(const Worker& worker, const Source& source, bool by_columns, Weights weights) {
  const std::int64_t length = by_columns ? source.entries.columns : source.entries.rows;
  Array tallies = worker.array(DType::float64, {length, Tally::fields});
  worker.zero(tallies.data(), tallies.bytes());
  core::visit_floating(source.arrays.values.dtype(), [&]<class T>(T) {
    const TallyEntries<T> task{source.entries, by_columns, weights, elements<Tally>(tallies)};
    if (!worker.on_gpu()) {
      tally_on_host(worker, task, length);
    } else if (const std::int64_t rounds = (source.entries.count + 256 * 1024 - 1) / (256 * 1024); rounds > 0) {
      worker.launch<T>(task.name, {static_cast<unsigned>(rounds * 1024), 256}, task);
    }
  });
  return tallies;
}

/// The worst error of one element of a product, over the sum of its terms' magnitudes.
template <class T>
double relative_error(const Storage& storage) {
  return narrow_roundings<T> * precision_of<T>().unit_roundoff +
         (2 * storage.witness.longest_row + 64) * double_roundoff * (std::is_floating_point_v<T> ? 1 : 3);
}

/// What underflow can add to that.
template <class T>
double absolute_error(const Storage& storage) {
  return 8 * (storage.witness.longest_row + 2) * precision_of<T>().smallest_normal;
}

template <class T>
core::Findings judge(const Storage& storage, const Product& product, const Projection& result,
                     const Projection& operand) {
  const Witness& witness = storage.witness;
  const double alpha = magnitude(product.alpha);
  const std::int64_t longer_side = larger(product.layout.rows, product.layout.columns) * product.width;
  const double tiny = static_cast<double>(longer_side + 1) * 0x1p-1022;
  const double size = alpha * operand.size + result.size;
  const double spread = alpha * std::sqrt(operand.square + tiny * 0x1p40) + std::sqrt(result.square + tiny);
  // The signs of r are independent of the rounding errors, so by Hoeffding's inequality their sum passes ten
  // spreads with a chance below 1e-21. A mix of vectors needs the inequality a second time.
  const double reach = 10 * std::min(std::sqrt(static_cast<double>(product.width)), 10.0);
  const double own_error = (witness.longest_column + static_cast<double>(2 * core::reduction_depth(longer_side) + 16)) *
                           double_roundoff * (std::is_floating_point_v<T> ? 1 : 3);
  const double bound = relative_error<T>(storage) * std::fmin(size, reach * spread) + own_error * size +
                       (absolute_error<T>(storage) * result.weight + tiny) * std::max(alpha, 1.0);
  const double residual = magnitude(result.value - product.alpha * operand.value);

  const double norm = alpha > 0 ? witness.largest_norm : 0;
  const bool may_overflow = !(std::max(norm, 1.0) * std::max(operand.input, 1.0) * std::max(alpha, 1.0) + result.input <
                              precision_of<T>().largest);
  core::Findings findings{0, 0, 1};
  if (!(bound < 0x1p1000 && norm < largest_row_norm) || (may_overflow && !std::isfinite(residual))) {
    findings.inconclusive = 1;
  } else {
    findings.record(residual, bound);
  }
  return findings;
}

template <class T>
core::Findings check_as(const Worker& worker, const Storage& storage, const Product& product) {
  const Witness& witness = storage.witness;
  const Weights rows{witness.seed, elements<std::int16_t>(witness.exponents)};
  const Weights mix{core::fresh_seed()};
  const auto project = [&]<bool Simple>() {
    const Project<T, Simple> task{{rows, mix, product.width, static_cast<const T*>(product.y),
                                   static_cast<const T*>(product.addend), product.beta},
                                  {elements<Wide<T>>(witness.sums), elements<float>(witness.sizes), product.conjugates,
                                   mix, product.width, static_cast<const T*>(product.x)},
                                  product.layout.rows * product.width,
                                  magnitude(product.alpha) == 0 ? 0 : product.layout.columns * product.width};
    return worker.reduce<T>(task, larger(task.result_size, task.operand_size));
  };
  const auto [result, operand] = product.width == 1 && product.addend == nullptr ? project.template operator()<true>()
                                                                                 : project.template operator()<false>();
  return judge<T>(storage, product, result, operand);
}

}  // namespace

RowTallies tally_rows(const Worker& worker, const Source& source) {
  const std::uint64_t seed = core::fresh_seed();
  return {seed, tally(worker, source, false, {seed})};
}

Witness make_witness(const Worker& worker, const Source& source, const RowTallies& rows) {
  const DType dtype = source.arrays.values.dtype();
  Witness witness{core::fresh_seed(), worker.array(DType::uint8, {source.entries.rows, sizeof(std::int16_t)}),
                  worker.array(core::common_floating(dtype, DType::float64), {source.entries.columns}),
                  worker.array(DType::float32, {source.entries.columns})};
  auto* const exponents = elements<std::int16_t>(witness.exponents);
  core::visit_floating(dtype, [&]<class T>(T) {
    constexpr Precision precision = precision_of<T>();
    const double smallest_norm = precision.smallest_normal / precision.unit_roundoff * 0x1p20;
    const Peaks peaks =
        worker.reduce(ScaleRows{elements<Tally>(rows.tallies), smallest_norm, exponents}, source.entries.rows);
    witness.largest_norm = peaks.size;
    witness.longest_row = peaks.count;
    const Array columns = tally(worker, source, true, {witness.seed, exponents});
    const KeepColumns<T> keep{elements<Tally>(columns), elements<Wide<T>>(witness.sums),
                              elements<float>(witness.sizes)};
    witness.longest_column = worker.reduce<T>(keep, source.entries.columns).count;
  });
  return witness;
}

core::Findings check_product(const Worker& worker, const Storage& storage, const Product& product) {
  return core::visit_floating(storage.dtype(), [&]<class T>(T) { return check_as<T>(worker, storage, product); });
}

void check_rows(const Worker& worker, const Storage& storage, const RowTallies& rows, core::Verdict& verdict) {
  const Array x = worker.array(storage.dtype(), {storage.shape.columns});
  const Array y = worker.array(storage.dtype(), {storage.shape.rows});
  const Product product{.layout = storage.layout(), .x = x.data(), .y = y.data()};
  core::visit_floating(storage.dtype(), [&]<class T>(T) {
    worker.run<T>(FillWeights<T>{{rows.seed}, elements<T>(x)}, x.size(), 4);
    multiply(worker, storage, product);
    const auto found = worker.reduce<T>(JudgeRows<T>{elements<Tally>(rows.tallies), elements<T>(y),
                                                     2 * relative_error<T>(storage), absolute_error<T>(storage)},
                                        y.size());
    core::add_findings(verdict, {found.worst, found.inconclusive, 1});
  });
  core::add_findings(verdict, check_product(worker, storage, product));
  // A wrong column is unseen where x has nearly the same value in both, which one draw leaves too likely in float32.
  core::visit_floating(storage.dtype(), [&]<class T>(T) {
    for (int again = sizeof(T) < sizeof(Wide<T>) ? 4 : 0; again > 0; --again) {
      worker.run<T>(FillWeights<T>{{core::fresh_seed()}, elements<T>(x)}, x.size(), 4);
      multiply(worker, storage, product);
      core::add_findings(verdict, check_product(worker, storage, product));
    }
  });
}

}  // namespace certa::sparse
