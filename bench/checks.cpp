// What the checks cost: certa's calls against the bare vendor's, on resident data and in turn.
//
// usage: certa_checks DEVICE
#include <fmt/core.h>

#include "certa/certa.hpp"
#include "core/hash.hpp"
#include "dense/check.hpp"
#include "dense/library.hpp"
#include "fft/transform.hpp"
#include "timing.hpp"

namespace certa {
namespace {

Array random_array(Context& context, DType dtype, const Shape& shape) {
  const Array array = Array::empty(dtype, shape);
  const std::uint64_t seed = core::fresh_seed();
  core::visit_floating(dtype, [&]<class T>(T) {
    const auto draw = [seed](std::int64_t i) { return 0x1p-63 * static_cast<double>(core::random_word(seed, i)) - 1; };
    for (std::int64_t i = 0, size = array.size(); i < size; ++i) {
      static_cast<T*>(array.data())[i] =
          math::narrow<T>(math::from_complex<math::Wide<T>>({draw(2 * i), draw(2 * i + 1)}));
    }
  });
  return array.to_device(context);
}

/// Medians. The bare call writes into memory that it already has, and waits for the device.
void compare(const std::string& label, Context& checked, Context& unchecked, int calls_together,
             const std::function<void(const core::Worker&)>& bare, const std::function<Report(Context&)>& call) {
  const std::vector<std::function<void()>> contenders{[&] {
                                                        const core::Worker worker(checked.executor(), checked.device(),
                                                                                  "bench", dense::dense_kernels);
                                                        bare(worker);
                                                        worker.wait();
                                                      },
                                                      [&] { call(checked); }, [&] { call(unchecked); }};
  const Report report = call(checked);
  const std::vector<double> times = race(contenders, 11, calls_together);
  fmt::print("{:<30} {:12.1f} {:12.1f} {:8.3f} {:8.3f}  {}\n", label, 1e6 * times[0], 1e6 * times[1],
             times[1] / times[0], times[2] / times[0], name(report.outcome));
}

void measure(Device device) {
  Context checked(device);
  Context unchecked({.device = device, .check = Check::off});
  const bool gpu = checked.device().is_cuda();
  fmt::print("{}\n{:<30} {:>12} {:>12} {:>8} {:>8}\n", checked.device_name(), "", "bare us", "checked us", "checked",
             "off");
  for (const std::int64_t n : gpu ? Shape{8192, 4096} : Shape{2048, 4}) {
    for (const DType dtype : {DType::float64, DType::float32}) {
      const Array a = random_array(checked, dtype, {n, n}), b = random_array(checked, dtype, {n, n}),
                  c = random_array(checked, dtype, {n, n});
      const dense::BlasCall bare{.routine = dense::Routine::gemm,
                                 .dtype = dtype,
                                 .m = n,
                                 .n = n,
                                 .k = n,
                                 .alpha = {1, 0},
                                 .a = {b.data(), n},
                                 .b = {a.data(), n},
                                 .c = {c.data(), n}};
      compare(
          fmt::format("GEMM {} {}", n, name(dtype)), checked, unchecked, n < 100 ? 1000 : 1,
          [&](const core::Worker& worker) { dense::call_vendor(worker, bare); },
          [&](Context& context) { return matmul(context, a, b).report; });
    }
  }
  for (const Shape& shape : gpu ? std::vector<Shape>{{1, 1 << 24}, {16384, 1024}, {1024, 16384}}
                                : std::vector<Shape>{{1, 1 << 20}, {1024, 1024}}) {
    const Array x = random_array(checked, DType::complex128, shape),
                y = Array::empty(checked, DType::complex128, shape);
    const fourier::Batch bare{fourier::Kind::complex, false, -1, {1, 1, shape[1]}, shape[0], 1, x.data(), y.data()};
    compare(
        fmt::format("FFT {} of {} complex128", shape[0], shape[1]), checked, unchecked, 1,
        [&](const core::Worker& worker) { fourier::call_vendor(worker, bare); },
        [&](Context& context) { return fft(context, x).report; });
  }
}

}  // namespace
}  // namespace certa

int main(int argc, char** argv) { certa::measure(certa::Device::parse(argc > 1 ? argv[1] : "auto")); }
