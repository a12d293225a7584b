# certa32.dll. A CMake project has only one compiler, so the 32-bit one is called by hand. The server is part of certa.exe.
find_program(CERTA_CXX32 i686-w64-mingw32-g++-posix REQUIRED)
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/client.cpp ${CMAKE_CURRENT_SOURCE_DIR}/connection.cpp
    ${PROJECT_SOURCE_DIR}/src/base/error.cpp)
file(GLOB headers CONFIGURE_DEPENDS *.hpp ../capi/text.hpp ${PROJECT_SOURCE_DIR}/src/base/*names.hpp
     ${PROJECT_SOURCE_DIR}/src/platform/windows/*.hpp ${PROJECT_SOURCE_DIR}/include/certa/error.hpp
     ${PROJECT_BINARY_DIR}/generated/bridge/*)
set(dll ${PROJECT_BINARY_DIR}/bin/certa32.dll)
add_custom_command(
  OUTPUT ${dll} ${PROJECT_BINARY_DIR}/lib/certa32.lib
  # A 32-bit host aligns its stack only to 4 bytes.
  COMMAND ${CERTA_CXX32} -std=c++20 -O2 -s -Wall -Wextra -mstackrealign -shared -static -DCERTA_BUILDING
          -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/bindings
          -I${PROJECT_BINARY_DIR}/generated ${sources} ${CERTA_EXPORTS} -o ${dll}
          -Wl,--out-implib,${PROJECT_BINARY_DIR}/lib/certa32.lib
  DEPENDS ${sources} ${headers}
  COMMENT "Building certa32.dll"
  VERBATIM)
add_custom_target(certa32 ALL DEPENDS ${dll})
