#include "capi/session.hpp"
#include "certa/certa.h"

using namespace certa;
using namespace certa::capi;

namespace {

KernelArgument number_in(const Array& scalar) {
  return scalar.dtype() == DType::int64 ? KernelArgument(scalar.values<std::int64_t>()[0])
                                        : KernelArgument(scalar.values<double>()[0]);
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
    const auto& own = session.get<UserKernel>(kernel, "a kernel");
    Buffer(size, size_length, "size").whole(DType::int64, {7});
    require_range(argument_count, std::ssize(own.parameters()), std::ssize(own.parameters()), "argument_count");
    Buffer(arguments, argument_count, "arguments").whole(DType::int64, {argument_count});
    std::vector<KernelArgument> given;
    for (std::int64_t i = 0; i < argument_count; ++i) {
      const Array& array = session.array(arguments[i]);
      const bool is_number = array.shape().empty() && own.parameters()[i].find('*') == std::string::npos;
      given.push_back(is_number ? number_in(array.to_host(session.context())) : array);
    }
    session.report =
        own.launch(session.context(), {{size[0], size[1], size[2]}, {size[3], size[4], size[5]}, size[6]}, given);
  });
}
