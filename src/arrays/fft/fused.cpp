#include "arrays/fft/fused.hpp"

#include <fmt/core.h>

#include <bit>

#include "arrays/fft/check.hpp"

namespace certa::arrays::fft {

extern const base::Embedded pass_kernels;

namespace {

int log2_of(std::int64_t power) { return std::countr_zero(static_cast<std::uint64_t>(power)); }

/// Radices as equal as can be, in tiles of at most 4096 points. Each has a kernel in passes.cu.
std::vector<Tile> tiles_for(int length_bits) {
  if (length_bits <= 12) {
    return {{1 << length_bits, 1}};
  }
  std::vector<Tile> tiles;
  for (int left = length_bits <= 20 ? 2 : 3; left > 0; --left) {
    const int bits = (length_bits + left - 1) / left;
    tiles.push_back({1 << bits, std::min(4096 >> bits, 16)});
    length_bits -= bits;
  }
  return tiles;
}

}  // namespace

bool can_fuse(const runtime::Queue& queue, const Batch& batch) {
  const std::int64_t length = batch.lengths[2];
  // 8192 points take cuFFT one pass and these kernels two. A small batch's time is all in its launches.
  const bool pays = length >= 512 && length != 8192 && length <= 1 << 27 && batch.members * length >= 1 << 16;
  // The check reads the result in the cache, and leaves its way on to memory to ECC.
  return pays && std::has_single_bit(static_cast<std::uint64_t>(length)) && batch.size() == length &&
         batch.kind == Kind::complex && !batch.is_single && queue.on_gpu() &&
         queue.executor().options().check == Check::on && queue.executor().stream().gpu().has_ecc();
}

void launch_pass(const runtime::Queue& queue, const Pass& pass, cuda::Grid grid) {
  queue.executor().stream().launch(
      cuda::Kernel<Pass>{&pass_kernels, fmt::format("certa_fft_pass_{}_{}", pass.tile.radix, pass.tile.columns).c_str(),
                         grid.threads},
      grid, pass);
}

runtime::CheckResult transform_fused(const runtime::Queue& queue, const Batch& batch, const PassLauncher& launcher) {
  const int length_bits = log2_of(batch.size());
  const std::vector<Tile> tiles = tiles_for(length_bits);
  const std::int64_t entries = batch.members * batch.size();
  const auto bytes = static_cast<std::int64_t>(batch.members * sizeof(Sums) + sizeof(Tally));
  const std::shared_ptr<void> memory = queue.allocate(bytes);
  queue.zero(memory.get(), bytes);

  Pass pass{.batch = batch,
            .length_bits = length_bits,
            .third_bits = tiles.size() == 3 ? log2_of(tiles[2].radix) : 0,
            .sums = static_cast<Sums*>(memory.get()),
            .chirp = random_chirp(batch)};
  pass.tally = reinterpret_cast<Tally*>(pass.sums + batch.members);
  int done_bits = 0;
  for (const Tile& tile : tiles) {
    pass.tile = tile;
    pass.is_first = done_bits == 0;
    pass.stride_bits = pass.is_first ? length_bits - log2_of(tile.radix) : done_bits;
    done_bits += log2_of(tile.radix);
    pass.is_last = done_bits == length_bits;
    launcher(queue, pass,
             {static_cast<unsigned>(entries / tile.radix / tile.columns), static_cast<unsigned>(tile.threads())});
  }
  judge(queue, batch, pass.chirp, pass.sums, &pass.tally->findings);
  const Tally tally = queue.read(pass.tally);
  queue.require_that(tally.entries == static_cast<std::uint64_t>(2 * entries), "a kernel did not run");
  queue.require_that(tally.imbalance == 0, "values changed between two passes");
  return tally.findings;
}

}  // namespace certa::arrays::fft
