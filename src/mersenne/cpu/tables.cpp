#include "mersenne/cpu/tables.hpp"

#include <algorithm>
#include <bit>

#include "mersenne/passes.hpp"

namespace certa::mersenne {
namespace {

/// Radix 8 fills half of AVX-512's registers; 16 would spill.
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

/// Near the square root, so that a column group and a row group both stay in the second-level cache.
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
      row_groups(height / 2 / lanes + 1),
      column_groups(width / lanes),
      sizes(layout.sizes()),
      columns(radices_of(height)),
      rows(row_radices(width)) {
  std::vector<int> position_of(height);
  for (int position = 0; position < height; ++position) {
    position_of[columns.frequency[position]] = position;
  }
  // Lanes past the middle row repeat it, and so compute and store the same values.
  const auto row_of = [this](int group, int lane) -> std::int64_t {
    return std::min(group * lanes + lane, height / 2);
  };
  const RootTable root(layout.length() / 2);
  const auto add_roots = [&](std::vector<double>& table, int group, int column, double scale) {
    table.resize(table.size() + vector_size());
    for (int lane = 0; lane < lanes; ++lane) {
      const Complex<double> value = root(row_of(group, lane) * column) * scale;
      table[table.size() - vector_size() + lane] = value.re;
      table[table.size() - lanes + lane] = value.im;
    }
  };
  for (int group = 0; group < row_groups; ++group) {
    for (int lane = 0; lane < lanes; ++lane) {
      positions.push_back(position_of[row_of(group, lane)]);
      add_roots(roots_by_lane, group, lane, 1);
    }
    for (int lane = 0; lane < lanes; ++lane) {
      positions.push_back(position_of[(height - row_of(group, lane)) % height]);
    }
    add_roots(squaring_roots, group, 1, 0.25);
  }
  for (int position = 0; position < width; position += leaf_radix) {
    leaf_roots.push_back(root(std::int64_t{rows.frequency[position]} * height));
  }
  column_bases.resize(5 * width);
  for (int column = 0; column < width; ++column) {
    for (int group = 0; group < row_groups && column % lanes == 0; ++group) {
      add_roots(roots_by_column_group, group, column, 1);
    }
    const Place<double, int> base = layout.base(2 * column);
    int field = column / lanes * 5;
    for (const double value :
         {base.weight, base.unweight, base.transform_factor, base.value_factor, 1.0 * base.excess}) {
      column_bases[field++ * lanes + column % lanes] = value;
    }
  }
  for (std::int64_t word = 0; word < 2 * height; ++word) {
    steps.push_back(layout.step(word / 2 * 2 * width + word % 2, layout.length() / 2));
    reading_steps.push_back(layout.step(word / 2 * 2 * width + word % 2, height));
  }
}

std::vector<std::int64_t> cpu_lengths() {
  std::vector<std::int64_t> lengths;
  for (std::int64_t unit = 64; unit <= longest_length / 8; unit *= 2) {
    for (int factor = 8; factor < 16 && factor * unit <= longest_length; ++factor) {
      lengths.push_back(factor * unit);
    }
  }
  return lengths;
}

}  // namespace certa::mersenne
