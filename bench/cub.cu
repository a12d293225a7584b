// A functor's sum against CUB's, whose memory is allocated beforehand; and the slicing of a long reduction.
//
// usage: certa_cub [--no-slicing]
#include <thrust/iterator/transform_iterator.h>

#include <cstdio>
#include <cub/device/device_reduce.cuh>
#include <thread>

#include "certa/certa.hpp"
#include "cli/bench/timing.hpp"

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

void measure_fused_sum(Context& context) {
  constexpr int count = 1 << 28;
  const Array x = transform(context, count, Noise{}).array;
  const Array total = Array::empty(context, DType::float64, {1});
  std::size_t bytes = 0;
  const auto by_cub = [&](void* scratch) {
    cub::DeviceReduce::Sum(scratch, bytes,
                           thrust::make_transform_iterator(static_cast<const double*>(x.data()), Bell{}),
                           static_cast<double*>(total.data()), count);
    cudaDeviceSynchronize();
  };
  by_cub(nullptr);
  const Array scratch = Array::empty(context, DType::uint8, {static_cast<std::int64_t>(bytes)});
  const auto times =
      cli::race({[&] { by_cub(scratch.data()); }, [&] { transform_reduce<double>(context, x, Bell{}, 0.0); }});
  std::printf("CUB %.3f ms, certa %.3f ms: %.3f times\n", 1e3 * times[0], 1e3 * times[1], times[1] / times[0]);
}

void measure_slicing(Context& context, int steps) {
  const IndexSpace space{10'000, 10'000};
  const auto [value, report, slices] = transform_reduce(context, space, Walk{steps}, 0.0);
  const bool repeats = transform_reduce(context, space, Walk{steps}, 0.0, Plus{}, {0.013}).value == value;
  std::printf("%d steps: %.2f s in %ld slices of at most %.0f ms; other slices give %s bits; ", steps, report.seconds,
              slices.count, 1e3 * slices.longest_seconds, repeats ? "the same" : "OTHER");
  const base::Stopwatch watch;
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
  certa::measure_fused_sum(context);
  if (argc == 1) {
    certa::measure_slicing(context, 600);
    certa::measure_slicing(context, 6000);
  }
}
