// NVRTC needs no GPU, so every kind of instruction that the generator writes is compiled here.
#include "arrays/lazy/cuda/code_generator.hpp"
#include "arrays/lazy/evaluate/plan.hpp"
#include "arrays/lazy/evaluate/plan_seals.hpp"
#include "arrays/lazy/formulas/formula.hpp"
#include "arrays/lazy/graph/recorder.hpp"
#include "runtime/names.hpp"
#include "support/support.hpp"

namespace certa::testing {
namespace {

namespace lazy = arrays::lazy;

/// With `rows`, all the kernels are compiled as one, whose last stage must find a difference in shared memory.
void expect_to_compile(const lazy::View& result, std::int64_t rows = 0) {
  lazy::Plan plan = lazy::plan_evaluation({{result.value}}, lazy::Keep::only_roots);
  lazy::verify_in_kernels(plan, schedule(plan, 0));
  ASSERT_FALSE(plan.kernels.empty());
  std::vector<lazy::Stage> stages;
  stages.reserve(plan.kernels.size());
  for (const lazy::PlannedKernel& kernel : plan.kernels) {
    stages.push_back({.program = kernel.program,
                      .reducer = kernel.reduction ? std::optional(kernel.reduction->reducer) : std::nullopt,
                      .width = rows > 0 ? kernel.program.domain.size / rows : 0,
                      .checks = true});
  }
  if (rows > 0) {
    lazy::find_kept_instructions(stages);
    EXPECT_EQ(stages.back().program.instructions.at(stages.back().kept_instruction).operation, Operation::subtract);
  }
  const std::size_t together = rows > 0 ? stages.size() : 1;
  for (std::size_t first = 0; first < stages.size(); first += together) {
    try {
      const cuda::Compilation compiled = lazy::compile_stages(std::span(stages).subspan(first, together), 75);
      EXPECT_FALSE(compiled.cubin.empty()) << compiled.log;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::library_missing);
      GTEST_SKIP() << "no NVRTC";
    }
  }
}

const lazy::Recorder recorder("test", {});

lazy::View input(DType dtype) { return lazy::ready_view(nullptr, dtype, {3, 4}); }

TEST(GeneratedCode, CompilesWithEveryOperation) {
  for (const DType dtype : {DType::int64, DType::uint64, DType::float32, DType::float64, DType::complex128}) {
    const lazy::View x = input(dtype);
    lazy::View all = input(DType::complex128);
    for (const lazy::OperationEntry& entry : lazy::operations) {
      try {
        if (lazy::operand_type(entry, dtype) == dtype) {
          all = recorder.apply(
              Operation::add, all,
              lazy::is_unary(entry.value) ? recorder.apply(entry.value, x) : recorder.apply(entry.value, x, x));
        }
      } catch (const Error& error) {
        EXPECT_THAT(error.message(), HasSubstr("does not take"));
      }
    }
    expect_to_compile(all);
  }
}

TEST(GeneratedCode, CompilesWithEveryTypeAndEveryReducer) {
  lazy::View chain = recorder.positions(lazy::Layout::row_major({3, 4}));
  for (const base::Named<DType>& type : base::name_table<DType>) {
    chain = recorder.select(input(DType::boolean), recorder.convert(chain, type.value), input(type.value));
  }
  const lazy::View table = input(DType::float32);
  const lazy::View gathered = recorder.gather(table, recorder.offsets_of(table.layout, {{chain, chain}}));
  expect_to_compile(recorder.reduce(lazy::Reduction::min, gathered, {}));
  expect_to_compile(recorder.reduce(lazy::Reduction::max, input(DType::int64), {}));
  for (const DType dtype : {DType::int64, DType::uint64, DType::float64}) {
    expect_to_compile(recorder.reduce(lazy::Reduction::sum, input(dtype), {{0}}));
  }
}

TEST(GeneratedCode, CompilesAsStagesOnRows) {
  const lazy::View x = lazy::ready_view(nullptr, DType::float64, {100, 1000});
  const auto by_row = [](lazy::View totals) {
    totals.layout = totals.layout.reshaped({100, 1}).value();
    return totals;
  };
  const lazy::View shifted =
      recorder.apply(Operation::subtract, x, by_row(recorder.reduce(lazy::Reduction::max, x, {{1}})));
  const lazy::View scale = recorder.apply(Operation::log, recorder.reduce(lazy::Reduction::sum, shifted, {{1}}));
  expect_to_compile(recorder.apply(Operation::multiply, shifted, by_row(scale)), 100);
}

}  // namespace
}  // namespace certa::testing
