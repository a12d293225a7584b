# Reads the functions of certa.h, which is the one description of the C interface, and writes these files under generated/:
#   bridge/functions.inc  a line CERTA_FUNCTION(name, (parameters), (their names)) for each
#   bridge/digest.hpp     a digest of those lines, by which certa32.dll and certa.exe know that they fit
#   bridge/exports.def    their names, which are all that certa.dll and certa32.dll export
set(header ${PROJECT_SOURCE_DIR}/include/certa/certa.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
string(REGEX MATCHALL "CERTA_CALL certa_[a-z0-9_]+\\([^)]*\\)" declarations "${text}")
set(lines "")
set(exports "EXPORTS\n")
foreach(declaration IN LISTS declarations)
  string(REGEX REPLACE "[ \n]+" " " declaration "${declaration}")
  string(REGEX MATCH "(certa_[a-z0-9_]+)\\((.*)\\)" parts "${declaration}")
  set(name ${CMAKE_MATCH_1})
  set(parameters "${CMAKE_MATCH_2}")
  string(REGEX REPLACE "(const )?[a-z0-9_]+\\*? ([a-z0-9_]+)" "\\2" names "${parameters}")
  string(APPEND lines "CERTA_FUNCTION(${name}, (${parameters}), (${names}))\n")
  string(APPEND exports "${name}\n")
endforeach()
file(READ ${CMAKE_CURRENT_LIST_DIR}/protocol.hpp protocol)
string(MD5 digest "${lines}${protocol}")

set(CERTA_EXPORTS ${PROJECT_BINARY_DIR}/generated/bridge/exports.def)
file(CONFIGURE OUTPUT ${CERTA_EXPORTS} CONTENT "${exports}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/bridge/functions.inc CONTENT "${lines}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/bridge/digest.hpp CONTENT "#pragma once
#include <string_view>
namespace certa::bridge { inline constexpr std::string_view interface_digest = \"${digest}\"; }
")
