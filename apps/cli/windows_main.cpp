// The entry point on Windows, whose arguments are UTF-16. There certa.exe is also the helper that certa's own code
// starts (platform/windows/helper_process.hpp).
#include <algorithm>

#include "bridge/protocol.hpp"
#include "bridge/server.hpp"
#include "cli/program.hpp"
#include "cuda/guard.hpp"
#include "diagnosis/jobs.hpp"
#include "platform/windows/helper_process.hpp"

namespace certa::cli {
namespace {

int run_as_helper(const std::string& pipe_number, std::string_view name, const std::string& argument) {
  const platform::Handle pipe = platform::begin_as_helper(pipe_number);
  if (name == bridge::job_name) {
    bridge::serve(pipe.get(), argument);
  }
  for (const platform::ChildJob& job :
       {cuda::driver_trial_job, diagnosis::driver_job, diagnosis::gpu_job, diagnosis::library_job}) {
    if (job.name == name) {
      platform::answer_and_exit(pipe.get(), job.run(argument));
    }
  }
  return 2;
}

}  // namespace
}  // namespace certa::cli

int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> words(argc - 1);
  std::transform(argv + 1, argv + argc, words.begin(), certa::platform::utf8_of);
  const bool is_helper = words.size() == 4 && words[0] == certa::platform::helper_flag;
  return is_helper ? certa::cli::run_as_helper(words[1], words[2], words[3]) : certa::cli::run_program(words);
}
