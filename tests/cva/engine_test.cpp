// The engine's estimates of memory, and how soon each of its phases can be cancelled.
#include "xva/engine/engine.hpp"

#include "cva/runs.hpp"
#include "cva/validated_run.hpp"
#include "xva/results/results.hpp"

namespace certa::testing {
namespace {

/// Values the held sets in one pass, and returns the largest ratio of a chunk's workspace to its estimate.
double workspace_over_estimate(const ValidatedRun& validated, const xva::PassRequest& request) {
  std::vector<xva::NettingSet> sets = validated.book.held;
  for (xva::NettingSet& set : sets) {
    set.plan = xva::plan_for(request.pass, set, validated.inputs.points);
  }
  xva::Engine engine(validated.host, validated.inputs, std::ssize(sets));
  engine.value(validated.market, sets, request);
  return engine.diagnostics().workspace_over_estimate;
}

TEST(CvaFootprint, EstimatesTheWorkspaceOfEachPassAndOutput) {
  const CvaOutputs adjoint{.allocation = true, .sensitivities = true};
  const std::vector<xva::PassRequest> requests{
      {.pass = xva::Pass::dates, .wants_profiles = true, .wants_adjustments = true},
      {.pass = xva::Pass::dates, .outputs = {.pfe_quantile = 0.95}, .wants_profiles = true},
      {.pass = xva::Pass::dates, .outputs = adjoint, .wants_adjustments = true},
      {.pass = xva::Pass::integrals, .wants_adjustments = true},
      {.pass = xva::Pass::integrals, .outputs = adjoint, .wants_adjustments = true},
      {.pass = xva::Pass::first_year}};
  for (const bool has_collateral : {false, true}) {
    CvaRun run = benchmark_bank({.netting_sets = 64, .collateral = has_collateral});
    run.simulation.paths = 256;
    for (Collateral& terms : run.collateral) {
      terms.minimum_transfer = 0;
    }
    const ValidatedRun validated(run);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      SCOPED_TRACE(::testing::Message() << "request " << i << ", collateral " << has_collateral);
      const double ratio = workspace_over_estimate(validated, requests[i]);
      // The estimate leaves out a few small buffers, for which a GPU's budget keeps a twentieth spare.
      EXPECT_LE(ratio, 20.0 / 19);
      EXPECT_GE(ratio, 0.25);
    }
  }
}

TEST(CvaCancellation, StopsTheValidationAndTheResults) {
  CvaRun run = benchmark_bank({.netting_sets = 100});
  run.simulation = {.paths = 32, .times = {1.0}, .integration = Integration::grid};
  ValidatedRun validated(run);
  const auto is_cancelled = [&](const std::function<void()>& phase) {
    validated.context.cancel();
    return error_of(phase).code() == ErrorCode::cancelled;
  };
  EXPECT_TRUE(is_cancelled([&] { const xva::Credits credits(run, validated.market, validated.host); }));
  EXPECT_TRUE(is_cancelled([&] { const xva::Book book(run, validated.market, validated.credits, validated.host); }));
  xva::Valuations valuations = xva::value_book(validated.host, validated.inputs);
  EXPECT_TRUE(is_cancelled([&] { xva::collect_results(validated.inputs, std::move(valuations)); }));
}

TEST(CvaCancellation, TakesEffectWithinOneBlockOrRoundOfAHostLoop) {
  Context context({.device = Device::cpu(), .threads = 1});
  const runtime::Queue host(context.executor(), Device::cpu(), "cva");
  std::int64_t done = 0;
  const auto cancel_at_item_25 = [&](std::int64_t i) {
    done = i + 1;
    if (i == 25) {
      context.cancel();
    }
  };
  EXPECT_EQ(error_of([&] { xva::validate_each(host, 1000, 10, cancel_at_item_25); }).code(), ErrorCode::cancelled);
  EXPECT_EQ(done, 30);
  const xva::Partition partition(host, 1000, 1);
  EXPECT_EQ(
      error_of([&] { partition.for_each(20, [&](std::int64_t, std::int64_t i) { cancel_at_item_25(i); }); }).code(),
      ErrorCode::cancelled);
  EXPECT_EQ(done, 40);
}

TEST(CvaPartition, VisitsEachItemOnceAndEachPartInOrder) {
  Context context({.device = Device::cpu(), .threads = 3});
  const runtime::Queue host(context.executor(), Device::cpu(), "cva");
  for (const std::int64_t count : {0, 1, 12, 13, 14, 100}) {
    const xva::Partition partition(host, count, 1);
    std::vector<std::int64_t> visits(partition.parts());
    partition.for_each(
        4, [&](std::int64_t part, std::int64_t i) { EXPECT_EQ(i, partition.first_of(part) + visits[part]++); });
    for (std::int64_t part = 0; part < partition.parts(); ++part) {
      EXPECT_EQ(partition.first_of(part) + visits[part], partition.first_of(part + 1));
    }
  }
}

}  // namespace
}  // namespace certa::testing
