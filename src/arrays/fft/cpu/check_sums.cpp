// The sums of the FFT's check, on the host's threads. check/chirp.hpp defines them and their weights, the chirp.
// batch.hpp defines members, rows and half spectra.
//
// The columns are cut into chunks, and a segment is the part of one row that lies in one chunk. Segments are taken
// chunk by chunk, so that the weights of a chunk are made once and then serve every row of every member.
#include "arrays/fft/cpu/check_sums.hpp"

#include <mutex>
#include <utility>
#include <vector>

#include "arrays/fft/check/check.hpp"
#include "arrays/fft/cpu/simd_sums.hpp"
#include "arrays/fft/cpu/twiddles.hpp"
#include "cpu/without_avx512.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arrays/fft/cpu/check_sums.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace certa::arrays::fft::HWY_NAMESPACE {

/// Short enough that the rounding errors of a segment's sums stay far below the check's tolerance.
constexpr std::int64_t chunk_columns = 4096;
/// The entries that a thread takes at a time.
constexpr std::int64_t entries_per_task = 1 << 17;

/// The chirp along the last axis. Its phase at column j is j (j + c), so that at b + i is the sum of those at b and at
/// i, plus 2 b i. So the weights of any chunk are those of the first, times a geometric series.
class ColumnWeights {
 public:
  ColumnWeights(const Batch& batch, const Chirp& chirp)
      : batch_(batch),
        chirp_(chirp),
        twiddles_(2 * batch.lengths[2], batch.sign),
        first_chunk_(std::min(chunk_columns, batch.lengths[2])) {
    for (std::int64_t i = 0; i < std::ssize(first_chunk_); ++i) {
      first_chunk_[i] = twiddles_(phase(i));
    }
  }

  /// Writes the weights of `count` columns from `begin`.
  void fill(std::int64_t begin, std::int64_t count, DoubledWeights& weights) const {
    const auto put = [re = weights.re.data(), im = weights.im.data()](std::int64_t i, Complex128 weight) {
      re[2 * i] = re[2 * i + 1] = weight.re;
      im[2 * i] = im[2 * i + 1] = weight.im;
    };
    if (begin == 0) {
      for (std::int64_t i = 0; i < count; ++i) {
        put(i, first_chunk_[i]);
      }
    } else {
      twiddles_.for_each(phase(begin), 2 * begin, count,
                         [&](std::int64_t i, Complex128 twiddle) { put(i, first_chunk_[i] * twiddle); });
    }
  }

 private:
  std::int64_t phase(std::int64_t j) const { return static_cast<std::int64_t>(chirp_.phase(batch_, 2, j)); }

  const Batch& batch_;
  const Chirp& chirp_;
  Twiddles twiddles_;
  std::vector<Complex128> first_chunk_;
};

/// `count` columns from `begin`, in one row of one member.
struct Segment {
  std::int64_t member;
  std::int64_t row;
  std::int64_t begin;
  std::int64_t count;
};

/// Writes a segment of the whole spectrum that a half spectrum stands for.
template <class Real>
void expand_half_spectrum(const Batch& batch, Role role, const Segment& segment, StoredComplex<Real>* to) {
  using Entry = StoredComplex<Real>;
  const auto [member, row, begin, count] = segment;
  const std::int64_t length = batch.lengths[2];
  const Entry* const half = static_cast<const Entry*>(batch.data(role)) + member * batch.half_size();
  const Entry* const mirror = half + batch.mirror_row(row) * batch.half_length();
  const std::int64_t stored = std::clamp<std::int64_t>(batch.half_length() - begin, 0, count);
  if (stored > 0) {
    std::copy_n(half + row * batch.half_length() + begin, stored, to);
  }
  for (std::int64_t i = stored; i < count; ++i) {
    to[i] = {mirror[length - begin - i].re, -mirror[length - begin - i].im};
  }
  // Columns 0 and n / 2 can be their own mirror images. In an input, only their Hermitian part counts.
  for (const std::int64_t j : {std::int64_t{0}, length / 2}) {
    if (j >= begin && j < begin + count) {
      to[j - begin] = math::narrow<Entry>(batch.at<Real>(role, member, row, j));
    }
  }
}

/// Returns a segment of one array as complex entries. Those of a real transform are first written to `scratch`.
template <class Real>
const StoredComplex<Real>* complex_entries(const Batch& batch, Role role, const Segment& segment,
                                           StoredComplex<Real>* scratch) {
  using Entry = StoredComplex<Real>;
  const std::int64_t first = segment.member * batch.size() + segment.row * batch.lengths[2] + segment.begin;
  if (batch.kind == Kind::complex_to_complex) {
    return static_cast<const Entry*>(batch.data(role)) + first;
  }
  if (batch.is_half_spectrum(role)) {
    expand_half_spectrum(batch, role, segment, scratch);
  } else {
    const Real* const reals = static_cast<const Real*>(batch.data(role)) + first;
    for (std::int64_t i = 0; i < segment.count; ++i) {
      scratch[i] = {reals[i], 0};
    }
  }
  return scratch;
}

/// The sums of one batch, which any number of threads add to.
template <class Real>
class Summation {
 public:
  Summation(const Batch& batch, const Chirp& chirp, const Complex128* row_weights, CheckSums* totals)
      : batch_(batch), totals_(totals), column_weights_(batch, chirp), row_weights_(row_weights) {}

  std::int64_t tasks() const { return (segments_ + segments_per_task_ - 1) / segments_per_task_; }

  HWY_FLATTEN HWY_NOINLINE void run_task(std::int64_t task) {
    DoubledWeights weights{.re = std::vector<double>(2 * chunk_width_), .im = std::vector<double>(2 * chunk_width_)};
    std::vector<Entry> input_scratch(batch_.kind == Kind::complex_to_complex ? 0 : chunk_width_);
    std::vector<Entry> output_scratch(input_scratch.size());
    const std::int64_t first = task * segments_per_task_;
    const std::int64_t end = std::min(segments_, first + segments_per_task_);
    CheckSums member_sums{};
    for (std::int64_t index = first; index < end; ++index) {
      const std::int64_t row_in_batch = index % rows_in_batch_;
      const std::int64_t begin = index / rows_in_batch_ * chunk_columns;
      const Segment segment{.member = row_in_batch / batch_.rows(),
                            .row = row_in_batch % batch_.rows(),
                            .begin = begin,
                            .count = std::min(chunk_columns, batch_.lengths[2] - begin)};
      if (index == first || row_in_batch == 0) {
        column_weights_.fill(begin, segment.count, weights);
      }
      const Entry* const x = complex_entries(batch_, Role::input, segment, input_scratch.data());
      const Entry* const y = complex_entries(batch_, Role::output, segment, output_scratch.data());
      member_sums.merge(sum_entries(x, y, segment.count, weights), row_weights_[segment.row]);
      if (segment.row == batch_.rows() - 1 || index == end - 1) {
        add_to_total(segment.member, std::exchange(member_sums, {}));
      }
    }
  }

 private:
  using Entry = StoredComplex<Real>;

  CheckSums sum_entries(const Entry* x, const Entry* y, std::int64_t count, const DoubledWeights& weights) const {
    const std::int64_t vectorised = count - count % simd_sums_multiple;
    CheckSums sums = vectorised > 0 ? simd_sums(batch_.is_single, x, y, vectorised, weights) : CheckSums{};
    for (std::int64_t i = vectorised; i < count; ++i) {
      sums.add({weights.re[2 * i], weights.im[2 * i]}, widen(x[i]), widen(y[i]));
    }
    return sums;
  }

  void add_to_total(std::int64_t member, const CheckSums& sums) {
    std::unique_lock lock(mutex_, std::defer_lock);
    // A member of one segment belongs to one thread.
    if (segments_ > batch_.members) {
      lock.lock();
    }
    totals_[member].merge(sums);
  }

  const Batch batch_;
  CheckSums* const totals_;
  const ColumnWeights column_weights_;
  const Complex128* const row_weights_;
  const std::int64_t chunk_width_ = std::min(batch_.lengths[2], chunk_columns);
  const std::int64_t rows_in_batch_ = batch_.members * batch_.rows();
  const std::int64_t segments_ = (batch_.lengths[2] + chunk_columns - 1) / chunk_columns * rows_in_batch_;
  const std::int64_t segments_per_task_ = entries_per_task / chunk_width_;
  std::mutex mutex_;
};

void add_check_sums_on_target(const runtime::Queue& queue, const Batch& batch, const Chirp& chirp,
                              const Complex128* row_weights, CheckSums* totals) {
  visit_precision(batch, [&]<class Real>(Real) {
    Summation<Real> summation(batch, chirp, row_weights, totals);
    queue.parallel_for(summation.tasks(), [&](std::int64_t task) { summation.run_task(task); });
  });
}

}  // namespace certa::arrays::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace certa::arrays::fft {

HWY_EXPORT(add_check_sums_on_target);

void add_check_sums_on_cpu(const runtime::Queue& queue, const Batch& batch, const Chirp& chirp, CheckSums* totals) {
  // The two leading axes give all the weights of a row a common factor.
  constexpr std::int64_t operations_per_weight = 100;
  const auto row_weights = std::make_unique_for_overwrite<Complex128[]>(batch.rows());
  queue.for_each(batch.rows(), operations_per_weight, [&](std::int64_t row) {
    row_weights[row] = row == 0 ? Complex128{1, 0} : exp_i_pi(chirp.row_angle(batch, row), batch.sign);
  });
  HWY_DYNAMIC_DISPATCH(add_check_sums_on_target)(queue, batch, chirp, row_weights.get(), totals);
}

}  // namespace certa::arrays::fft
#endif
