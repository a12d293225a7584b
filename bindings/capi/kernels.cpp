// The functions of certa.h that compile and launch a user's own CUDA kernel (certa/user_kernel.hpp). session.hpp has
// the wrappers `guarded` and `making`.
#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

/// Three counts of blocks, three of threads, and the bytes of shared memory.
constexpr std::int64_t launch_size_length = 7;

LaunchSize launch_size_in(const std::int64_t* size, std::int64_t length) {
  Buffer(size, length, "size").whole(DType::int64, {launch_size_length});
  return {.blocks = {size[0], size[1], size[2]}, .threads = {size[3], size[4], size[5]}, .shared_bytes = size[6]};
}

/// C passes a number as an array of rank 0, so only the parameter's type tells a number from a pointer to one.
KernelArgument kernel_argument_in(Context& context, const Array& array, const std::string& parameter) {
  if (!array.shape().empty() || parameter.find('*') != std::string::npos) {
    return array;
  }
  const Array scalar = array.to_host(context);
  if (scalar.dtype() == DType::int64) {
    return scalar.values<std::int64_t>()[0];
  }
  return scalar.values<double>()[0];
}

}  // namespace

int32_t certa_kernel_compile(uint64_t context, const char* source, const char* name, uint64_t* kernel) {
  return making(context, kernel, [&](Session& session) -> Session::Object {
    return UserKernel(session.context(), text(source, "source"), text(name, "name"));
  });
}

int32_t certa_kernel_launch(uint64_t context, uint64_t kernel, const int64_t* size, int64_t size_length,
                            const uint64_t* arguments, int64_t argument_count) {
  return guarded(context, [&](Session& session) {
    const auto& compiled = session.get<UserKernel>(kernel, "a kernel");
    const std::vector<std::string>& parameters = compiled.parameters();
    const LaunchSize launch_size = launch_size_in(size, size_length);
    require_range(argument_count, std::ssize(parameters), std::ssize(parameters), "argument_count");
    Buffer(arguments, argument_count, "arguments").whole(DType::int64, {argument_count});
    std::vector<KernelArgument> given;
    given.reserve(parameters.size());
    for (std::int64_t i = 0; i < argument_count; ++i) {
      given.push_back(kernel_argument_in(session.context(), session.array(arguments[i]), parameters[i]));
    }
    session.report = compiled.launch(session.context(), launch_size, given);
  });
}
