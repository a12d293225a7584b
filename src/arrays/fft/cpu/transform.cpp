// Shares a batch of FFTs out among the host's threads, as calls of pocketfft. A member is one transform of the batch,
// and a line is the points along one axis.
//
// pocketfft gives one long line neither SIMD vectors nor threads. So a line of n = n1 n2 points is seen as a matrix of
// n1 rows and n2 columns, and transformed by Bailey's four-step algorithm: transform each column, transpose, multiply
// entry (j2, k1) by the twiddle factor exp(sign 2 pi i j2 k1 / n), and transform each column again. A long real line is
// first packed into a complex one of half its length (see PackedSpectrum in simd_steps.hpp). A member with several axes
// is transformed one axis at a time.
#include "arrays/fft/cpu/transform.hpp"

#include <atomic>

#include "arrays/fft/cpu/simd_steps.hpp"

namespace certa::arrays::fft {
namespace {

using runtime::Queue;

/// A member with fewer points is left whole.
constexpr std::int64_t min_points_to_cut = 1 << 15;
/// A band is this many neighbouring lines, and threads take whole bands. A band fills any SIMD vector, and whole cache
/// lines of a row.
constexpr std::int64_t lines_per_band = 16;

/// The entries, real or complex, in one row of an array.
std::int64_t row_length(const Batch& batch, Role role) {
  return batch.is_half_spectrum(role) ? batch.half_length() : batch.lengths[2];
}

/// A complex transform from one array to another, with the sign and the precision of `batch`.
Batch complex_step(Batch batch, const void* input, void* output, double scale) {
  batch.kind = Kind::complex_to_complex;
  batch.input = input;
  batch.output = output;
  batch.scale = scale;
  return batch;
}

/// Calls `body(first, count)` in parallel, for runs of whole bands among `lines` lines of `length` points.
template <class Body>
void for_bands(const Queue& queue, std::int64_t lines, std::int64_t length, const Body& body) {
  constexpr std::int64_t operations_per_point = 4;
  const std::int64_t bands = (lines + lines_per_band - 1) / lines_per_band;
  queue.for_ranges(bands, operations_per_point * lines_per_band * length, [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t first = begin * lines_per_band;
    body(first, std::min(lines, end * lines_per_band) - first);
  });
}

/// Transforms `count` columns of `length` points. Each layout's strides go down a column, and on to the next column.
void transform_columns(const Batch& step, std::int64_t length, std::int64_t count, Layout input, Layout output) {
  run_pocketfft(step, {.shape = {static_cast<std::size_t>(length), static_cast<std::size_t>(count)},
                       .axes = {0},
                       .input = std::move(input),
                       .output = std::move(output)});
}

/// Transforms a complex array of shape (outer, length, inner) in place, along its middle axis.
void transform_middle_axis(const Queue& queue, const Batch& step, std::int64_t outer, std::int64_t length,
                           std::int64_t inner) {
  if (length == 1) {
    return;
  }
  for_bands(queue, outer * inner, length, [&](std::int64_t first, std::int64_t count) {
    std::int64_t line = first;
    while (line < first + count) {
      // One call can take only lines that share their outer index.
      const std::int64_t lines = std::min(first + count - line, inner - line % inner);
      const Layout layout{.offset = line / inner * length * inner + line % inner, .strides = {inner, 1}};
      transform_columns(step, length, lines, layout, layout);
      line += lines;
    }
  });
}

/// Transforms one of the batch's arrays, which is complex, in place along the two leading axes.
void transform_leading_axes(const Queue& queue, const Batch& batch, Role role) {
  void* const data = const_cast<void*>(batch.data(role));
  const Batch step = complex_step(batch, data, data, 1);
  const std::int64_t width = row_length(batch, role);
  transform_middle_axis(queue, step, batch.members * batch.lengths[0], batch.lengths[1], width);
  transform_middle_axis(queue, step, batch.members, batch.lengths[0], batch.lengths[1] * width);
}

/// The leading axes are transformed while the data is complex: before the rows of a complex-to-real batch, and
/// otherwise after them.
void transform_axis_by_axis(const Queue& queue, const Batch& batch) {
  Batch rows = batch;
  rows.members *= batch.rows();
  rows.lengths[0] = 1;
  rows.lengths[1] = 1;
  if (batch.kind == Kind::complex_to_real) {
    transform_leading_axes(queue, batch, Role::input);
    transform_on_cpu(queue, rows);
  } else {
    transform_on_cpu(queue, rows);
    transform_leading_axes(queue, batch, Role::output);
  }
}

/// The largest factor of `length` up to its square root, or nothing if that would not fill two bands.
std::optional<std::int64_t> four_step_factor(std::int64_t length) {
  for (auto factor = static_cast<std::int64_t>(std::sqrt(length)); factor >= 2 * lines_per_band; --factor) {
    if (length % factor == 0) {
      return factor;
    }
  }
  return std::nullopt;
}

/// Transforms one complex line of n1 n2 points.
void four_step_transform(const Queue& queue, const Batch& step, std::int64_t n1, std::int64_t n2) {
  const Twiddles twiddles(n1 * n2, step.sign);
  const MatrixBlock output{.data = step.output,
                           .is_single = step.is_single,
                           .row_stride = n1,
                           .first_row = 0,
                           .rows = n2,
                           .first_column = 0,
                           .columns = n1};

  // Each column of the input becomes a row of the output, which gets its twiddle factors while it is in the cache.
  for_bands(queue, n2, n1, [&](std::int64_t first, std::int64_t count) {
    transform_columns(step, n1, count, {.offset = first, .strides = {n2, 1}},
                      {.offset = first * n1, .strides = {1, n1}});
    MatrixBlock band = output;
    band.first_row = first;
    band.rows = count;
    apply_twiddles(band, twiddles);
  });

  const Batch in_place = complex_step(step, step.output, step.output, 1);
  for_bands(queue, n1, n2, [&](std::int64_t first, std::int64_t count) {
    const Layout layout{.offset = first, .strides = {n1, 1}};
    transform_columns(in_place, n2, count, layout, layout);
  });
}

void run_real_butterflies(const Queue& queue, const Batch& batch, void* entries, std::int64_t n) {
  constexpr std::int64_t operations_per_butterfly = 8;
  const PackedSpectrum spectrum{.data = entries, .is_single = batch.is_single, .n = n, .sign = batch.sign};
  const Twiddles twiddles(2 * n, batch.sign);
  queue.for_ranges(n / 2 + 1, operations_per_butterfly,
                   [&](std::int64_t begin, std::int64_t end) { real_butterflies(spectrum, twiddles, begin, end); });
}

/// Each member is one line of n1 n2 complex numbers, or of twice as many real ones.
void transform_long_lines(const Queue& queue, const Batch& batch, std::int64_t n1, std::int64_t n2) {
  const std::int64_t n = n1 * n2;
  const std::int64_t entry_bytes = 2 * batch.real_bytes();
  for (std::int64_t member = 0; member < batch.members; ++member) {
    char* const input = static_cast<char*>(const_cast<void*>(batch.input)) + member * batch.member_bytes(Role::input);
    char* const output = static_cast<char*>(batch.output) + member * batch.member_bytes(Role::output);
    if (batch.kind == Kind::complex_to_real) {
      run_real_butterflies(queue, batch, input, n);
    }
    four_step_transform(queue, complex_step(batch, input, output, batch.scale), n1, n2);
    if (batch.kind == Kind::real_to_complex) {
      // The butterflies read Z[n - k] at k = 0 too, and Z[n] is Z[0].
      std::copy_n(output, entry_bytes, output + n * entry_bytes);
      run_real_butterflies(queue, batch, output, n);
    }
  }
}

/// The row-major layout, from member `first` on, of one array of a call whose `shape` starts with the members.
Layout members_layout(const Batch& batch, Role role, const std::vector<std::size_t>& shape, std::int64_t first) {
  std::vector<std::ptrdiff_t> strides(shape.size(), 1);
  std::ptrdiff_t stride = row_length(batch, role);
  for (auto axis = std::ssize(shape) - 2; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= static_cast<std::ptrdiff_t>(shape[axis]);
  }
  const std::int64_t offset = first * strides[0];
  return {.offset = offset, .strides = std::move(strides)};
}

void transform_whole_members(const Batch& batch, std::int64_t first, std::int64_t count) {
  PocketfftCall call{.shape = {static_cast<std::size_t>(count)}, .axes = {}, .input = {}, .output = {}};
  for (int axis = 0; axis < max_axes; ++axis) {
    if (batch.lengths[axis] > 1 || axis == max_axes - 1) {
      call.axes.push_back(call.shape.size());
      call.shape.push_back(batch.lengths[axis]);
    }
  }
  call.input = members_layout(batch, Role::input, call.shape, first);
  call.output = members_layout(batch, Role::output, call.shape, first);
  run_pocketfft(batch, std::move(call));
}

}  // namespace

void call_pocketfft(const Queue& queue, const Batch& batch) {
  // A call takes enough members to hide its overhead, and a whole vector of them if that leaves no thread idle.
  constexpr std::int64_t min_points_per_call = 1 << 15;
  constexpr std::int64_t max_simd_lanes = 8;
  const std::int64_t min_members = batch.members >= max_simd_lanes * queue.threads() ? max_simd_lanes : 1;
  const std::int64_t members_per_call = std::max(min_points_per_call / batch.size(), min_members);
  queue.parallel_for((batch.members + members_per_call - 1) / members_per_call, [&](std::int64_t call) {
    const std::int64_t first = call * members_per_call;
    transform_whole_members(batch, first, std::min(members_per_call, batch.members - first));
  });
}

void transform_on_cpu(const Queue& queue, const Batch& batch) {
  if (batch.size() < min_points_to_cut) {
    return call_pocketfft(queue, batch);
  }
  if (batch.rows() > 1) {
    return transform_axis_by_axis(queue, batch);
  }
  const bool is_real = batch.kind != Kind::complex_to_complex;
  if (is_real && batch.size() % 2 != 0) {
    return call_pocketfft(queue, batch);
  }
  const std::int64_t complex_length = is_real ? batch.size() / 2 : batch.size();
  if (const std::optional<std::int64_t> factor = four_step_factor(complex_length)) {
    return transform_long_lines(queue, batch, *factor, complex_length / *factor);
  }
  call_pocketfft(queue, batch);
}

}  // namespace certa::arrays::fft
