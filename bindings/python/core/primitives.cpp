#include "certa/primitives.hpp"

#include <nanobind/stl/pair.h>

#include "session.hpp"

namespace certa::python {
namespace {

template <class Enum>
void bind_enum(nb::module_& module, const char* name, std::initializer_list<const char*> in_order) {
  nb::enum_<Enum> values(module, name);
  int next = 0;
  for (const char* value : in_order) {
    values.value(value, static_cast<Enum>(next++));
  }
}

}  // namespace

void bind_primitives(nb::module_& module) {
  bind_enum<Function>(module, "Function",
                      {"negative", "abs", "ceil", "floor", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "arcsin",
                       "arccos", "arctan", "sinh", "cosh", "tanh"});
  bind_enum<Arithmetic>(module, "Arithmetic", {"add", "subtract", "multiply", "divide", "minimum", "maximum"});
  bind_enum<Scan>(module, "Scan", {"sum", "product", "min", "max"});

  module.def("map", [](Session& session, const Array& x, Function function) {
    return session.checked([&](Context& context) { return map(context, function, x); });
  });
  module.def("combine", [](Session& session, const Array& a, const Array& b, Arithmetic operation) {
    return session.checked([&](Context& context) { return map(context, operation, a, b); });
  });
  for (const auto& [name, reduction] :
       {std::make_pair("sum", &sum), std::make_pair("product", &product), std::make_pair("norm", &norm),
        std::make_pair("min", &min), std::make_pair("max", &max), std::make_pair("argmin", &argmin),
        std::make_pair("argmax", &argmax)}) {
    module.def(name, [call = reduction](Session& session, const Array& x, Axis axis) {
      return session.checked([&](Context& context) { return call(context, x, axis); });
    });
  }
  module.def("dot", [](Session& session, const Array& a, const Array& b, Axis axis) {
    return session.checked([&](Context& context) { return dot(context, a, b, axis); });
  });
  module.def("scan", [](Session& session, const Array& x, Scan operation, Axis axis, bool exclusive) {
    return session.checked([&](Context& context) { return scan(context, operation, x, {axis, exclusive}); });
  });
  for (const auto& [name, order] : {std::make_pair("sort", &sort), std::make_pair("argsort", &argsort)}) {
    module.def(name, [call = order](Session& session, const Array& x, Axis axis, bool descending) {
      return session.checked([&](Context& context) { return call(context, x, {axis, descending}); });
    });
  }
  module.def("sort_by_key", [](Session& session, const Array& keys, const Array& values, Axis axis, bool descending) {
    const SortedPairs pairs =
        session.checked([&](Context& context) { return sort_by_key(context, keys, values, {axis, descending}); });
    return std::pair(pairs.keys, pairs.values);
  });
}

}  // namespace certa::python
