// Plans the CPU's four-step FFT, and computes its twiddle factors and the weights of the words. tables.hpp defines the
// matrix, its groups and each table.
#include "mersenne/cpu/tables.hpp"

#include <algorithm>
#include <bit>

#include "mersenne/arithmetic/lengths.hpp"

namespace certa::mersenne {
namespace {

/// The radices of an FFT's stages: the odd factor first, then up to two 4s, and then 8s. Radix 2 serves only a length
/// that is twice an odd number. Radix 8 fills half of AVX-512's registers, and 16 would spill.
std::vector<int> radices_of(int length) {
  std::vector<int> radices;
  const int twos = std::countr_zero(static_cast<unsigned>(length));
  if (const int odd = length >> twos; odd > 1) {
    radices.push_back(odd);
  }
  for (int left = twos; left > 0;) {
    const int bits = left % 3 == 0 ? 3 : std::min(left, 2);
    radices.push_back(1 << bits);
    left -= bits;
  }
  return radices;
}

std::vector<int> row_radices(int width) {
  std::vector<int> radices = radices_of(width / leaf_radix);
  radices.push_back(leaf_radix);
  return radices;
}

/// The matrix's width is a power of two near the square root of its size, so that a column group and a row group both
/// stay in the second-level cache.
int width_of(std::int64_t pairs) {
  return std::max(16, 1 << (static_cast<int>(std::bit_width(static_cast<std::uint64_t>(pairs)) - 1) / 2));
}

}  // namespace

StagePlan::StagePlan(const std::vector<int>& radices) : frequency{0} {
  int length = 1;
  for (const int radix : radices) {
    length *= radix;
  }
  const RootTable root(length);
  int span = length;
  for (const int radix : radices) {
    Stage& stage = stages.emplace_back(Stage{radix, span, {}});
    for (int butterfly = 0; butterfly < span / radix; ++butterfly) {
      for (int k = 1; k < radix; ++k) {
        stage.roots.push_back(root(butterfly * k * (length / span)));
      }
    }
    // Each stage adds a higher digit to the frequency and a lower one to the position, which gives digit reversal.
    std::vector<int> finer;
    for (const int coarse : frequency) {
      for (int k = 0; k < radix; ++k) {
        finer.push_back(coarse + k * (length / span));
      }
    }
    frequency = std::move(finer);
    span /= radix;
  }
}

CpuTables::CpuTables(const Layout& layout, int lane_count)
    : lanes(lane_count),
      width(width_of(layout.length() / 2)),
      height(static_cast<int>(layout.length() / 2 / width)),
      // The groups cover the rows from 0 to height / 2 inclusive. The other rows are their mirrors.
      row_groups(height / 2 / lanes + 1),
      column_groups(width / lanes),
      sizes(layout.sizes()),
      columns(radices_of(height)),
      rows(row_radices(width)) {
  tabulate_positions();
  tabulate_roots();
  tabulate_word_factors(layout);
}

void CpuTables::tabulate_positions() {
  std::vector<int> position_of(height);
  for (int position = 0; position < height; ++position) {
    position_of[columns.frequency[position]] = position;
  }
  for (int group = 0; group < row_groups; ++group) {
    for (int lane = 0; lane < lanes; ++lane) {
      positions.push_back(position_of[row_of(group, lane)]);
    }
    for (int lane = 0; lane < lanes; ++lane) {
      positions.push_back(position_of[(height - row_of(group, lane)) % height]);
    }
  }
}

void CpuTables::tabulate_roots() {
  const RootTable root(std::int64_t{width} * height);
  const auto append_vector = [&](std::vector<double>& table, int group, int column, double scale) {
    const std::size_t start = table.size();
    table.resize(start + vector_size());
    for (int lane = 0; lane < lanes; ++lane) {
      const Complex<double> value = root(row_of(group, lane) * column) * scale;
      table[start + lane] = value.re;
      table[start + lanes + lane] = value.im;
    }
  };
  for (int group = 0; group < row_groups; ++group) {
    for (int lane = 0; lane < lanes; ++lane) {
      append_vector(roots_by_lane, group, lane, 1);
    }
    // The quarter is that of the formula for c in arithmetic/spectrum.hpp.
    append_vector(squaring_roots, group, 1, 0.25);
  }
  roots_by_column_group.reserve(std::int64_t{column_groups} * row_groups * vector_size());
  for (int column = 0; column < width; column += lanes) {
    for (int group = 0; group < row_groups; ++group) {
      append_vector(roots_by_column_group, group, column, 1);
    }
  }
  for (int position = 0; position < width; position += leaf_radix) {
    leaf_roots.push_back(root(std::int64_t{rows.frequency[position]} * height));
  }
}

void CpuTables::tabulate_word_factors(const Layout& layout) {
  column_origins.resize(word_factor_fields * width);
  for (int column = 0; column < width; ++column) {
    const WordFactors<double, int> origin = layout.origin(2 * column);
    const double fields[word_factor_fields]{origin.weight, origin.inverse_weight, origin.transform_factor,
                                            origin.value_factor, static_cast<double>(origin.excess)};
    const int first_vector = column / lanes * word_factor_fields;
    for (int field = 0; field < word_factor_fields; ++field) {
      column_origins[(first_vector + field) * lanes + column % lanes] = fields[field];
    }
  }
  // A step's second argument is the gain of the unnormalised FFTs, which its inverse weight divides out.
  for (std::int64_t row = 0; row < height; ++row) {
    for (const std::int64_t word : {2 * row * width, 2 * row * width + 1}) {
      steps.push_back(layout.step(word, layout.length() / 2));
      reading_steps.push_back(layout.step(word, height));
    }
  }
}

std::vector<std::int64_t> cpu_lengths() {
  std::vector<std::int64_t> lengths;
  for (std::int64_t unit = 64; unit <= max_length / 8; unit *= 2) {
    for (int factor = 8; factor < 16 && factor * unit <= max_length; ++factor) {
      lengths.push_back(factor * unit);
    }
  }
  return lengths;
}

}  // namespace certa::mersenne
