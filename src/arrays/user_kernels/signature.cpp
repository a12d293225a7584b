// Reads a kernel's parameter types from the demangled name of a probe template. signature.hpp explains the probe.
#include "arrays/user_kernels/signature.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <cstdlib>
#include <memory>

#include "certa/error.hpp"

namespace certa::arrays::user_kernels {
namespace {

/// Empty if the name cannot be demangled.
std::string demangled(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : "";
}

/// Splits the text after an opening parenthesis at the commas that are not nested in brackets, up to the parenthesis
/// that closes it.
std::vector<std::string> split_parameter_list(std::string_view list) {
  constexpr std::string_view separator = ", ";
  std::vector<std::string> parameters;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    const char character = list[at];
    if (depth == 0 && character == ')') {
      if (at > 0) {
        parameters.emplace_back(list.substr(start, at - start));
      }
      break;
    }
    if (depth == 0 && character == ',') {
      parameters.emplace_back(list.substr(start, at - start));
      start = at + separator.size();
    } else if (character == '(' || character == '<') {
      ++depth;
    } else if (character == ')' || character == '>') {
      --depth;
    }
  }
  return parameters;
}

}  // namespace

std::string with_signature_probe(const std::string& source) {
  return source + "\n\ntemplate <class> __global__ void certa_signature() {}\n";
}

std::string signature_probe_for(const std::string& name) { return fmt::format("certa_signature<decltype(&{})>", name); }

std::vector<std::string> parameter_types(const std::string& mangled_probe) {
  constexpr std::string_view list_opening = "(*)(";
  const std::string text = demangled(mangled_probe);
  const std::size_t opening = text.find(list_opening);
  if (opening == std::string::npos) {
    throw Error(ErrorCode::unsupported,
                fmt::format("the types of a kernel's parameters cannot be read from the symbol {}", mangled_probe),
                "Give the kernel pointers and plain numbers as its parameters.");
  }
  return split_parameter_list(std::string_view(text).substr(opening + list_opening.size()));
}

}  // namespace certa::arrays::user_kernels
