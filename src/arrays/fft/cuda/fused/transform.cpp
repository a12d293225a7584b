// Plans and launches the fused FFT, whose passes also add up the checksums of check/weights.hpp. pass.hpp describes it,
// and defines a pass, its radix and its tile. A name that ends in `_bits` is a base-2 logarithm.
#include "arrays/fft/cuda/fused/transform.hpp"

#include <array>
#include <bit>
#include <span>

#include "arrays/fft/backend.hpp"
#include "arrays/fft/check/check.hpp"
#include "arrays/fft/cuda/fused/kernel_list.hpp"

namespace certa::arrays::fft {
namespace {

/// The shortest transform takes one warp, and the longest takes three passes of radix 2^9.
constexpr int min_length_bits = 9;
constexpr int max_length_bits = 27;
/// A tile holds at most 2^12 points, in at most 16 columns.
constexpr int max_tile_bits = 12;
constexpr int max_tile_columns = 16;
/// Beyond this, two passes would leave a tile fewer than 4 columns, and so runs of less than 64 bytes in memory.
constexpr int max_two_pass_bits = 20;
/// cuFFT transforms this length in one pass, and these kernels would need two.
constexpr int length_bits_left_to_cufft = 13;

constexpr int log2_of(std::int64_t power) { return std::countr_zero(static_cast<std::uint64_t>(power)); }

/// The tile of each pass.
struct Tiles {
  std::array<Tile, 3> of_pass{};
  int passes = 0;

  constexpr std::span<const Tile> all() const { return std::span(of_pass).first(passes); }
};

/// Splits a length into radices that are as equal as they can be.
constexpr Tiles tiles_for(int length_bits) {
  if (length_bits <= max_tile_bits) {
    return {.of_pass = {Tile{.radix = 1 << length_bits, .columns = 1}}, .passes = 1};
  }
  Tiles tiles{.passes = length_bits <= max_two_pass_bits ? 2 : 3};
  int bits_left = length_bits;
  for (int pass = 0; pass < tiles.passes; ++pass) {
    const int passes_left = tiles.passes - pass;
    const int bits = (bits_left + passes_left - 1) / passes_left;
    tiles.of_pass[pass] = {.radix = 1 << bits, .columns = std::min(1 << (max_tile_bits - bits), max_tile_columns)};
    bits_left -= bits;
  }
  return tiles;
}

struct PassKernel {
  Tile tile;
  cuda::Kernel<Pass> kernel;
};

#define CERTA_PASS_KERNEL(radix, columns) PassKernel{{radix, columns}, fused::fft_pass_##radix##_##columns##_kernel},
constexpr std::array pass_kernels{CERTA_FFT_TILES(CERTA_PASS_KERNEL)};
#undef CERTA_PASS_KERNEL

constexpr auto find_kernel(Tile tile) {
  return std::find_if(pass_kernels.begin(), pass_kernels.end(), [&](const PassKernel& listed) {
    return listed.tile.radix == tile.radix && listed.tile.columns == tile.columns;
  });
}

constexpr bool is_fused_length(int length_bits) {
  return length_bits >= min_length_bits && length_bits <= max_length_bits && length_bits != length_bits_left_to_cufft;
}

constexpr bool every_tile_has_a_kernel() {
  for (int length_bits = 0; length_bits <= max_length_bits; ++length_bits) {
    const Tiles tiles = tiles_for(length_bits);
    for (const Tile tile : tiles.all()) {
      if (is_fused_length(length_bits) && find_kernel(tile) == pass_kernels.end()) {
        return false;
      }
    }
  }
  return true;
}
static_assert(every_tile_has_a_kernel(), "Add the missing tile to CERTA_FFT_TILES.");

}  // namespace

bool can_fuse(const runtime::Queue& queue, const Batch& batch) {
  // A smaller batch spends all its time in kernel launches, so fusing gains nothing.
  constexpr std::int64_t min_points = 1 << 16;
  const std::int64_t length = batch.lengths[2];
  const bool has_kernels = batch.kind == Kind::complex_to_complex && !batch.is_single && batch.rows() == 1 &&
                           std::has_single_bit(static_cast<std::uint64_t>(length)) && is_fused_length(log2_of(length));
  // Only Check::on is fused: `strict` keeps a check that shares no kernel with the transform, and `off` has no check.
  return has_kernels && batch.members * length >= min_points && queue.executor().options().check == Check::on;
}

void launch_pass(const runtime::Queue& queue, const Pass& pass, cuda::Grid grid) {
  queue.launch(find_kernel(pass.tile)->kernel, grid, pass);
}

runtime::CheckResult transform_fused(const runtime::Queue& queue, const Batch& batch, const PassLauncher& launcher) {
  const auto bytes = static_cast<std::int64_t>(batch.members * sizeof(CheckSums) + sizeof(FusedCheck));
  const std::shared_ptr<void> memory = queue.allocate(bytes);
  queue.zero(memory.get(), bytes);
  auto* const sums = static_cast<CheckSums*>(memory.get());
  auto* const check_on_device = reinterpret_cast<FusedCheck*>(sums + batch.members);

  const int length_bits = log2_of(batch.size());
  const Tiles tiles = tiles_for(length_bits);
  const std::int64_t points = batch.members * batch.size();
  int done_bits = 0;
  for (const Tile tile : tiles.all()) {
    const int radix_bits = log2_of(tile.radix);
    const bool is_first = done_bits == 0;
    const Pass pass{.batch = batch,
                    .tile = tile,
                    .is_first = is_first,
                    .is_last = done_bits + radix_bits == length_bits,
                    .length_bits = length_bits,
                    .stride_bits = is_first ? length_bits - radix_bits : done_bits,
                    .third_radix_bits = tiles.passes == 3 ? log2_of(tiles.of_pass[2].radix) : 0,
                    .sums = sums,
                    .check = check_on_device};
    launcher(
        queue, pass,
        {.blocks = static_cast<unsigned>(points / tile.points()), .threads = static_cast<unsigned>(tile.threads())});
    done_bits += radix_bits;
  }

  // The first pass has summed the input and the last the output, so each point must have been counted twice.
  cuda_backend.compare_check_sums(queue, batch, fixed_pole_allowance, sums, &check_on_device->result);
  const auto as_one_result = [points](const FusedCheck& found) {
    const bool is_whole = found.entries_summed == static_cast<std::uint64_t>(2 * points);
    return is_whole && found.stored_less_loaded == 0 ? found.result : runtime::CheckResult::exact(false);
  };
  if (queue.try_to_defer(check_on_device, as_one_result)) {
    return {};
  }
  const FusedCheck found = queue.read(check_on_device);
  queue.require_that(found.entries_summed == static_cast<std::uint64_t>(2 * points),
                     "a pass of the transform did not cover every entry");
  queue.require_that(found.stored_less_loaded == 0, "values changed in memory between two passes of the transform");
  return found.result;
}

}  // namespace certa::arrays::fft
