#include "support/support.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "platform/library.hpp"
#include "platform/target.hpp"

namespace certa::testing {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> split_row(const std::string& line) {
  std::vector<std::string> cells(1);
  bool in_quotes = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && !(in_quotes && line[i + 1] == '"')) {
      in_quotes = !in_quotes;
    } else if (line[i] == ',' && !in_quotes) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
      i += line[i] == '"' ? 1 : 0;
    }
  }
  return cells;
}

}  // namespace

void OnEachDevice::SetUp() {
  try {
    context_ = std::make_unique<Context>(GetParam());
  } catch (const Error& error) {
    ASSERT_EQ(std::getenv("CERTA_REQUIRE_GPU"), nullptr) << error.what();
    GTEST_SKIP() << "no GPU: " << name(error.code());
  }
}

void set_variable(const char* name, const std::string& value) {
#ifdef _WIN32
  _putenv_s(name, value.c_str());
#else
  value.empty() ? unsetenv(name) : setenv(name, value.c_str(), 1);
#endif
}

bool is_thorough() { return std::getenv("CERTA_THOROUGH") != nullptr; }

void on_each_instruction_set(const std::function<void()>& body) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

Error error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "no Error was thrown";
  return {ErrorCode::internal, "", ""};
}

fs::path fixture(const std::string& name) { return platform::own_folder().parent_path() / "fixtures" / name; }

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

Table parse_table(const std::string& text) {
  std::istringstream lines(text);
  std::string line;
  std::getline(lines, line);
  const std::vector<std::string> header = split_row(line);
  Table table;
  while (std::getline(lines, line)) {
    const std::vector<std::string> cells = split_row(line);
    auto& row = table.emplace_back();
    for (std::size_t i = 0; i < std::min(cells.size(), header.size()); ++i) {
      row[header[i]] = cells[i];
    }
  }
  return table;
}

std::string Ran::json(const std::string& pointer) const {
  const auto object = nlohmann::json::parse(out.substr(out.rfind('\n', out.size() - 2) + 1));
  const nlohmann::json& value = object.at(nlohmann::json::json_pointer(pointer));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Sandbox::Sandbox() {
  fs::path parent;
  do {
    parent = fs::temp_directory_path() / ("certa-test-" + std::to_string(std::random_device()()));
  } while (!fs::create_directory(parent));
  folder_ = parent / "files";
  fs::create_directory(folder_);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(folder_.parent_path(), ignored);
}

void Sandbox::write(const std::string& name, const std::string& text) const {
  std::ofstream(folder_ / name, std::ios::binary) << text;
}

std::vector<std::string> Sandbox::files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    names.push_back(entry.path().filename().string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Ran Sandbox::run(const std::string& command) const {
  if (platform::is_windows) {
    // GoogleTest ends a test at this exception, with the result that was recorded before it.
    [] { GTEST_SKIP() << "the rest needs a POSIX shell"; }();
    throw ::testing::AssertionException({::testing::TestPartResult::kSkip, __FILE__, __LINE__, ""});
  }
  // CERTA_COMMAND_FOLDER can hold another `certa` to test, such as one that starts certa.exe under Wine.
  const std::string line = "cd '" + folder_.string() + "' && PATH=${CERTA_COMMAND_FOLDER:+$CERTA_COMMAND_FOLDER:}'" +
                           platform::own_folder().string() + "':$PATH && (" + command + ") >../out 2>../err";
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor): the tests' own text.
  return {status >> 8 & 0xff, read_file(folder_ / "../out"), read_file(folder_ / "../err")};
}

}  // namespace certa::testing
