// certa._core: the library's calls as they are. The package around it adds NumPy's conventions.
#include <nanobind/stl/string_view.h>

#include <cstdlib>

#include "cpu/openblas.hpp"
#include "gil.hpp"
#include "json/json.hpp"
#include "session.hpp"
#include "text.hpp"

namespace certa::python {
namespace {

void raise_as_python_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised = nb::module_::import_("certa._errors")
                                  .attr("from_library")(static_cast<int>(error.code()), name(error.code()),
                                                        text_of(error.message()), text_of(error.remedy()));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

void bind_doctor(nb::module_& module) {
  const nb::call_guard<ReleasedGil> without_gil;
  module.def("devices", [] { return json::text_of(devices()); }, without_gil);
  module.def(
      "doctor", [](const std::string& device) { return json::text_of(doctor(Device::parse(device))); }, without_gil);
}

}  // namespace
}  // namespace certa::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's macro.
  using namespace certa::python;
  // Default contexts last until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_as_python_error);
  // NumPy may have loaded the same OpenBLAS first, and then OpenBLAS's destructor runs before certa's. So other threads
  // are shut out of OpenBLAS earlier, by this handler. Only daemon threads are left by then, and nothing waits for
  // them.
  std::atexit(certa::cpu::close_openblas_for_exit);
  module.attr("version") = CERTA_VERSION;
  for (const auto bind : {bind_session, bind_libraries, bind_doctor, bind_lazy, bind_dense, bind_fft, bind_primitives,
                          bind_sparse, bind_lazy_routines, bind_kernels, bind_pricing, bind_cva, bind_mersenne}) {
    bind(module);
  }
}
