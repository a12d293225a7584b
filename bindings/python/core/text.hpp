// Converts the library's text to a Python string.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace certa::python {

/// Bytes that are not UTF-8, which users' files may hold, become backslash escapes.
inline nanobind::str text_of(std::string_view text) {
  return nanobind::steal<nanobind::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

}  // namespace certa::python
