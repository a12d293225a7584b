// Finds a kernel's definitions in its source. See launch_count.hpp.
#include "arrays/user_kernels/launch_count.hpp"

#include <algorithm>
#include <cctype>

namespace certa::arrays::user_kernels {
namespace {

constexpr std::string_view declaration = "template <int> __device__ unsigned certa_launch_count;\n#line 1\n";
constexpr std::string_view statement =
    " if ((threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.x | blockIdx.y | blockIdx.z) == 0)"
    " atomicAdd(&::certa_launch_count<0>, 1);";

bool is_in_identifier(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// The name without its namespaces and its template arguments.
std::string_view unqualified(std::string_view name) {
  name = name.substr(0, name.find('<'));
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  return {std::find_if_not(name.rbegin(), name.rend(), is_in_identifier).base(), name.end()};
}

/// Whether the text has the identifier, followed by a list of parameters or of template arguments.
bool declares(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::size_t next = text.find_first_not_of(" \t\r\n", at + name.size());
    if (at > 0 && !is_in_identifier(text[at - 1]) && next != std::string_view::npos &&
        (text[next] == '(' || text[next] == '<')) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string with_launch_count(std::string_view source, std::string_view kernel_name) {
  const std::string_view name = unqualified(kernel_name);
  std::string counted(declaration);
  for (;;) {
    // A function's head ends with its body or, if it is only declared, with a semicolon.
    const std::size_t start = source.find("__global__");
    const std::size_t end = source.find_first_of("{;", start);
    if (end == std::string_view::npos) {
      return counted.append(source);
    }
    counted += source.substr(0, end + 1);
    if (source[end] == '{' && !name.empty() && declares(source.substr(start, end - start), name)) {
      counted += statement;
    }
    source.remove_prefix(end + 1);
  }
}

}  // namespace certa::arrays::user_kernels
