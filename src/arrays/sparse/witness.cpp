#include "arrays/sparse/kernel_list.hpp"
#include "arrays/sparse/storage.hpp"
#include "arrays/sparse/witness_tasks.hpp"
#include "cpu/thread_pool.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::sparse {
namespace {

using runtime::elements;
using runtime::Queue;

constexpr double double_roundoff = 0x1p-53;

/// On the host, threads add into copies of their own, as many as the entries repay.
template <class T>
void tally_on_host(const Queue& queue, const TallyEntries<T>& task, std::int64_t length) {
  const std::int64_t count = task.entries.count;
  const std::int64_t pieces = std::clamp<std::int64_t>(count / (4 * length + 65536), 1, queue.executor().threads());
  const Array copies = queue.array(DType::float64, {pieces - 1, length, Tally::fields});
  queue.zero(copies.data(), copies.bytes());
  const auto add = [](Tally& total, const Tally& term) {
    CERTA_UNROLL
    for (int field = 0; field < Tally::fields; ++field) {
      total.field[field] += term.field[field];
    }
  };
  cpu::parallel_for(queue.executor().threads(), pieces, [&, task](std::int64_t piece) {
    Tally* const mine = piece == 0 ? task.tallies : elements<Tally>(copies) + (piece - 1) * length;
    for (std::int64_t k = count * piece / pieces, end = count * (piece + 1) / pieces; k < end; ++k) {
      add(mine[task.target(k)], task.term(k));
    }
  });
  for (std::int64_t i = 0; i < (pieces - 1) * length; ++i) {
    add(task.tallies[i % length], elements<Tally>(copies)[i]);
  }
}

Array tally(const Queue& queue, const Source& source, bool by_columns, Weights weights) {
  const std::int64_t length = by_columns ? source.entries.columns : source.entries.rows;
  Array tallies = queue.array(DType::float64, {length, Tally::fields});
  queue.zero(tallies.data(), tallies.bytes());
  math::visit_floating(source.arrays.values.dtype(), [&]<class T>(T) {
    const TallyEntries<T> task{source.entries, by_columns, weights, elements<Tally>(tallies)};
    if (!queue.on_gpu()) {
      tally_on_host(queue, task, length);
    } else if (const std::int64_t rounds = (source.entries.count + 256 * 1024 - 1) / (256 * 1024); rounds > 0) {
      queue.launch({static_cast<unsigned>(rounds * 1024), 256}, task);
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
runtime::CheckResult judge(const Storage& storage, const Product& product, const Projection& result,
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
  const double own_error =
      (witness.longest_column + static_cast<double>(2 * runtime::reduction_depth(longer_side) + 16)) * double_roundoff *
      (std::is_floating_point_v<T> ? 1 : 3);
  const double bound = relative_error<T>(storage) * std::fmin(size, reach * spread) + own_error * size +
                       (absolute_error<T>(storage) * result.weight + tiny) * std::max(alpha, 1.0);
  const double residual = magnitude(result.value - product.alpha * operand.value);

  const double norm = alpha > 0 ? witness.largest_norm : 0;
  const bool may_overflow = !(std::max(norm, 1.0) * std::max(operand.input, 1.0) * std::max(alpha, 1.0) + result.input <
                              precision_of<T>().largest);
  runtime::CheckResult findings{};
  if (!(bound < 0x1p1000 && norm < largest_row_norm) || (may_overflow && !std::isfinite(residual))) {
    findings.record(runtime::Doubt::non_finite_input);
  } else {
    findings.record(residual, bound);
  }
  return findings;
}

template <class T>
runtime::CheckResult check_as(const Queue& queue, const Storage& storage, const Product& product) {
  const Witness& witness = storage.witness;
  const Weights rows{witness.seed, elements<std::int16_t>(witness.exponents)};
  const Weights mix{runtime::fresh_seed()};
  const auto project = [&]<bool Simple>() {
    const Project<T, Simple> task{{rows, mix, product.width, static_cast<const T*>(product.y),
                                   static_cast<const T*>(product.addend), product.beta},
                                  {elements<Wide<T>>(witness.sums), elements<float>(witness.sizes), product.conjugates,
                                   mix, product.width, static_cast<const T*>(product.x)},
                                  product.layout.rows * product.width,
                                  magnitude(product.alpha) == 0 ? 0 : product.layout.columns * product.width};
    return queue.reduce(task, larger(task.result_size, task.operand_size));
  };
  const auto [result, operand] = product.width == 1 && product.addend == nullptr ? project.template operator()<true>()
                                                                                 : project.template operator()<false>();
  return judge<T>(storage, product, result, operand);
}

}  // namespace

RowTallies tally_rows(const Queue& queue, const Source& source) {
  const std::uint64_t seed = runtime::fresh_seed();
  return {seed, tally(queue, source, false, {seed})};
}

Witness make_witness(const Queue& queue, const Source& source, const RowTallies& rows) {
  const DType dtype = source.arrays.values.dtype();
  Witness witness{runtime::fresh_seed(), queue.array(DType::uint8, {source.entries.rows, sizeof(std::int16_t)}),
                  queue.array(runtime::common_floating(dtype, DType::float64), {source.entries.columns}),
                  queue.array(DType::float32, {source.entries.columns})};
  auto* const exponents = elements<std::int16_t>(witness.exponents);
  math::visit_floating(dtype, [&]<class T>(T) {
    constexpr Precision precision = precision_of<T>();
    const double smallest_norm = precision.smallest_normal / precision.unit_roundoff * 0x1p20;
    const Peaks peaks =
        queue.reduce(ScaleRows{elements<Tally>(rows.tallies), smallest_norm, exponents}, source.entries.rows);
    witness.largest_norm = peaks.size;
    witness.longest_row = peaks.count;
    const Array columns = tally(queue, source, true, {witness.seed, exponents});
    const KeepColumns<T> keep{elements<Tally>(columns), elements<Wide<T>>(witness.sums),
                              elements<float>(witness.sizes)};
    witness.longest_column = queue.reduce(keep, source.entries.columns).count;
  });
  return witness;
}

runtime::CheckResult check_product(const Queue& queue, const Storage& storage, const Product& product) {
  return math::visit_floating(storage.dtype(), [&]<class T>(T) { return check_as<T>(queue, storage, product); });
}

void check_rows(const Queue& queue, const Storage& storage, const RowTallies& rows, runtime::AttemptReport& verdict) {
  const Array x = queue.array(storage.dtype(), {storage.shape.columns});
  const Array y = queue.array(storage.dtype(), {storage.shape.rows});
  const Product product{.layout = storage.layout(), .x = x.data(), .y = y.data()};
  math::visit_floating(storage.dtype(), [&]<class T>(T) {
    queue.run(FillWeights<T>{{rows.seed}, elements<T>(x)}, x.size(), 4);
    multiply(queue, storage, product);
    const auto found = queue.reduce(JudgeRows<T>{elements<Tally>(rows.tallies), elements<T>(y),
                                                 2 * relative_error<T>(storage), absolute_error<T>(storage)},
                                    y.size());
    verdict.add({found.worst, found.inconclusive > 0 ? 1U : 0U});
  });
  verdict.add(check_product(queue, storage, product));
  // A wrong column is unseen where x has nearly the same value in both, which one draw leaves too likely in float32.
  math::visit_floating(storage.dtype(), [&]<class T>(T) {
    for (int again = sizeof(T) < sizeof(Wide<T>) ? 4 : 0; again > 0; --again) {
      queue.run(FillWeights<T>{{runtime::fresh_seed()}, elements<T>(x)}, x.size(), 4);
      multiply(queue, storage, product);
      verdict.add(check_product(queue, storage, product));
    }
  });
}

}  // namespace certa::arrays::sparse
