// Finds the types of a kernel's parameters, which NVRTC does not report and an extern "C" symbol does not encode.
//
// A probe template is appended to the source, and instantiated with the kernel's type. The probe's mangled name then
// spells that type, and demangles to a text such as "void certa_signature<void (*)(double const*, int)>()".
#pragma once

#include <string>
#include <vector>

namespace certa::arrays::user_kernels {

/// The probe comes after the user's text, so that its lines keep their numbers in the compiler's messages.
std::string with_signature_probe(const std::string& source);
/// The expression that instantiates the probe for the kernel `name`.
std::string signature_probe_for(const std::string& name);

std::vector<std::string> parameter_types(const std::string& mangled_probe);

}  // namespace certa::arrays::user_kernels
