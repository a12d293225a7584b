# The test programs of a Windows build. The Python files beside this one run them under Wine.
certa_require(gtest libgtest-dev gtest/gtest.h gtest)
certa_require(gmock libgmock-dev gmock/gmock.h gmock)
enable_language(C)
set(tests ${PROJECT_SOURCE_DIR}/tests)

add_library(test_support OBJECT ${tests}/support/main.cpp ${tests}/support/support.cpp ${tests}/support/values.cpp)
target_include_directories(test_support PUBLIC ${tests})
target_link_libraries(test_support PUBLIC certa::certa certa_internals deps::gmock deps::gtest deps::json -l:libquadmath.a)
target_compile_options(test_support PRIVATE -O0)

# NAME holds the tests in the files that match the further arguments.
function(certa_test_program name)
  list(TRANSFORM ARGN PREPEND ${tests}/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  # That file is about forks and `ulimit`.
  list(FILTER sources EXCLUDE REGEX "/runtime/process_test")
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE test_support)
  target_link_options(${name} PRIVATE -Wl,--whole-archive,$<TARGET_FILE:certa_library>,--no-whole-archive)
  target_compile_options(${name} PRIVATE -O0)
  certa_compile_components_as_units(${name})
endfunction()

certa_test_program(certa_c_tests capi/*.c*)
# The tests of the command, of the diagnosis and of the campaign need a POSIX shell. CI leaves this program out.
certa_test_program(certa_tests cva/*.cpp dense/*.cpp fft/*.cpp functors/*.cpp io/*.cpp lazy/*.cpp mersenne/*.cpp
                   pricing/*.cpp primitives/*.cpp runtime/*.cpp sparse/*.cpp user_kernels/*.cpp)
set(slow cva/daily_simulation.cpp cva/reference.cpp functors/cases.cpp pricing/american_sensitivities.cpp
    pricing/reference.cpp pricing/slow_references.cpp sparse/reference.cpp support/values.cpp)
list(TRANSFORM slow PREPEND ${tests}/)
set_source_files_properties(${slow} PROPERTIES COMPILE_OPTIONS -O2)

set(fixtures ${PROJECT_BINARY_DIR}/fixtures)
file(GLOB data_files ${tests}/data/*.csv ${tests}/data/*.ckpt ${tests}/data/*.receipt ${tests}/data/*.residues
     ${PROJECT_SOURCE_DIR}/examples/*.csv)
file(COPY ${data_files} ${PROJECT_SOURCE_DIR}/examples/cva DESTINATION ${fixtures})

foreach(stand_in driver vendor)
  add_library(stand_in_${stand_in} MODULE ${tests}/stand_ins/${stand_in}.cpp)
  target_include_directories(stand_in_${stand_in} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(stand_in_${stand_in} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${fixtures})
endforeach()

add_executable(send_console_event send_console_event.c)
