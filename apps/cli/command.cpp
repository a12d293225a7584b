// The list of commands, and the options that all of them take.
#include "cli/command.hpp"

#include "runtime/names.hpp"

namespace certa::cli {

std::vector<std::string> Parameter::spellings() const {
  const std::size_t comma = names.find(',');
  return comma == std::string::npos ? std::vector{names} : std::vector{names.substr(0, comma), names.substr(comma + 1)};
}

std::vector<Command> all_commands() {
  return {doctor_command(),       devices_command(),   bench_command(),      price_command(),
          cva_command(),          matmul_command(),    fft_command(),        spmv_command(),
          reduce_command(),       scan_command(),      sort_command(),       mersenne_command(),
          verify_proof_command(), cudalucas_command(), completion_command(), man_command()};
}

std::vector<Parameter> common_parameters() {
  return {{"--device",
           "DEVICE",
           "auto (default), cpu, cuda or cuda:N. A named device is never swapped for another",
           {"auto", "cpu", "cuda"}},
          {"--threads", "N", "CPU threads (default: one per core)"},
          {"--memory-limit", "SIZE", "Largest working memory on the device, such as 512M or 4G"},
          {"--check", "MODE", "on (default), off, or strict, which is slower and checks FFTs by a separate pass",
           base::all_names<Check>()},
          {"--json", "", "End standard output with the report as one JSON object"}};
}

}  // namespace certa::cli
