// Converts a Device to and from its name, such as "cuda:1".
#include "certa/device.hpp"

#include <fmt/core.h>

#include <charconv>

#include "certa/error.hpp"

namespace certa {

Device Device::parse(std::string_view text) {
  for (const Device device : {automatic(), cpu()}) {
    if (text == to_string(device)) {
      return device;
    }
  }
  if (text == "cuda") {
    return cuda();
  }
  if (constexpr std::string_view prefix = "cuda:"; text.starts_with(prefix)) {
    int index = -1;
    const auto [end, failure] = std::from_chars(text.begin() + prefix.size(), text.end(), index);
    if (failure == std::errc{} && end == text.end() && index >= 0) {
      return cuda(index);
    }
  }
  throw Error(ErrorCode::invalid_argument, fmt::format("'{}' is not a device", text),
              "Use auto, cpu, cuda or cuda:N. `certa devices` lists the GPUs.");
}

std::string to_string(Device device) {
  if (device.is_cuda()) {
    return fmt::format("cuda:{}", device.index);
  }
  return device == Device::cpu() ? "cpu" : "auto";
}

}  // namespace certa
