// Shares a batch out among the host's threads. pocketfft gives a single long line neither vectors nor threads, so that
// is laid out as a matrix and transformed down its columns and along its rows (Bailey's four steps).
#include <span>

#include "arrays/fft/pocketfft.hpp"
#include "arrays/fft/transform.hpp"
#include "arrays/fft/turns.hpp"
#include "cpu/thread_pool.hpp"
#include "cpu/vectorised.hpp"
#include "math/any_array.hpp"

namespace certa::arrays::fft {
namespace {

using runtime::Queue;

/// A member with fewer entries is left whole.
constexpr std::int64_t least_to_cut = 1 << 15;
/// The lines of one call: a multiple of any vector's lanes, and whole cache lines of each row.
constexpr std::int64_t band = 16;

/// The reals or complex numbers of one member's last axis.
std::int64_t last_length(const Batch& batch, bool of_output) {
  return batch.kind != Kind::complex && of_output == (batch.kind == Kind::real_to_half) ? batch.half_length()
                                                                                        : batch.lengths[2];
}

/// A complex transform from one array to another, with the sign and precision of `batch`.
Batch complex_step(Batch batch, const void* input, void* output, double scale) {
  batch.kind = Kind::complex, batch.input = input, batch.output = output, batch.scale = scale;
  return batch;
}

/// Calls `body(first, count)` for bands of `lines` lines.
template <class Body>
void for_bands(const Queue& queue, std::int64_t lines, std::int64_t length, const Body& body) {
  queue.for_ranges((lines + band - 1) / band, 4 * band * length, [&](std::int64_t begin, std::int64_t end) {
    body(begin * band, std::min(lines, end * band) - begin * band);
  });
}

/// In place, along the middle dimension of a complex array.
void transform_columns(const Queue& queue, const Batch& step, std::int64_t outer, std::int64_t length,
                       std::int64_t inner) {
  if (length == 1) {
    return;
  }
  for_bands(queue, outer * inner, length, [&](std::int64_t line, std::int64_t count) {
    for (const std::int64_t end = line + count; line < end; line += count) {
      count = std::min(end - line, inner - line % inner);
      const Layout layout{line / inner * length * inner + line % inner, {inner, 1}};
      run_pocketfft(step, {static_cast<std::size_t>(length), static_cast<std::size_t>(count)}, {0}, layout, layout);
    }
  });
}

void transform_axis_by_axis(const Queue& queue, const Batch& batch) {
  const auto [planes, rows, length] = batch.lengths;
  const auto leading_axes = [&](const void* spectrum) {
    // The input of a half_to_real batch may be overwritten.
    const Batch step = complex_step(batch, spectrum, const_cast<void*>(spectrum), 1);
    const std::int64_t width = last_length(batch, batch.kind != Kind::half_to_real);
    transform_columns(queue, step, batch.members * batch.lengths[0], batch.lengths[1], width);
    transform_columns(queue, step, batch.members, batch.lengths[0], batch.lengths[1] * width);
  };
  if (batch.kind == Kind::half_to_real) {
    leading_axes(batch.input);
  }
  Batch last = batch;
  last.members *= planes * rows, last.lengths[0] = last.lengths[1] = 1;
  transform_on_host(queue, last);
  if (batch.kind != Kind::half_to_real) {
    leading_axes(batch.output);
  }
}

/// The largest factor up to the root, or 0 if that is too small to fill a band.
std::int64_t side_of(std::int64_t length) {
  for (auto side = static_cast<std::int64_t>(std::sqrt(length)); side >= 2 * band; --side) {
    if (length % side == 0) {
      return side;
    }
  }
  return 0;
}

/// The sum of the bits of `rows` runs of `count` entries, or 0 if checks are off.
template <class Real>
std::uint64_t checksum(const Queue& queue, const StoredComplex<Real>* first, std::int64_t rows, std::int64_t stride,
                       std::int64_t count) {
  std::uint64_t sum = 0;
  if (queue.checks()) {
    cpu::vectorised([&] {
      for (std::int64_t row = 0; row < rows; ++row) {
        for (const StoredComplex<Real>& z : std::span(first + row * stride, count)) {
          sum += checksum_of(z);
        }
      }
    });
  }
  return sum;
}

/// Each column of the input becomes a row of the output, which is turned while it is in the cache. The chirp can miss a
/// sign that flips between the two passes, so they compare checksums.
template <class Real>
void transform_as_matrix(const Queue& queue, const Batch& step, std::int64_t rows, std::int64_t columns) {
  using Entry = StoredComplex<Real>;
  auto* const output = static_cast<Entry*>(step.output);
  const Turns turns(rows * columns, step.sign);
  std::atomic<std::uint64_t> imbalance = 0;
  for_bands(queue, columns, rows, [&](std::int64_t first, std::int64_t count) {
    run_pocketfft(step, {static_cast<std::size_t>(rows), static_cast<std::size_t>(count)}, {0}, {first, {columns, 1}},
                  {first * rows, {1, rows}});
    cpu::vectorised([&] {
      for (std::int64_t column = std::max<std::int64_t>(first, 1); column < first + count; ++column) {
        Entry* const row = output + column * rows;
        turns.for_each(0, column, rows,
                       [row](std::int64_t k, Number turn) { row[k] = narrow<Entry>(widen(row[k]) * turn); });
      }
    });
    imbalance += checksum(queue, output + first * rows, count, rows, rows);
  });
  for_bands(queue, rows, columns, [&](std::int64_t first, std::int64_t count) {
    imbalance -= checksum(queue, output + first, columns, rows, count);
    run_pocketfft(complex_step(step, output, output, 1),
                  {static_cast<std::size_t>(columns), static_cast<std::size_t>(count)}, {0}, {first, {rows, 1}},
                  {first, {rows, 1}});
  });
  queue.require_that(imbalance == 0, "values changed between the passes of a transform");
}

/// Between the half spectrum of 2 n reals and the spectrum of the n complex numbers that they pair into, in place.
template <class Real>
void untangle(const Queue& queue, StoredComplex<Real>* spectrum, std::int64_t n, int sign) {
  const Turns turns(2 * n, sign);
  const double factor = sign < 0 ? 0.5 : 1;
  queue.for_ranges(n / 2 + 1, 8, [&](std::int64_t begin, std::int64_t end) {
    cpu::vectorised([&] {
      turns.for_each(begin, 1, end - begin, [&](std::int64_t i, Number turn) {
        const Number low = widen(spectrum[begin + i]) * factor;
        const Number high = conj(widen(spectrum[n - begin - i])) * factor;
        const Number odd = (low - high) * Number{-sign * turn.im, sign * turn.re};
        spectrum[begin + i] = narrow<StoredComplex<Real>>(low + high + odd);
        spectrum[n - begin - i] = narrow<StoredComplex<Real>>(conj(low + high - odd));
      });
    });
  });
}

/// Each member is one line, which is `length` complex numbers.
template <class Real>
void transform_long_lines(const Queue& queue, const Batch& batch, std::int64_t length, std::int64_t side) {
  using Entry = StoredComplex<Real>;
  for (std::int64_t member = 0; member < batch.members; ++member) {
    auto* const input =
        reinterpret_cast<Entry*>(static_cast<Real*>(const_cast<void*>(batch.input)) + member * batch.reals(false));
    auto* const output = reinterpret_cast<Entry*>(static_cast<Real*>(batch.output) + member * batch.reals(true));
    if (batch.kind == Kind::half_to_real) {
      untangle(queue, input, length, batch.sign);
    }
    transform_as_matrix<Real>(queue, complex_step(batch, input, output, batch.scale), side, length / side);
    if (batch.kind == Kind::real_to_half) {
      output[length] = output[0];
      untangle(queue, output, length, batch.sign);
    }
  }
}

}  // namespace

void call_pocketfft(const Queue& queue, const Batch& batch) {
  const std::int64_t share =
      std::max<std::int64_t>((1 << 15) / batch.size(), batch.members >= 8L * queue.executor().threads() ? 8 : 1);
  cpu::parallel_for(queue.executor().threads(), (batch.members + share - 1) / share, [&](std::int64_t piece) {
    std::vector<std::size_t> shape{static_cast<std::size_t>(std::min(share, batch.members - piece * share))};
    std::vector<std::size_t> axes;
    for (int axis = 0; axis < 3; ++axis) {
      if (batch.lengths[axis] > 1 || axis == 2) {
        axes.push_back(shape.size());
        shape.push_back(batch.lengths[axis]);
      }
    }
    const auto layout = [&](bool of_output) {
      std::vector<std::ptrdiff_t> strides(shape.size(), 1);
      for (std::size_t axis = axes.size(); axis > 0; --axis) {
        strides[axis - 1] = axis == axes.size() ? last_length(batch, of_output)
                                                : strides[axis] * static_cast<std::ptrdiff_t>(shape[axis]);
      }
      return Layout{piece * share * strides[0], strides};
    };
    run_pocketfft(batch, shape, axes, layout(false), layout(true));
  });
}

void transform_on_host(const Queue& queue, const Batch& batch) {
  if (batch.size() < least_to_cut) {
    return call_pocketfft(queue, batch);
  }
  if (batch.size() > batch.lengths[2]) {
    return transform_axis_by_axis(queue, batch);
  }
  const bool is_real = batch.kind != Kind::complex;
  const std::int64_t length = is_real ? batch.size() / 2 : batch.size();
  const std::int64_t side = is_real && batch.size() % 2 != 0 ? 0 : side_of(length);
  side == 0 ? call_pocketfft(queue, batch)
            : visit_precision(batch, [&]<class Real>(Real) { transform_long_lines<Real>(queue, batch, length, side); });
}

}  // namespace certa::arrays::fft
