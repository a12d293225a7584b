// The bank's product done by cuBLAS, a date at a time with a separate reduction, beside certa's whole call.
// With an argument, one call of that row of `certa bench --workload cva`, for a profiler.
#include <fmt/core.h>

#include "certa/certa.hpp"
#include "timing.hpp"

namespace certa {
namespace {

constexpr const char* reduction = R"(
// A warp sums both signs of one set's values, with a lane for each scramble.
__global__ void reduce(const double* values, double* sums, int points) {
  const long long set = (blockIdx.x * 256LL + threadIdx.x) / 32;
  const double* own = values + set * points * 32 + threadIdx.x % 32;
  double net = 0, size = 0;
#pragma unroll 16
  for (int point = 0; point < points; ++point) {
    net += own[point * 32];
    size += fabs(own[point * 32]);
  }
  sums[set * 64 + threadIdx.x % 32] = (size + net) / 2;
  sums[set * 64 + 32 + threadIdx.x % 32] = (size - net) / 2;
})";

void compare_with_cublas() {
  constexpr std::int64_t sets = 10'000;
  constexpr std::int64_t points = 313;
  constexpr std::int64_t columns = 20;
  Context checked(Device::cuda());
  Context unchecked({.device = Device::cuda(), .check = Check::off});
  const auto filled = [&](const Shape& shape) {
    const Array array = Array::empty(DType::float64, shape);
    for (std::int64_t i = 0; i < array.size(); ++i) {
      array.values<double>()[i] = random_normal(1, 0, i);
    }
    return array.to_device(unchecked);
  };
  const Array weights = filled({sets, columns});
  const Array bonds = filled({columns, points * 32});
  const Array values = Array::empty(unchecked, DType::float64, {sets, points * 32});
  const Array sums = Array::empty(unchecked, DType::float64, {sets, 64});
  const UserKernel reduce(unchecked, reduction, "reduce");
  const CvaRun run = benchmark_bank();
  const auto by_cublas = [&] {
    for (int date = 0; date < 60; ++date) {
      gemm(unchecked, Op::none, Op::none, 1, weights, bonds, 0, values);
      reduce.launch(unchecked, LaunchSize::covering(sets * 32), {values, sums, points});
    }
  };
  const std::vector<double> seconds = race({[&] { cva(checked, run); }, by_cublas});
  fmt::print("{}\ncerta, from trades to results {:.1f} ms\ncuBLAS and a reduction, the product alone {:.1f} ms\n",
             checked.device_name(), 1e3 * seconds[0], 1e3 * seconds[1]);
}

void run_row(const std::string& row) {
  CvaRun run = benchmark_bank({.starts_on_any_day = row == "any", .collateral = row == "pfe"});
  run.outputs = {row == "pfe" ? std::optional(0.95) : std::nullopt, false, row == "sensitivities"};
  Context context;
  fmt::print("{:.1f} ms\n", 1e3 * cva(context, run).report.seconds);
}

}  // namespace
}  // namespace certa

int main(int argc, char** argv) { argc > 1 ? certa::run_row(argv[1]) : certa::compare_with_cublas(); }
