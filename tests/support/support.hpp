#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "certa/certa.hpp"

namespace certa::testing {

using ::testing::HasSubstr;
using ::testing::Not;

/// Runs one test body on the CPU and on the GPU. A missing GPU is a skip, or a failure if
/// CERTA_REQUIRE_GPU is set.
class OnEachDevice : public ::testing::TestWithParam<Device> {
 protected:
  void SetUp() override;
  Context& context() { return *context_; }

 private:
  std::unique_ptr<Context> context_;
};

#define CERTA_ON_DEVICES(Suite, ...)                                \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(__VA_ARGS__), \
                           [](const auto& instance) { return instance.param.is_cuda() ? "gpu" : "cpu"; })
#define CERTA_ON_EACH_DEVICE(Suite) CERTA_ON_DEVICES(Suite, Device::cpu(), Device::cuda())

/// Sets a variable of the environment. An empty value removes it.
void set_variable(const char* name, const std::string& value);

/// CERTA_THOROUGH widens some tests to sizes that take minutes.
bool is_thorough();

/// Runs `body` once for each instruction set that this processor and this build share.
void on_each_instruction_set(const std::function<void()>& body);

/// The Error that `action` throws. Not throwing fails the test.
Error error_of(const std::function<void()>& action);

std::filesystem::path fixture(const std::string& name);
std::string read_file(const std::filesystem::path& path);

/// A plain CSV text with a header, as one map for each row.
using Table = std::vector<std::map<std::string, std::string>>;
Table parse_table(const std::string& text);

struct Ran {
  int status;
  std::string out;
  std::string err;

  /// The value at a pointer such as "/error/code" in the last line of standard output.
  std::string json(const std::string& pointer) const;
};

/// A temporary folder in which the command runs.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }
  void write(const std::string& name, const std::string& text) const;
  std::vector<std::string> files() const;
  /// Runs a shell command line here, with `certa` on its PATH.
  Ran run(const std::string& command) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace certa::testing

namespace certa {
// NOLINTBEGIN(readability-identifier-naming): GoogleTest's name.
inline void PrintTo(Device device, std::ostream* out) { *out << to_string(device); }
inline void PrintTo(ErrorCode code, std::ostream* out) { *out << name(code); }
// NOLINTEND(readability-identifier-naming)
}  // namespace certa
