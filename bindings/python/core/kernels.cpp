// The binding of UserKernel, which certa/_kernels.py wraps.
#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include "certa/user_kernel.hpp"
#include "session.hpp"

namespace certa::python {
namespace {

KernelArgument argument_of(nb::handle given, bool is_read_only) {
  if (nb::isinstance<nb::int_>(given)) {
    return nb::cast<std::int64_t>(given);
  }
  if (nb::isinstance<nb::float_>(given)) {
    return nb::cast<double>(given);
  }
  return is_read_only ? input_of(given) : output_of(given).array;
}

std::vector<KernelArgument> arguments_for(const UserKernel& kernel, const std::vector<nb::object>& given) {
  const std::vector<std::string>& parameters = kernel.parameters();
  std::vector<KernelArgument> arguments;
  arguments.reserve(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    // A surplus argument is passed on too, so that the launch can refuse it with the whole count.
    const bool is_read_only = i >= parameters.size() || parameters[i].ends_with("const*");
    arguments.push_back(argument_of(given[i], is_read_only));
  }
  return arguments;
}

}  // namespace

void bind_kernels(nb::module_& module) {
  using Counts = std::array<std::int64_t, 3>;
  nb::class_<UserKernel>(module, "UserKernel")
      .def("__init__",
           [](UserKernel* self, Session& session, const std::string& source, const std::string& name,
              const std::vector<std::string>& flags) {
             std::optional<UserKernel> kernel;
             session.run(
                 [&](Context& context) { kernel.emplace(context, source, name, CompileOptions{.flags = flags}); });
             new (self) UserKernel(*kernel);
           })
      .def_prop_ro("parameters", &UserKernel::parameters)
      .def("launch", [](const UserKernel& kernel, Session& session, Counts blocks, Counts threads,
                        std::int64_t shared_bytes, const std::vector<nb::object>& given) {
        const LaunchSize size{.blocks = blocks, .threads = threads, .shared_bytes = shared_bytes};
        const std::vector<KernelArgument> arguments = arguments_for(kernel, given);
        session.checked([&](Context& context) { return kernel.launch(context, size, arguments); });
      });
}

}  // namespace certa::python
