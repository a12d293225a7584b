// The calls of NVRTC. See nvrtc.hpp.
#include "cuda/nvrtc.hpp"

#include <fmt/core.h>

#include <memory>

#include "certa/error.hpp"
#include "cuda/imitation.hpp"
#include "cuda/nvrtc_api.hpp"
#include "cuda/vendor.hpp"
#include "platform/library_search.hpp"

namespace certa::cuda {
namespace {

/// One of NVRTC's functions. It is looked up at each call, which costs nothing beside a compilation.
template <class... Parameters>
struct NvrtcFunction {
  const char* symbol;

  NvrtcStatus status(Parameters... arguments) const {
    void* const address = platform::require_symbol(vendor_library(Vendor::nvrtc).library, symbol);
    return reinterpret_cast<NvrtcStatus (*)(Parameters...)>(address)(arguments...);
  }

  void operator()(Parameters... arguments) const {
    if (const NvrtcStatus result = status(arguments...); result != nvrtc_success) {
      throw Error(ErrorCode::cuda_error, fmt::format("compiling a kernel: {} failed with status {}", symbol, result),
                  "Run `certa doctor`.");
    }
  }
};

namespace nvrtc {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and types.
#define CERTA_DEFINE_NVRTC_FUNCTION(name, symbol, ...) constexpr NvrtcFunction<__VA_ARGS__> name{#symbol};
CERTA_NVRTC_FUNCTIONS(CERTA_DEFINE_NVRTC_FUNCTION)
#undef CERTA_DEFINE_NVRTC_FUNCTION
}  // namespace nvrtc

/// Reads one of a compilation's outputs, for each of which NVRTC has a function that gives the size and one that
/// copies.
std::string output_of(NvrtcProgram program, NvrtcFunction<NvrtcProgram, std::size_t*> get_size,
                      NvrtcFunction<NvrtcProgram, char*> get_bytes) {
  std::size_t size = 0;
  get_size(program, &size);
  std::string bytes(size, '\0');
  get_bytes(program, bytes.data());
  return bytes;
}

std::string log_of(NvrtcProgram program) {
  const std::string terminated = output_of(program, nvrtc::get_log_size, nvrtc::get_log);
  const std::string log = terminated.substr(0, terminated.find('\0'));
  // NVRTC 12.9 begins every log for a card before Turing with this line, and has no option to leave it out.
  return log.starts_with("nvrtc: warning: Architectures prior to") ? log.substr(log.find('\n') + 1) : log;
}

std::shared_ptr<void> make_program(const SourceToCompile& source) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const HeaderText& header : source.headers) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  NvrtcProgram program = nullptr;
  nvrtc::create_program(&program, source.text.c_str(), source.file_name.c_str(), static_cast<int>(names.size()),
                        texts.data(), names.data());
  return {program, [](NvrtcProgram finished) { nvrtc::destroy_program.status(&finished); }};
}

}  // namespace

SourceToCompile own_source(std::string text, int architecture, std::span<const HeaderText> headers) {
  SourceToCompile source{
      .text = std::move(text),
      .file_name = "fused.cu",
      .flags = {fmt::format("-arch=sm_{}", architecture), "-std=c++20", "--device-int128", "-default-device"},
      .headers = {headers.begin(), headers.end()}};
  // NVRTC has no standard library.
  for (const char* const name : {"cmath", "cstdint", "cstring", "numeric", "type_traits"}) {
    source.headers.push_back({.name = name, .text = "#include \"cuda/standard_library.cuh\"\n"});
  }
  return source;
}

Compilation compile_source(const SourceToCompile& source) {
  const std::shared_ptr<void> program = make_program(source);
  for (const std::string& expression : source.name_expressions) {
    nvrtc::add_name_expression(program.get(), expression.c_str());
  }
  std::vector<const char*> flags;
  flags.reserve(source.flags.size());
  for (const std::string& flag : source.flags) {
    flags.push_back(flag.c_str());
  }
  const NvrtcStatus status = nvrtc::compile_program.status(program.get(), static_cast<int>(flags.size()), flags.data());
  Compilation compiled{.cubin = {}, .mangled_names = {}, .log = log_of(program.get())};
  if (status == nvrtc_success) {
    // The real card cannot run an imitated one's machine code, but its driver can compile the PTX.
    compiled.cubin = is_imitating() ? output_of(program.get(), nvrtc::get_ptx_size, nvrtc::get_ptx)
                                    : output_of(program.get(), nvrtc::get_cubin_size, nvrtc::get_cubin);
    for (const std::string& expression : source.name_expressions) {
      const char* symbol = nullptr;
      nvrtc::get_lowered_name(program.get(), expression.c_str(), &symbol);
      compiled.mangled_names.emplace_back(symbol);
    }
  }
  return compiled;
}

}  // namespace certa::cuda
