// Rows are cut into chunks. A chunk's weights are made once, and serve every row and member.
#include "arrays/fft/host_sums.hpp"

#include <mutex>
#include <utility>
#include <vector>

#include "arrays/fft/sum_lanes.hpp"
#include "arrays/fft/transform.hpp"
#include "arrays/fft/turns.hpp"
#include "cpu/thread_pool.hpp"
#include "cpu/vectorised.hpp"

namespace certa::arrays::fft {
namespace {

/// Short enough that the sums' own rounding stays far below the tolerance.
constexpr std::int64_t chunk = 4096;

/// The chirp along the last axis. Its phase at b + i is the sum of those at b and at i, and 2 b i.
class Weights {
 public:
  Weights(const Batch& batch, const Chirp& chirp)
      : batch_(batch),
        chirp_(chirp),
        turns_(2 * batch.lengths[2], batch.sign),
        first_(std::min(chunk, batch.lengths[2])) {
    for (std::int64_t i = 0; i < std::ssize(first_); ++i) {
      first_[i] = turns_(phase(i));
    }
  }

  void fill(std::int64_t begin, std::int64_t count, LaneWeights& weights) const {
    const auto put = [re = weights.re.data(), im = weights.im.data()](std::int64_t i, Number weight) {
      re[2 * i] = re[2 * i + 1] = weight.re;
      im[2 * i] = im[2 * i + 1] = weight.im;
    };
    if (begin > 0) {
      return turns_.for_each(phase(begin), 2 * begin, count,
                             [&](std::int64_t i, Number turn) { put(i, first_[i] * turn); });
    }
    for (std::int64_t i = 0; i < count; ++i) {
      put(i, first_[i]);
    }
  }

 private:
  std::int64_t phase(std::int64_t j) const { return static_cast<std::int64_t>(chirp_.phase(batch_, 2, j)); }

  const Batch& batch_;
  const Chirp& chirp_;
  Turns turns_;
  std::vector<Number> first_;
};

struct Piece {
  std::int64_t member;
  std::int64_t row;
  std::int64_t begin;
  std::int64_t count;
};

/// The piece as complex entries: where it lies, or in `room` for a real transform.
template <class Real>
const StoredComplex<Real>* entries_of(const Batch& batch, bool of_output, const Piece& piece,
                                      StoredComplex<Real>* room) {
  using Entry = StoredComplex<Real>;
  const auto [member, row, begin, count] = piece;
  const void* const data = of_output ? batch.output : batch.input;
  const std::int64_t length = batch.lengths[2];
  const std::int64_t first = member * batch.size() + row * length + begin;
  if (batch.kind == Kind::complex) {
    return static_cast<const Entry*>(data) + first;
  }
  if (of_output != (batch.kind == Kind::real_to_half)) {
    const Real* const reals = static_cast<const Real*>(data) + first;
    std::transform(reals, reals + count, room, [](Real x) { return Entry{x, 0}; });
    return room;
  }
  const Entry* const half = static_cast<const Entry*>(data) + member * batch.half_size();
  const Entry* const mirror = half + batch.mirror_row(row) * batch.half_length();
  const std::int64_t own = std::clamp<std::int64_t>(batch.half_length() - begin, 0, count);
  if (own > 0) {
    std::copy_n(half + row * batch.half_length() + begin, own, room);
  }
  for (std::int64_t i = own; i < count; ++i) {
    room[i] = {mirror[length - begin - i].re, -mirror[length - begin - i].im};
  }
  for (const std::int64_t j : {std::int64_t{0}, length / 2}) {
    if (j >= begin && j < begin + count) {
      room[j - begin] = narrow<Entry>(batch.at<Real>(of_output, member, row, j));
    }
  }
  return room;
}

template <class Real>
Sums sum_piece(const Batch& batch, const Piece& piece, const LaneWeights& weights, StoredComplex<Real>* room) {
  const StoredComplex<Real>* const x = entries_of(batch, false, piece, room);
  const StoredComplex<Real>* const y =
      entries_of(batch, true, piece, batch.kind == Kind::complex ? room : room + piece.count);
  const std::int64_t in_lanes = piece.count - piece.count % LaneWeights::step;
  Sums sums = in_lanes > 0 ? sum_in_lanes(batch.is_single, x, y, in_lanes, weights) : Sums{};
  for (std::int64_t i = in_lanes; i < piece.count; ++i) {
    sums.add({weights.re[2 * i], weights.im[2 * i]}, widen(x[i]), widen(y[i]));
  }
  return sums;
}

template <class Real>
void sum_as(const runtime::Queue& queue, const Batch& batch, const Chirp& chirp, Sums* totals) {
  const std::int64_t length = batch.lengths[2];
  const std::int64_t widest = std::min(length, chunk);
  const std::int64_t rows = batch.lengths[0] * batch.lengths[1];
  const std::int64_t lines = batch.members * rows;
  const std::int64_t pieces = (length + chunk - 1) / chunk * lines;
  const std::int64_t per_task = (1 << 17) / widest;
  const Weights weights(batch, chirp);
  std::vector<Number> row_weights(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    row_weights[row] = row == 0 ? Number{1, 0} : turned(chirp.row_turns(batch, row), batch.sign);
  }
  std::mutex mutex;
  cpu::parallel_for(queue.executor().threads(), (pieces + per_task - 1) / per_task, [&](std::int64_t task) {
    LaneWeights lane_weights{std::vector<double>(2 * widest), std::vector<double>(2 * widest)};
    std::vector<StoredComplex<Real>> room(batch.kind == Kind::complex ? 0 : 2 * widest);
    const std::int64_t first = task * per_task;
    const std::int64_t end = std::min(pieces, first + per_task);
    cpu::vectorised([&] {
      Sums member_sums{};
      for (std::int64_t index = first; index < end; ++index) {
        const std::int64_t line = index % lines;
        const std::int64_t begin = index / lines * chunk;
        const Piece piece{line / rows, line % rows, begin, std::min(chunk, length - begin)};
        if (index == first || line == 0) {
          weights.fill(begin, piece.count, lane_weights);
        }
        member_sums.merge(sum_piece(batch, piece, lane_weights, room.data()), row_weights[piece.row]);
        if (piece.row == rows - 1 || index == end - 1) {
          const auto lock = pieces == batch.members ? std::unique_lock<std::mutex>() : std::unique_lock(mutex);
          totals[piece.member].merge(std::exchange(member_sums, {}));
        }
      }
    });
  });
}

}  // namespace

void sum_on_host(const runtime::Queue& queue, const Batch& batch, const Chirp& chirp, Sums* totals) {
  visit_precision(batch, [&]<class Real>(Real) { sum_as<Real>(queue, batch, chirp, totals); });
}

}  // namespace certa::arrays::fft
