// The C++ side of python/calls.py, which loads it, so that both use the same copies of NVIDIA's libraries.
#include <map>

#include "certa/certa.hpp"
#include "cli/bench/timing.hpp"

/// The median seconds of `count` calls such as "device_sum". Calls share one context, on the first `device` named and
/// on the default stream, as Python's do.
extern "C" __attribute__((visibility("default"))) double time_call(const char* device, const char* call, int count) {
  using namespace certa;
  // Never destroyed, as the driver may be gone by then.
  static Context& context = *new Context({.device = Device::parse(device), .stream = nullptr});
  static const OptionBook book = benchmark_book();
  const std::string_view name = call;
  const std::vector<double> ones(16, 1);
  const Array host = Array::borrow(const_cast<double*>(ones.data()), DType::float64, {4, 4});
  const Array x = name.starts_with("device") ? host.to_device(context) : host;
  const std::map<std::string_view, std::function<void()>> calls{{"sum", [&] { sum(context, x); }},
                                                                {"matmul", [&] { matmul(context, x, x); }},
                                                                {"fft", [&] { fft(context, x); }},
                                                                {"book", [&] { price(context, book); }}};
  return cli::race({calls.at(name.substr(name.find('_') + 1))},
                   {.rounds = static_cast<std::size_t>(count), .seconds = 0})[0];
}
