// The functions of `certa._core` behind _primitives.py.
#include "certa/primitives.hpp"

#include <nanobind/stl/pair.h>

#include "arrays/primitives/names.hpp"
#include "enumeration.hpp"
#include "session.hpp"

namespace certa::python {
namespace {

/// A function's name in the library, with which its messages begin, and the name that Python's users know it by.
struct FunctionNames {
  std::string_view in_library;
  std::string_view in_python;

  std::string translate(std::string message) const {
    if (message.starts_with(in_library)) {
      message.replace(0, in_library.size(), in_python);
    }
    return message;
  }
};

/// Session::checked for a function that Python has under NumPy's name, which its errors and warnings then carry.
template <class Body>
Array checked_under_python_name(Session& session, FunctionNames names, const Body& body) {
  return session.checked([&](Context& context) {
    try {
      Result result = body(context);
      for (std::string& warning : result.report.warnings) {
        warning = names.translate(std::move(warning));
      }
      return result;
    } catch (const Error& error) {
      throw Error(error.code(), names.translate(error.message()), error.remedy());
    }
  });
}

void bind_maps(nb::module_& module) {
  bind_enumeration<Function>(module, "Function");
  bind_enumeration<Arithmetic>(module, "Arithmetic");
  module.def("map", [](Session& session, const Array& x, Function function) {
    return session.checked([&](Context& context) { return map(context, function, x); });
  });
  module.def("combine", [](Session& session, const Array& a, const Array& b, Arithmetic operation) {
    return session.checked([&](Context& context) { return map(context, operation, a, b); });
  });
}

void bind_reductions(nb::module_& module) {
  for (const auto& entry : base::name_table<arrays::primitives::Reduction>) {
    module.def(entry.name, [reduction = &entry](Session& session, const Array& x, Axis axis) {
      const FunctionNames names{.in_library = reduction->name, .in_python = reduction->python_name};
      return checked_under_python_name(session, names,
                                       [&](Context& context) { return reduction->function(context, x, axis); });
    });
  }
  module.def("dot", [](Session& session, const Array& a, const Array& b, Axis axis) {
    const FunctionNames names{.in_library = "dot", .in_python = "inner_sum"};
    return checked_under_python_name(session, names, [&](Context& context) { return dot(context, a, b, axis); });
  });
}

void bind_scans(nb::module_& module) {
  bind_enumeration<Scan>(module, "Scan");
  module.def("scan", [](Session& session, const Array& x, Scan operation, Axis axis, bool exclusive) {
    const FunctionNames names{.in_library = "scan", .in_python = arrays::primitives::entry_of(operation).python_name};
    const ScanOptions options{.axis = axis, .exclusive = exclusive};
    return checked_under_python_name(session, names,
                                     [&](Context& context) { return scan(context, operation, x, options); });
  });
}

void bind_sorts(nb::module_& module) {
  module.def("sort", [](Session& session, const Array& x, Axis axis, bool descending) {
    const SortOptions options{.axis = axis, .descending = descending};
    return session.checked([&](Context& context) { return sort(context, x, options); });
  });
  module.def("argsort", [](Session& session, const Array& x, Axis axis, bool descending) {
    const SortOptions options{.axis = axis, .descending = descending};
    return session.checked([&](Context& context) { return argsort(context, x, options); });
  });
  module.def("sort_by_key", [](Session& session, const Array& keys, const Array& values, Axis axis, bool descending) {
    const SortOptions options{.axis = axis, .descending = descending};
    const SortedPairs pairs =
        session.checked([&](Context& context) { return sort_by_key(context, keys, values, options); });
    return std::pair(pairs.keys, pairs.values);
  });
}

}  // namespace

void bind_primitives(nb::module_& module) {
  bind_maps(module);
  bind_reductions(module);
  bind_scans(module);
  bind_sorts(module);
}

}  // namespace certa::python
