// Binds the library's enumerations to Python.
#pragma once

#include <nanobind/nanobind.h>

#include "base/names.hpp"

namespace certa::python {

/// Makes a Python enumeration from the library's table of names. `extra` is passed on to nanobind.
template <class Enum, class... Extra>
void bind_enumeration(nanobind::module_& module, const char* name, const Extra&... extra) {
  nanobind::enum_<Enum> bound(module, name, extra...);
  for (const auto& entry : base::name_table<Enum>) {
    bound.value(entry.name, entry.value);
  }
}

}  // namespace certa::python
