// Compiles a user's kernel to a cubin with NVRTC. NVRTC gives the mangled name of each "name expression" that is
// registered beforehand. One is the kernel, and the other is the probe that reveals its parameters (signature.hpp).
#include "arrays/user_kernels/cuda/compiler.hpp"

#include <fmt/core.h>

#include "arrays/user_kernels/cuda/nvrtc_api.hpp"
#include "arrays/user_kernels/signature.hpp"
#include "certa/error.hpp"
#include "cuda/gpu.hpp"
#include "cuda/vendor.hpp"
#include "io/text/text.hpp"
#include "platform/library_search.hpp"

namespace certa::arrays::user_kernels {
namespace {

constexpr int oldest_architecture = 75;

/// NVRTC compiles the name expressions as if they were a file of this name, after the user's source.
constexpr std::string_view name_expressions_file = "__nv_name_map";

/// One of NVRTC's functions. It is looked up at each call, which costs nothing beside a compilation.
template <class... Parameters>
struct NvrtcFunction {
  const char* symbol;

  NvrtcStatus status(Parameters... arguments) const {
    void* const address = platform::require_symbol(cuda::vendor_library(cuda::Vendor::nvrtc).library, symbol);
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

std::string log_of(NvrtcProgram program) {
  std::size_t size = 0;
  nvrtc::get_log_size(program, &size);
  std::vector<char> terminated(size + 1);
  nvrtc::get_log(program, terminated.data());
  return std::string(io::trimmed(terminated.data()));
}

std::string cubin_of(NvrtcProgram program) {
  std::size_t size = 0;
  nvrtc::get_cubin_size(program, &size);
  std::string cubin(size, '\0');
  nvrtc::get_cubin(program, cubin.data());
  return cubin;
}

std::string mangled_name(NvrtcProgram program, const std::string& expression) {
  const char* symbol = nullptr;
  nvrtc::get_lowered_name(program, expression.c_str(), &symbol);
  return symbol;
}

[[noreturn]] void throw_compile_error(const std::string& log, const std::string& name, const std::string& file_name) {
  if (log.starts_with(name_expressions_file)) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{} has no single __global__ function {}", file_name, io::quoted(name)),
                "Give the name of one kernel, with its namespace and any template arguments.");
  }
  // Any errors in the name expressions only follow from those in the source.
  const std::string source_errors = log.substr(0, log.find(fmt::format("\n{}", name_expressions_file)));
  throw Error(ErrorCode::invalid_input, fmt::format("kernel {} does not compile:\n{}", io::quoted(name), source_errors),
              "Correct the lines or the flags shown.");
}

}  // namespace

int architecture_to_compile_for(const Context& context) {
  return context.device().is_cuda() ? cuda::compute_capability(context.device().index) : oldest_architecture;
}

const std::string& compiler_version() { return cuda::vendor_library(cuda::Vendor::nvrtc).version; }

Binary compile(const std::string& source, const std::string& name, const CompileOptions& options) {
  NvrtcProgram program = nullptr;
  nvrtc::create_program(&program, with_signature_probe(source).c_str(), options.file_name.c_str(), /*headers*/ 0,
                        nullptr, nullptr);
  const std::shared_ptr<void> owner(program, [](NvrtcProgram finished) { nvrtc::destroy_program.status(&finished); });
  const std::string probe = signature_probe_for(name);
  nvrtc::add_name_expression(program, name.c_str());
  nvrtc::add_name_expression(program, probe.c_str());

  std::vector<const char*> flags;
  flags.reserve(options.flags.size());
  for (const std::string& flag : options.flags) {
    flags.push_back(flag.c_str());
  }
  const NvrtcStatus status = nvrtc::compile_program.status(program, static_cast<int>(flags.size()), flags.data());
  const std::string log = log_of(program);
  if (status != nvrtc_success) {
    throw_compile_error(log, name, options.file_name);
  }
  return {.cubin = cubin_of(program),
          .symbol = mangled_name(program, name),
          .signature = mangled_name(program, probe),
          .log = log};
}

}  // namespace certa::arrays::user_kernels
