// The GPU's primitives against CUB's, whose memory is allocated beforehand; and the slicing of a long reduction.
//
// usage: certa_cub [--no-slicing]
#include <thrust/iterator/transform_iterator.h>

#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thread>

#include "certa/certa.hpp"
#include "timing.hpp"

namespace certa {
namespace {

struct Noise {
  CERTA_HOST_DEVICE double operator()(std::int64_t i) const { return random_normal(1, 0, i); }
};

struct Bell {
  CERTA_HOST_DEVICE double operator()(double x) const { return std::exp(-x * x) * x; }
};

struct Walk {
  int steps;

  CERTA_HOST_DEVICE double operator()(std::int64_t item, std::int64_t path) const {
    double rate = 1;
    for (int k = 0; k < steps; ++k) {
      rate *= std::exp(0.01 * random_normal(item, path, k));
    }
    return rate;
  }
};

template <class Peer>
void compare(const char* label, Context& checked, const Peer& peer, const std::function<void(Context&)>& call) {
  Context unchecked({.device = checked.device(), .check = Check::off});
  std::size_t bytes = 0;
  peer(nullptr, bytes);
  const Array scratch = Array::empty(checked, DType::uint8, {static_cast<std::int64_t>(bytes)});
  const auto times = race({[&] { peer(scratch.data(), bytes), cudaDeviceSynchronize(); }, [&] { call(checked); },
                           [&] { call(unchecked); }});
  std::printf("%-10s CUB %7.3f ms, certa %7.3f ms: %.3f times, or %.3f unchecked\n", label, 1e3 * times[0],
              1e3 * times[1], times[1] / times[0], times[2] / times[0]);
}

void measure_primitives(Context& context) {
  constexpr int count = 1 << 28;
  const Array x = transform(context, count, Noise{}).array;
  const Array y = Array::empty(context, DType::float64, {count});
  const auto* const in = static_cast<const double*>(x.data());
  auto* const out = static_cast<double*>(y.data());
  compare(
      "sum", context,
      [&](void* scratch, std::size_t& bytes) { cub::DeviceReduce::Sum(scratch, bytes, in, out, count); },
      [&](Context& on) { sum(on, x); });
  compare(
      "fused sum", context,
      [&](void* scratch, std::size_t& bytes) {
        cub::DeviceReduce::Sum(scratch, bytes, thrust::make_transform_iterator(in, Bell{}), out, count);
      },
      [&](Context& on) { transform_reduce<double>(on, x, Bell{}, 0.0); });
  compare(
      "scan", context,
      [&](void* scratch, std::size_t& bytes) { cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, count); },
      [&](Context& on) { scan(on, Scan::sum, x); });
  compare(
      "sort", context,
      [&](void* scratch, std::size_t& bytes) { cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, count); },
      [&](Context& on) { sort(on, x); });
}

void measure_slicing(Context& context, int steps) {
  const IndexSpace space{10'000, 10'000};
  const auto [value, report, slices] = transform_reduce(context, space, Walk{steps}, 0.0);
  const bool repeats = transform_reduce(context, space, Walk{steps}, 0.0, Plus{}, {0.013}).value == value;
  std::printf("%d steps: %.2f s in %ld slices of at most %.0f ms; other slices give %s bits; ", steps, report.seconds,
              slices.count, 1e3 * slices.longest_seconds, repeats ? "the same" : "OTHER");
  const core::Stopwatch watch;
  double cancelled_at = 0;
  std::thread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(310));
    cancelled_at = watch.seconds();
    context.cancel();
  });
  try {
    transform_reduce(context, space, Walk{steps}, 0.0);
  } catch (const Error& error) {
    std::printf("%s, ", error.message().c_str());
  }
  const double stopped_at = watch.seconds();
  canceller.join();
  std::printf("%.0f ms after the request\n", 1e3 * (stopped_at - cancelled_at));
}

}  // namespace
}  // namespace certa

int main(int argc, char** /*argv*/) {
  certa::Context context(certa::Device::cuda());
  std::printf("%s\n", context.device_name().c_str());
  certa::measure_primitives(context);
  if (argc == 1) {
    certa::measure_slicing(context, 600);
    certa::measure_slicing(context, 6000);
  }
}
