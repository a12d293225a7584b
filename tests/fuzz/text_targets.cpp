#include <fmt/core.h>

#include <cmath>
#include <sstream>

#include "arrays/user_kernels/launch_count.hpp"
#include "cli/commands/mersenne/cudalucas_settings.hpp"
#include "fuzz/targets.hpp"
#include "io/text/number.hpp"

namespace certa::fuzz {
namespace {

namespace fs = std::filesystem;

/// The parts are the ini file and the flags.
void read_settings(std::string_view bytes, const fs::path& folder) {
  const std::vector<std::string> parts = parts_of(bytes, 2);
  std::istringstream flags(parts[1]);
  std::vector<std::string> words{std::istream_iterator<std::string>(flags), {}};
  // No other ini file may be named.
  std::erase(words, "-i");
  words.insert(words.begin(), {"-i", put(folder / "CUDALucas.ini", parts[0]).string()});
  cli::read_cudalucas_settings(cli::Arguments({}, words));
}

/// The parts are a kernel's source and its name.
void count_launches(std::string_view bytes, const fs::path& /*folder*/) {
  const std::vector<std::string> parts = parts_of(bytes, 2);
  const std::string counted = arrays::user_kernels::with_launch_count(parts[0], parts[1]);
  require(std::ranges::count(counted, '\n') == std::ranges::count(parts[0], '\n') + 2, "the lines keep their numbers");
  auto rest = counted.begin();
  for (const char letter : parts[0]) {
    rest = std::find(rest, counted.end(), letter);
    require(rest++ != counted.end(), "the source is kept");
  }
}

/// The parts are a cell, and then a count, a real number, a size and a device as arguments.
void read_numbers(std::string_view bytes, const fs::path& /*folder*/) {
  const std::vector<std::string> parts = parts_of(bytes, 5);
  for (const char mark : {'\0', '.', ','}) {
    io::DecimalStyle style{mark == ',' ? ';' : ',', mark};
    style.observe(parts[1]);
    const io::Number number = io::parse_number(parts[0], style);
    if (number.fault == io::Number::Fault::none && !std::isnan(number.value)) {
      require(io::parse_number(fmt::format("{}", number.value), {.stated = '.'}).value == number.value,
              "what is printed reads back");
    }
  }
  const cli::Arguments given({{"n", parts[1]}, {"x", parts[2]}, {"--memory-limit", parts[3]}, {"--device", parts[4]}});
  require(std::abs(given.count("n", 0, -5000, 5000)) <= 5000, "a count is in its range");
  require(std::isfinite(given.real("x", 0)), "a number is finite");
  const ContextOptions options = given.context_options();
  require(options.memory_limit > 0, "a size is positive");
  require(Device::parse(to_string(options.device)) == options.device, "a device's name reads back");
}

}  // namespace

std::vector<Target> text_targets() {
  return {
      {"cudalucas_ini",
       {"# Note\r\n[main]\r\nDeviceNumber=0\r\nFFTLength=4000K # "
        "large\r\nPolite=1\r\nWorkFile=w.txt\r\nThreads=256\r\n",
        "SaveAllCheckpoints=1\nCheckpointIterations=10,000\nOutputHInterval=0\nOther=1\n\f-f 512 -s old -t 127",
        "\f-threads 256 128 -r 1 -info -polite 0 -c 100 -x 10 -d 1 work.txt"},
       read_settings},
      {"numbers",
       {"($1,234.50)\f1,000\f1e-6\f7.5MiB\fcuda:1", "\u22121\u00a0234,5%\f1e3\f5%\f4096\fauto",
        "1.234\f-7\f.5\f4 G\fcpu"},
       read_numbers},
      {"kernel_source",
       {"__global__ void add(double* x);\ntemplate <int N> __global__ void add(double* x) {\n  x[0] += N;\n}\fadd<2>"},
       count_launches}};
}

}  // namespace certa::fuzz
