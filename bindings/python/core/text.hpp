#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace certa::python {

/// Users' files may hold text that is not UTF-8.
inline nanobind::str text_of(std::string_view text) {
  return nanobind::steal<nanobind::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

}  // namespace certa::python
