#include <cxxabi.h>
#include <fmt/format.h>

#include "arrays/user_kernels/compiled.hpp"
#include "cuda/gpu.hpp"
#include "cuda/vendor.hpp"
#include "io/text.hpp"
#include "platform/library_search.hpp"
#include "runtime/executor.hpp"

namespace certa {
namespace arrays::user_kernels {
namespace {

constexpr int oldest_architecture = 75;

template <class... Arguments>
int nvrtc_status(const char* name, Arguments... arguments) {
  return platform::call_symbol<int>(platform::require_symbol(cuda::vendor_library(cuda::Vendor::nvrtc).library, name),
                                    arguments...);
}

template <class... Arguments>
void nvrtc(const char* name, Arguments... arguments) {
  if (const int status = nvrtc_status(name, arguments...); status != 0) {
    throw Error(ErrorCode::cuda_error, fmt::format("compiling a kernel: {} gave status {}", name, status),
                "Run `certa doctor`.");
  }
}

std::string text_from(void* program, const char* size_call, const char* call) {
  std::size_t size = 0;
  nvrtc(size_call, program, &size);
  std::string text(size, '\0');
  nvrtc(call, program, text.data());
  return text;
}

Binary compile(const std::string& source, const std::string& name, const std::string& file_name,
               const std::vector<std::string>& flags) {
  // After the user's text, so that its lines keep their numbers.
  const std::string whole = source + "\n\ntemplate <class> __global__ void certa_signature() {}\n";
  const std::string signature = fmt::format("certa_signature<decltype(&{})>", name);
  void* program = nullptr;
  nvrtc("nvrtcCreateProgram", &program, whole.c_str(), file_name.c_str(), 0, nullptr, nullptr);
  const std::shared_ptr<void> owner(program, [](void* done) { nvrtc_status("nvrtcDestroyProgram", &done); });
  nvrtc("nvrtcAddNameExpression", program, name.c_str());
  nvrtc("nvrtcAddNameExpression", program, signature.c_str());
  std::vector<const char*> words(flags.size());
  std::ranges::transform(flags, words.begin(), [](const std::string& flag) { return flag.c_str(); });
  const int status = nvrtc_status("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data());
  const std::string log(io::trimmed(text_from(program, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog").c_str()));
  if (status != 0 && log.starts_with("__nv_name_map")) {
    throw Error(ErrorCode::invalid_input,
                fmt::format("{} has no single __global__ function {}", file_name, io::quoted(name)),
                "Give the name of one kernel, with its namespace and any template arguments.");
  }
  if (status != 0) {
    throw Error(
        ErrorCode::invalid_input,
        fmt::format("kernel {} does not compile:\n{}", io::quoted(name), log.substr(0, log.find("\n__nv_name_map"))),
        "Correct the lines or the flags shown.");
  }
  const auto lowered = [&](const std::string& expression) {
    const char* symbol = nullptr;
    nvrtc("nvrtcGetLoweredName", program, expression.c_str(), &symbol);
    return std::string(symbol);
  };
  return {text_from(program, "nvrtcGetCUBINSize", "nvrtcGetCUBIN"), lowered(name), lowered(signature), log};
}

/// From "void certa_signature<void (*)(double const*, int)>()".
std::vector<std::string> parameters_in(const std::string& signature) {
  const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(signature.c_str(), nullptr, nullptr, nullptr),
                                                     std::free);
  std::string_view list = plain ? plain.get() : "";
  if (list.find("(*)(") == std::string_view::npos) {
    throw Error(ErrorCode::unsupported, fmt::format("a kernel's parameters cannot be read from {}", signature),
                "Give it pointers and plain numbers.");
  }
  list.remove_prefix(list.find("(*)(") + 4);
  std::vector<std::string> parameters;
  for (std::size_t at = 0, start = 0, depth = 1; depth > 0 && at < list.size(); ++at) {
    depth += list[at] == '(' || list[at] == '<' ? 1 : list[at] == ')' || list[at] == '>' ? -1 : 0;
    if ((depth == 0 && at > 0) || (depth == 1 && list[at] == ',')) {
      parameters.emplace_back(list.substr(start, at - start));
      start = at + 2;
    }
  }
  return parameters;
}

}  // namespace
}  // namespace arrays::user_kernels

UserKernel::UserKernel(Context& context, const std::string& source, const std::string& name,
                       const CompileOptions& options)
    : compiled_(std::make_shared<arrays::user_kernels::Compiled>()) {
  using namespace arrays::user_kernels;
  compiled_->name = name;
  compiled_->architecture =
      context.device().is_cuda() ? cuda::compute_capability(context.device().index) : oldest_architecture;
  std::vector<std::string> flags = options.flags;
  flags.push_back(fmt::format("-arch=sm_{}", compiled_->architecture));
  const std::string key = fmt::format("NVRTC {}\n{}\n{}\n{}\n{}", cuda::vendor_library(cuda::Vendor::nvrtc).version,
                                      name, options.file_name, fmt::join(flags, "\n"), source);
  // An included file may change while the key does not.
  const bool is_whole = key.find("include") == std::string::npos;
  std::optional<Binary> binary = is_whole ? find_cached(key) : std::nullopt;
  compiled_->was_cached = binary.has_value();
  compiled_->binary = binary ? std::move(*binary) : compile(source, name, options.file_name, flags);
  compiled_->parameters = parameters_in(compiled_->binary.signature);
  if (!compiled_->binary.log.empty()) {
    compiled_->warnings.push_back(compiled_->binary.log);
  }
  try {
    if (is_whole && !compiled_->was_cached) {
      keep_cached(key, compiled_->binary);
    }
  } catch (const Error& error) {
    compiled_->warnings.push_back("the compiled kernel was not cached: " + error.message());
  }
}

const std::vector<std::string>& UserKernel::parameters() const { return compiled_->parameters; }
bool UserKernel::was_cached() const { return compiled_->was_cached; }

}  // namespace certa
