// Translates the flags and the ini file of the program CUDALucas into certa's options. FlagReader and read_ini gather
// settings under the ini file's keys, where a flag wins. Interpreter then converts them.
#include "cli/commands/mersenne/cudalucas_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <deque>

#include "io/files/whole_file.hpp"
#include "io/text/text.hpp"

namespace certa::cli {
namespace {

constexpr std::uintmax_t largest_ini_file = 1 << 20;
constexpr std::int64_t max_count = std::int64_t{1} << 53;
constexpr std::int64_t long_self_test_iterations = 10'000;

struct Setting {
  /// What messages call it: its flag, or its key and its place in the ini file.
  std::string name;
  std::string value;
};
/// Settings by the ini file's key, in lower case. A flag sets the key that it overrides.
using Settings = std::map<std::string, Setting>;

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

[[noreturn]] void refuse(const std::string& problem, const std::string& remedy = "See `certa cudalucas -h`.") {
  throw Error(ErrorCode::invalid_argument, "cudalucas: " + problem, remedy);
}

/// Why a key of CUDALucas's has no meaning for certa. It is empty for any other key.
std::string_view why_meaningless(std::string_view key) {
  static const std::map<std::string_view, std::string_view> reasons{
      {"threads", "certa's kernels have fixed shapes"},
      {"bigcarry", "carries always fit"},
      {"checkroundoffalliterations", "every iteration is checked anyway"},
      {"erroriterations", "every iteration is checked anyway"},
      {"errorlimit", "the limit is 0.4375, and an exact checksum backs it"},
      {"errorreset", "the round-off shown is the whole test's largest"},
      {"roundofftest", "the length grows by itself if round-off demands it"},
      {"interactive", "certa reads no keys; Ctrl-C saves and stops"},
      {"sleep", "use Polite"},
      {"sleepvalue", "use Polite"},
      {"politevalue", "polite bursts last 4 ms"},
      {"outputheader", "the table is the usual one"},
      {"outputstring", "the table is the usual one"}};
  return reasons.contains(key) ? reasons.at(key) : "";
}

class FlagReader {
 public:
  FlagReader(const std::vector<std::string>& words, CudaLucasSettings& settings)
      : words_(words.begin(), words.end()), settings_(settings) {}

  Settings read() {
    while (!words_.empty()) {
      read_word(take(""));
    }
    return given_;
  }

 private:
  std::string take(const std::string& flag) {
    if (words_.empty()) {
      refuse(fmt::format("{} needs a value", flag));
    }
    std::string word = words_.front();
    words_.pop_front();
    return word;
  }

  bool comes_number_up_to(std::size_t digits) const {
    return !words_.empty() && is_number(words_[0]) && words_[0].size() <= digits;
  }
  /// In 2.06, -i names the ini file. In 2.03 it takes no value, so an exponent or a work file may follow it.
  bool comes_ini_file() const {
    return !words_.empty() && !words_[0].starts_with('-') && !is_number(words_[0]) && !words_[0].ends_with(".txt");
  }

  void set(const std::string& key, const std::string& flag, const std::string& value) {
    given_[key] = {.name = flag, .value = value};
  }

  void read_word(const std::string& word) {
    static const std::map<std::string, std::string> with_values{
        {"-d", "devicenumber"}, {"-f", "fftlength"},  {"-c", "checkpointiterations"}, {"-x", "reportiterations"},
        {"-e", "errorlimit"},   {"-s", "savefolder"}, {"-polite", "polite"},          {"-threads", "threads"}};
    static const std::map<std::string, std::string> switches{{"-t", "checkroundoffalliterations"},
                                                             {"-k", "interactive"},
                                                             {"-info", "printdeviceinfo"},
                                                             {"-i", "printdeviceinfo"}};
    if (word == "-i" && comes_ini_file()) {
      set("ini", word, take(word));
    } else if (with_values.contains(word)) {
      set(with_values.at(word), word, take(word));
      if (word == "-s") {
        set("saveallcheckpoints", word, "1");
      } else if (word == "-threads" && comes_number_up_to(4) && std::has_single_bit(std::stoul(words_[0]))) {
        // This flag may take a second count of threads, which is a power of two and so no exponent.
        take(word);
      }
    } else if (switches.contains(word)) {
      set(switches.at(word), word, "1");
    } else if (word == "-r") {
      settings_.action = CudaLucasSettings::Action::self_test;
      const bool is_long = comes_number_up_to(1) && take(word) != "0";
      settings_.self_test_iterations = is_long ? long_self_test_iterations : 0;
    } else if (word == "-h" || word == "-v") {
      settings_.action = word == "-h" ? CudaLucasSettings::Action::help : CudaLucasSettings::Action::version;
    } else if (word == "-cufftbench" || word == "-threadbench" || word == "-memtest") {
      refuse(fmt::format("{} has no meaning here: certa has its own transforms, which need no tuning", word),
             word == "-memtest" ? "`certa mersenne --stress SECONDS` tests the hardware."
                                : "`certa mersenne --self-test` times every length.");
    } else if (word.starts_with('-')) {
      refuse(fmt::format("{} is no flag of CUDALucas 2.03 or 2.06", io::quoted(word)));
    } else if (given_.contains("input")) {
      refuse(fmt::format("both {} and {} were given", io::quoted(given_["input"].value), io::quoted(word)),
             "Give one exponent or one work file.");
    } else {
      set("input", "the exponent", word);
    }
  }

  std::deque<std::string> words_;
  CudaLucasSettings& settings_;
  Settings given_;
};

/// Returns an ini file's value without the quotes around it, or a comment after it.
std::string_view bare_value(std::string_view text) {
  const std::string_view value = io::trimmed(text);
  const std::size_t close = value.starts_with('"') || value.starts_with('\'') ? value.find(value[0], 1) : 0;
  if (close != 0 && close != std::string_view::npos) {
    if (const std::string_view rest = io::trimmed(value.substr(close + 1));
        rest.empty() || rest.find_first_of("#;") == 0) {
      return value.substr(1, close - 1);
    }
  }
  return io::trimmed(text.substr(0, std::min({text.find(" #"), text.find("\t#"), text.find(" ;"), text.find("\t;")})));
}

Settings read_ini(const std::string& path) {
  Settings settings;
  const std::string text = io::read_text(path, largest_ini_file);
  for (const io::Line& line : io::lines_of(text)) {
    if (line.text.empty() || std::string_view("#;[").find(line.text[0]) != std::string_view::npos) {
      continue;
    }
    const std::size_t equals = line.text.find('=');
    const std::string place = fmt::format("{}, line {}", path, line.number);
    if (equals == std::string_view::npos) {
      throw Error(ErrorCode::invalid_input, fmt::format("{}: {} has no =", place, io::quoted(line.text)),
                  "Write Key=value, or start a comment with #.");
    }
    const std::string_view key = io::trimmed(line.text.substr(0, equals));
    const std::string_view value = line.text.substr(equals + 1);
    // As in CUDALucas, the first of a key's lines holds.
    settings.emplace(io::keyword(key), Setting{fmt::format("{}: {}", place, key), std::string(bare_value(value))});
  }
  return settings;
}

/// Rounds an FFT length up to one that every device has. certa's lengths are 8 to 15 times a power of two, but below 8K
/// a GPU has only the powers of two.
std::int64_t next_length(std::int64_t length) {
  const auto floor = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(length));
  const std::int64_t step = floor < 8192 ? floor : floor / 8;
  return (length + step - 1) / step * step;
}

/// Turns the settings into certa's options. It removes each as it reads it, so those that remain are the unused ones.
class Interpreter {
 public:
  Interpreter(Settings given, CudaLucasSettings& settings) : given_(std::move(given)), settings_(settings) {}

  void apply() {
    MersenneWorkOptions& work = settings_.work;
    work.work_file = text("workfile", "worktodo.txt");
    work.results_file = text("resultsfile", settings_.is_2_03 ? "result.txt" : "results.txt");
    if (given_.contains("input") && is_number(given_["input"].value)) {
      work.task = {.test = MersenneTest::ll, .exponent = count("input", 0, 3, largest_mersenne_exponent)};
    }
    work.work_file = text("input", work.work_file.string());
    settings_.gpu =
        given_.contains("devicenumber") ? std::optional<int>(count("devicenumber", 0, 0, 1023)) : std::nullopt;
    settings_.prints_device = count("printdeviceinfo", 0) != 0;
    settings_.header_every = count("outputhinterval", settings_.header_every);

    MersenneOptions& each = work.each;
    each.checkpoint_every = count("checkpointiterations", 0);
    each.report_every = count("reportiterations", each.checkpoint_every);
    each.polite = count("polite", 0) != 0;
    const std::string archive = text("savefolder", "savefiles");
    each.archive = count("saveallcheckpoints", 0) != 0 ? archive : "";
    read_length();
    remark_on_the_rest();
  }

 private:
  /// A setting as an argument, so that its value is parsed and refused as that of any option is.
  struct Taken {
    std::string name;
    Arguments arguments;
  };

  Taken take(const std::string& key) {
    const auto node = given_.extract(key);
    std::map<std::string, std::string> values;
    if (node) {
      values[node.mapped().name] = node.mapped().value;
    }
    return {.name = node ? node.mapped().name : key, .arguments = Arguments(std::move(values))};
  }

  std::string text(const std::string& key, const std::string& otherwise) {
    const auto [name, arguments] = take(key);
    return arguments.text(name, otherwise);
  }

  std::int64_t count(const std::string& key, std::int64_t otherwise, std::int64_t least = 0,
                     std::int64_t greatest = max_count) {
    const auto [name, arguments] = take(key);
    return arguments.count(name, otherwise, least, greatest);
  }

  void read_length() {
    const auto [name, arguments] = take("fftlength");
    if (arguments.text(name, "0") != "0") {
      const std::int64_t asked = arguments.size(name, 0);
      const std::int64_t length = next_length(asked);
      settings_.work.each.fft_length = length;
      if (length != asked) {
        settings_.remarks.push_back(
            fmt::format("{}: certa has no transform of {} words, and takes the next, {}", name, asked, length));
      }
    }
  }

  void remark_on_the_rest() {
    for (const auto& [key, setting] : given_) {
      const std::string_view reason = why_meaningless(key);
      settings_.remarks.push_back(reason.empty() ? setting.name + " is no key that certa knows, and is ignored"
                                                 : fmt::format("{} has no meaning here: {}", setting.name, reason));
    }
  }

  Settings given_;
  CudaLucasSettings& settings_;
};

}  // namespace

CudaLucasSettings read_cudalucas_settings(const Arguments& arguments) {
  CudaLucasSettings settings;
  settings.work.ll_only = settings.work.each.resume_cudalucas = true;
  Settings given = FlagReader(arguments.own_words(), settings).read();
  const auto named = given.extract("ini");
  const std::string ini = named ? named.mapped().value : "CUDALucas.ini";
  if (named || io::is_there(ini)) {
    given.merge(read_ini(ini));
  }
  // Only the ini file of 2.03 has the key CheckRoundoffAllIterations, which the flag -t also sets.
  settings.is_2_03 = arguments.has("--as") ? arguments.choice("--as", {"2.06", "2.03"}) == 1
                                           : given.contains("checkroundoffalliterations");
  Interpreter(std::move(given), settings).apply();
  return settings;
}

}  // namespace certa::cli
