// The C++ side of python/calls.py, which loads it, so that both use the same copies of NVIDIA's libraries.
#include <map>

#include "certa/certa.hpp"
#include "cli/bench/timing.hpp"

/// The seconds of a call such as "device_sum", on the default stream as in Python.
extern "C" __attribute__((visibility("default"))) double time_call(const char* device, const char* call) {
  using namespace certa;
  Context context({.device = Device::parse(device), .stream = nullptr});
  const std::string_view name = call;
  const std::vector<double> ones(16, 1);
  const Array host = Array::borrow(const_cast<double*>(ones.data()), DType::float64, {4, 4});
  const Array x = name.starts_with("device") ? host.to_device(context) : host;
  const OptionBook book = benchmark_book();
  const std::map<std::string_view, std::function<void()>> calls{{"sum", [&] { sum(context, x); }},
                                                                {"matmul", [&] { matmul(context, x, x); }},
                                                                {"fft", [&] { fft(context, x); }},
                                                                {"book", [&] { price(context, book); }}};
  return cli::race({calls.at(name.substr(name.find('_') + 1))})[0];
}
