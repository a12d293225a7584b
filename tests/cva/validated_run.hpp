// The engine's own inputs for a run, for tests that call its parts.
#pragma once

#include "xva/simulation/run_inputs.hpp"

namespace certa::testing {

struct ValidatedRun {
  /// `run` must outlive it.
  explicit ValidatedRun(const CvaRun& run, ContextOptions options = {.device = Device::cpu(), .threads = 1})
      : context(std::move(options)),
        host(context.executor(), Device::cpu(), "cva"),
        market(run),
        model(run, market, host),
        credits(run, market, host),
        book(run, market, credits, host),
        inputs{.run = run,
               .market = market,
               .model = model,
               .credits = credits,
               .book = book,
               .points = run.simulation.paths / xva::scrambles,
               .host = host} {}

  Context context;
  const runtime::Queue host;
  const xva::Market market;
  const xva::Model model;
  const xva::Credits credits;
  const xva::Book book;
  const xva::RunInputs inputs;
};

}  // namespace certa::testing
