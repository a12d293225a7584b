// Computes the kernels' twiddle factors. `root(j)` is exp(-2 pi i j / n) for a table of size n. shapes.hpp defines a
// block's stages and parts, and arguments.hpp the layout of each table.
#include "mersenne/cuda/root_tables.hpp"

namespace certa::mersenne {

std::vector<ComplexDouble> block_roots(const BlockShape& shape) {
  const RootTable root(shape.length());
  std::vector<ComplexDouble> table;
  const auto add_stage = [&](int radix, int span) {
    for (int k = 0; k < radix; ++k) {
      for (int offset = 0; offset < span / radix; ++offset) {
        table.push_back(root(k * offset * (shape.length() / span)));
      }
    }
  };
  add_stage(shape.outer_radix, shape.length());
  for (int stage = 0; stage < shape.stages() - 1; ++stage) {
    add_stage(shape.inner_radices[stage], shape.span(stage));
  }
  for (int part_index = 0; part_index < shape.outer_radix; ++part_index) {
    for (int butterfly = 0; butterfly < shape.part_length() / shape.last_radix(); ++butterfly) {
      table.push_back(root(shape.frequency(part_index, butterfly)));
    }
  }
  table.resize(table.size() + shape.threads());  // Idle threads read past the last butterfly.
  return table;
}

std::vector<ComplexDouble> four_step_roots(const GpuPlan& plan) {
  const BlockShape shape = plan.rows();
  const RootTable root(plan.length() / 2);
  std::vector<ComplexDouble> table;
  for (std::int64_t block = 0; block < plan.row_pairs() * plan.middle; ++block) {
    // With a middle stage, a block takes one of the short rows into which that stage has cut a long one.
    const std::int64_t row = block / plan.middle + block % plan.middle * plan.columns().length();
    for (int butterfly = 0; butterfly < shape.part_length(); ++butterfly) {
      table.push_back(root(row * butterfly));
    }
    for (int i = 0; i < shape.outer_radix; ++i) {
      table.push_back(root(row * shape.part_length() * i));
    }
    // The quarter is that of the formula for c in arithmetic/spectrum.hpp.
    table.push_back(root(row) * 0.25);
    table.resize((block + 1) * four_step_roots_per_row(shape));
  }
  return table;
}

std::vector<ComplexDouble> middle_roots(const GpuPlan& plan) {
  const int rows = plan.columns().length() * plan.middle;
  const RootTable root(rows);
  std::vector<ComplexDouble> table(rows);
  for (int i = 0; i < rows; ++i) {
    table[i] = root(i / plan.middle * (i % plan.middle));
  }
  return table;
}

}  // namespace certa::mersenne
