// Lists the GPU's plans (plan.hpp) that fit its shared memory, and ranks those of each transform length.
#include "mersenne/cuda/plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "mersenne/arithmetic/lengths.hpp"

namespace certa::mersenne {
namespace {

/// An upper bound on the shared memory that a column kernel declares itself.
constexpr int static_shared_bytes = 512;
/// A middle stage, which cuts long rows into short ones, is worth its two passes only if the short rows are near the
/// longest that a block can take.
constexpr int min_row_length_with_middle = 1024;

/// The kernels for lengths above the previous entry's, and up to `up_to_length` words. The other two fields index the
/// tables of `column_shape` and `row_shape` (shapes.hpp), and the length then fixes the family's member.
struct Favourite {
  std::int64_t up_to_length;
  int column_family;
  int row_index;
};

/// The fastest pair of kernels for each range of lengths, as `certa_lengths` measured them on an H100.
constexpr std::array<Favourite, 14> favourites{{
    {16 << 10, 0, 1},
    {32 << 10, 5, 0},
    {64 << 10, 1, 1},
    {128 << 10, 5, 1},
    {256 << 10, 1, 2},
    {512 << 10, 5, 2},
    {1 << 20, 5, 3},
    {1536 << 10, 3, 3},
    {2 << 20, 2, 4},
    {3584 << 10, 3, 4},
    {4 << 20, 2, 5},
    {8 << 20, 3, 5},
    {16 << 20, 4, 5},
    {32 << 20, 4, 6},
}};

/// Ranks the plans of one length. The favourite costs 0. Any other costs the sum of three penalties: for a middle
/// stage, which outweighs the rest; for each factor of 2 by which the FFT along the rows is off 1.4 times the length of
/// that down the columns; and for few columns in a block, as it takes four to read whole cache lines (arguments.hpp).
/// `columns()` is the shape of the column pass, so its length is the matrix's height.
double cost(const GpuPlan& plan) {
  const auto* favourite = std::find_if(favourites.begin(), favourites.end(),
                                       [&](const Favourite& range) { return plan.length() <= range.up_to_length; });
  if (favourite != favourites.end() && favourite->column_family == plan.column_family &&
      favourite->row_index == plan.row_index && plan.middle == 1) {
    return 0;
  }
  const double for_passes = plan.middle > 1 ? 20 : 1;
  const double for_aspect = std::abs(std::log2(1.4 * plan.columns().length() / plan.rows().length()));
  return for_passes + for_aspect + 1.0 / plan.columns().columns;
}

bool is_usable(const GpuPlan& plan, std::int64_t shared_memory) {
  const int needed = std::max(plan.columns().shared_bytes() + static_shared_bytes, plan.rows().shared_bytes());
  return needed <= shared_memory && plan.length() <= max_length &&
         (plan.middle == 1 || plan.rows().length() >= min_row_length_with_middle);
}

}  // namespace

std::vector<GpuPlan> gpu_plans(std::int64_t shared_memory) {
  std::vector<GpuPlan> plans;
  for (int family = 0; family < column_families; ++family) {
    for (int member = 0; member < column_members(family); ++member) {
      for (int row = 0; row < row_shapes; ++row) {
        for (const int middle : {1, 2, 4, 8, 16, 32}) {
          const GpuPlan plan{.column_family = family, .column_member = member, .middle = middle, .row_index = row};
          if (is_usable(plan, shared_memory)) {
            plans.push_back(plan);
          }
        }
      }
    }
  }
  const auto rank = [](const GpuPlan& plan) {
    return std::tuple(plan.length(), cost(plan), plan.column_family, plan.row_index);
  };
  std::sort(plans.begin(), plans.end(), [&](const GpuPlan& a, const GpuPlan& b) { return rank(a) < rank(b); });
  return plans;
}

std::vector<GpuPlan> best_gpu_plans(std::int64_t shared_memory) {
  std::vector<GpuPlan> plans = gpu_plans(shared_memory);
  const auto same_length = [](const GpuPlan& a, const GpuPlan& b) { return a.length() == b.length(); };
  plans.erase(std::unique(plans.begin(), plans.end(), same_length), plans.end());
  return plans;
}

}  // namespace certa::mersenne
