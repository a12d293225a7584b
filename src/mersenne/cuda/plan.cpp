#include "mersenne/cuda/plan.hpp"

#include <algorithm>
#include <cmath>

namespace certa::mersenne {
namespace {

/// The column kernels' own arrays.
constexpr int static_shared_bytes = 512;

double cost(const GpuPlan& plan) {
  return (plan.middle > 1 ? 10 : 0) + std::abs(std::log2(1.4 * plan.columns().length() / plan.rows().length()));
}

}  // namespace

std::vector<GpuPlan> gpu_plans(std::int64_t shared_memory) {
  std::vector<GpuPlan> plans;
  for (int family = 0; family < column_families; ++family) {
    for (int member = 0; member < column_members(family); ++member) {
      for (int row = 0; row < row_shapes; ++row) {
        for (const int middle : {1, 2, 4, 8, 16, 32}) {
          const GpuPlan plan{family, member, middle, row};
          const int shared = std::max(plan.columns().shared_bytes() + static_shared_bytes, plan.rows().shared_bytes());
          if (shared <= shared_memory && plan.length() <= longest_length &&
              (middle == 1 || plan.rows().length() >= 1024)) {
            plans.push_back(plan);
          }
        }
      }
    }
  }
  std::stable_sort(plans.begin(), plans.end(), [](const GpuPlan& a, const GpuPlan& b) {
    return a.length() != b.length() ? a.length() < b.length() : cost(a) < cost(b);
  });
  return plans;
}

std::vector<GpuPlan> best_gpu_plans(std::int64_t shared_memory) {
  std::vector<GpuPlan> plans = gpu_plans(shared_memory);
  const auto same_length = [](const GpuPlan& a, const GpuPlan& b) { return a.length() == b.length(); };
  plans.erase(std::unique(plans.begin(), plans.end(), same_length), plans.end());
  return plans;
}

}  // namespace certa::mersenne
