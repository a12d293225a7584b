// Runs the product of a chunk's weights and columns, and its transpose, with the kernels that suit the device.
#include "xva/chunk_run.hpp"
#include "xva/product_tasks.hpp"

namespace certa::xva {

std::int64_t ChunkRun::value_cost() const {
  const Sheet& dates = product_.dates;
  return dates.width + 3 + timelines_.front().entry_count / (std::int64_t{chunk_.set_count} * dates.stages);
}

void ChunkRun::multiply() const {
  const auto launch = [&](const auto& task) { runner_.on_gpu(task, task.items(), value_cost() * task.item_values); };
  if (!runner_.queue().on_gpu()) {
    multiply_on_cpu();
  } else if (claim_table_) {
    multiply_on_tensor_cores();
  } else if (product_.has_collateral()) {
    const StageRange stages = product_.dates.filled;
    for (int first = stages.first; first < stages.end(); first += collateral_stages) {
      const int end = std::min(first + collateral_stages, stages.end());
      product_.integrates ? launch(IntegrateWithCollateral{{product_, first, end}})
                          : launch(ExposeWithCollateral{{product_, first, end}});
    }
  } else if (product_.integrates) {
    product_.keeps_paths() ? launch(IntegrateAndKeep{{product_}}) : launch(IntegrateExposure{{product_}});
  } else if (product_.keeps_paths()) {
    launch(ExposeAndKeep{{product_}});
  } else if (product_.dates.entries != nullptr) {
    launch(ExposeEntries{{product_}});
  } else {
    launch(ExposeDense{{product_}});
  }
}

/// Threads take different sets. They also take different stages or, where collateral links the stages, different
/// scrambles.
void ChunkRun::multiply_on_cpu() const {
  const StageRange stages = product_.dates.filled;
  const int parts = product_.has_collateral() ? scrambles / line_scrambles : stages.count;
  // Up to 16 groups share the cost of bringing the columns into the cache, if that leaves work for every thread.
  const int run = std::clamp(product_.dates.groups * parts / (4 * runner_.threads()), 1, 16) * group_size;
  const int runs = (chunk_.set_count + run - 1) / run;
  const auto expose_run = [&](std::int64_t item) {
    const int part = static_cast<int>(item / runs);
    const int first = static_cast<int>(item % runs) * run;
    const int end = std::min(first + run, chunk_.set_count);
    product_.has_collateral() ? expose_with_collateral_on_cpu(product_, part * line_scrambles, first, end)
                              : expose_on_cpu(product_, stages.first + part, first, end);
  };
  runner_.on_cpu(expose_run, std::int64_t{runs} * parts,
                 value_cost() * run * product_.batch.paths() / 4 * stages.count / parts);
}

/// Tensor cores take every column of a stage, where the plain kernels take only a set's own entries. On an H100 a
/// column costs the tensor cores about a third of what a dense column costs the plain kernels, and a sixth of what an
/// entry does.
bool ChunkRun::are_tensor_cores_faster() const {
  const PlacedTimeline& placed = timelines_.front();
  return std::ssize(placed.timeline.sparse) <
         2 * std::int64_t{placed.sheet.width} * placed.sheet.stages + 6 * placed.entry_count / chunk_.set_count;
}

void ChunkRun::make_room_for_streams() {
  const std::int64_t tiles = std::ssize(timelines_) * shape_.stages * Batch{0, shape_.points}.strata();
  const int max_steps = Streams::steps_for(
      std::max(timelines_.front().timeline.max_columns(1), timelines_.back().timeline.max_columns(1)));
  streams_ = {.count = 0,
              .tiles = 0,
              .max_steps = max_steps,
              .first_steps = arena_.make<int>(2 * tiles),
              .columns = arena_.make<const double*>(tiles * max_steps * step_terms),
              .weights = arena_.make<TermWeights>(tiles * max_steps * step_terms),
              .values = arena_.make<double>(tiles * max_steps * PackTerms::pairs * 2)};
}

Streams ChunkRun::fill_streams() const {
  const auto source_of = [](const PlacedTimeline& placed) {
    return ListTerms::Source{placed.sheet, placed.claims, placed.first_columns};
  };
  const int sources = static_cast<int>(timelines_.size());
  Streams streams = streams_;
  streams.count = product_.dates.filled.count * sources;
  streams.tiles = product_.batch.strata();
  if (product_.has_collateral()) {
    std::swap(streams.count, streams.tiles);
  }
  const std::int64_t tiles = std::int64_t{streams.count} * streams.tiles;
  ListTerms list{.sources = {source_of(timelines_.back()), source_of(timelines_.front())},
                 .source_count = sources,
                 .has_collateral = product_.has_collateral(),
                 .batch = product_.batch,
                 .streams = streams,
                 .are_placed = false};
  runner_.on_gpu(list, tiles, streams.max_steps);
  runner_.on_gpu(PlaceTiles{streams}, streams.count, streams.tiles);
  list.are_placed = true;
  runner_.on_gpu(list, tiles, streams.max_steps);
  runner_.on_gpu(PackTerms{streams}, tiles * PackTerms::pairs, streams.max_steps);
  return streams;
}

void ChunkRun::multiply_on_tensor_cores() const {
  TensorProduct task{product_, fill_streams()};
  std::string name = product_.integrates ? "tensor_integrate" : "tensor_expose";
  name += product_.has_collateral() ? "_with_collateral" : product_.keeps_paths() ? "_and_keep" : "";
  // Slices are sized for the slowest card, and a card with these tensor cores is over 64 times as fast.
  const std::int64_t block_cost =
      std::int64_t{task.streams.tiles} * task.streams.max_steps * 2 * step_pairs * TensorProduct::block_sets / 64;
  runner_.in_slices(task.blocks(), block_cost, [&](std::int64_t first, std::int64_t count) {
    task.first_block = first;
    runner_.queue().launch(
        cuda::Kernel<TensorProduct>{&kernel_image, ("certa_" + name).c_str(), TensorProduct::threads},
        {static_cast<unsigned>(count), TensorProduct::threads}, task);
  });
}

void ChunkRun::transpose() const {
  const Sheet& dates = product_.dates;
  const TransposeProduct task{{product_, dense_adjoints_}};
  const std::int64_t points = product_.batch.points;
  if (runner_.queue().on_gpu()) {
    runner_.on_gpu(task, task.items(), std::int64_t{group_size} * adjoint_columns * points);
  } else {
    const auto transpose_group = [&](std::int64_t item) {
      transpose_product_on_cpu(task.adjoint, dates.filled.first + static_cast<int>(item / dates.groups),
                               static_cast<int>(item % dates.groups));
    };
    runner_.on_cpu(transpose_group, std::int64_t{dates.filled.count} * dates.groups,
                   std::int64_t{group_size} * dates.width * points * scrambles / 4);
  }
  if (dates.entries != nullptr) {
    const std::int64_t cells = std::int64_t{dates.stages} * chunk_.set_count;
    runner_.run(TransposeEntries{product_, chunk_.set_count, entry_adjoints_},
                std::int64_t{dates.filled.count} * chunk_.set_count * scrambles,
                points * (1 + timelines_.front().entry_count / cells));
  }
}

}  // namespace certa::xva
