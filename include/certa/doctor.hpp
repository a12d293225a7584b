// Lists the devices and diagnoses them, as the commands `certa devices` and `certa doctor` do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "certa/device.hpp"
#include "certa/error.hpp"

#pragma GCC visibility push(default)
namespace certa {

struct Property {
  std::string name;
  std::variant<bool, std::int64_t, std::string, std::vector<std::int64_t>> value;
};

struct DeviceInfo {
  Device device;
  std::string name;
  std::vector<Property> properties;
};

struct DeviceList {
  /// The CPU, then each GPU. Being listed does not mean that a GPU works: ask `doctor`.
  std::vector<DeviceInfo> devices;
  /// Why no GPU, or not every GPU, is listed.
  std::optional<Error> problem;
};

DeviceList devices();

/// One line of a diagnosis.
struct Finding {
  /// "cpu", "cuda" for the driver and this build, "cuda:N", or "library".
  std::string subject;
  /// "driver", "build", "device", a capability such as "price", or a library's name.
  std::string topic;
  std::string detail;
  /// Empty if all is well. For a device or a capability, that means it computed a known answer.
  std::optional<Error> problem;
};

struct Diagnosis {
  std::vector<Finding> findings;
  /// The device that a context would use.
  Device selected;
  /// Why that device does not work, if it does not.
  std::optional<Error> problem;
};

/// Probes every device and capability. The driver is questioned in child processes, each given
/// CERTA_DRIVER_TIMEOUT seconds (20 by default), unless this process has loaded it already.
Diagnosis doctor(Device wanted = Device::automatic());

}  // namespace certa
#pragma GCC visibility pop
