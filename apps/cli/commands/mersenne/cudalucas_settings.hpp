// CUDALucas's flags and its CUDALucas.ini, in certa's terms.
#pragma once

#include "certa/mersenne_work.hpp"
#include "cli/command.hpp"

namespace certa::cli {

struct CudaLucasSettings {
  enum class Action { work, self_test, help, version };

  Action action = Action::work;
  MersenneWorkOptions work{};
  std::optional<int> gpu{};
  bool prints_device = false;
  /// Print the lines of 2.03, and not those of 2.06.
  bool is_2_03 = false;
  /// The rows between two headers of 2.06's table. 0 prints plain lines instead of a table.
  std::int64_t header_every = 19;
  /// The self-test's iterations at each length. 0 is the short self-test.
  std::int64_t self_test_iterations = 0;
  /// A message for each setting that certa ignores or changes.
  std::vector<std::string> remarks{};
};

CudaLucasSettings read_cudalucas_settings(const Arguments& arguments);

}  // namespace certa::cli
