certa_require(gtest libgtest-dev gtest/gtest.h gtest)
certa_require(gmock libgmock-dev gmock/gmock.h gmock)

enable_language(C)
# What the tests, the fault campaign and the soak share.
add_library(test_support STATIC support/support.cpp support/values.cpp faults/answers.cpp faults/workloads.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC certa::certa certa_internals deps::gmock deps::gtest deps::json -l:libquadmath.a)
# Tests compile three times as fast unoptimised. Only the references do much arithmetic.
target_compile_options(test_support PRIVATE -O0)
target_compile_options(test_support PUBLIC ${sanitize_cheaply})

file(GLOB test_sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER test_sources EXCLUDE REGEX "/interfaces/|/windows/|/stand_ins/|/functors/(cases|foreign)|/support/(support|values)|/faults/(answers|workloads)")
add_executable(certa_tests ${test_sources})
add_library(hosts OBJECT capi/hosts.c)
target_include_directories(hosts PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(certa_tests PRIVATE hosts test_support)
# As in the command, the library comes first, so that the linker keeps its optimised inline functions.
target_link_options(certa_tests PRIVATE -Wl,--whole-archive,$<TARGET_FILE:certa_library>,--no-whole-archive)
target_compile_options(certa_tests PRIVATE -O0)
target_precompile_headers(certa_tests PRIVATE <gmock/gmock.h> <fmt/format.h> <complex> <filesystem> <fstream> <random> <span>)
set_source_files_properties(cva/daily_simulation.cpp cva/reference.cpp faults/answers.cpp pricing/american_sensitivities.cpp pricing/reference.cpp pricing/slow_references.cpp sparse/reference.cpp support/values.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all"
                            SKIP_PRECOMPILE_HEADERS ON)
certa_compile_components_as_units(certa_tests)
# The fuzz targets call the command's readers.
target_sources(certa_tests PRIVATE "$<FILTER:$<TARGET_OBJECTS:certa>,INCLUDE,/(arguments|book_reader|cudalucas_settings|progress)\\.cpp>")
add_test(NAME certa_tests COMMAND certa_tests)

# The tests find these beside their own program, so the folder can be carried to another machine.
set(fixtures ${PROJECT_BINARY_DIR}/fixtures)
file(MAKE_DIRECTORY ${fixtures})
file(GLOB data_files CONFIGURE_DEPENDS data/*.csv data/*.ckpt data/*.receipt data/*.residues ${PROJECT_SOURCE_DIR}/examples/*.csv)
foreach(file IN LISTS data_files)
  configure_file(${file} ${fixtures}/ COPYONLY)
endforeach()

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples/cva ${fixtures}/cva SYMBOLIC)

file(CREATE_LINK ${PROJECT_BINARY_DIR}/kernels ${fixtures}/kernels SYMBOLIC)

set(CERTA_MATRICES ${PROJECT_SOURCE_DIR}/../shared/data/matrices CACHE PATH "Published matrices, with expected.csv")
if(EXISTS ${CERTA_MATRICES})
  file(CREATE_LINK ${CERTA_MATRICES} ${fixtures}/matrices SYMBOLIC)
endif()

find_path(CERTA_NETLIB xblat3d PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas)
if(NOT CERTA_NETLIB)
  message(FATAL_ERROR "Netlib's BLAS testers were not found. On Debian or Ubuntu: apt-get install libblas3 libblas-test")
endif()
file(CREATE_LINK ${CERTA_NETLIB} ${fixtures}/netlib SYMBOLIC)

foreach(stand_in disk driver vendor)
  add_library(stand_in_${stand_in} MODULE stand_ins/${stand_in}.cpp)
  target_include_directories(stand_in_${stand_in} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(stand_in_${stand_in} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${fixtures})
  add_dependencies(certa_tests stand_in_${stand_in})
endforeach()
# The loader then knows it by the driver's name, whichever path it was loaded from.
target_link_options(stand_in_driver PRIVATE -Wl,-soname,libcuda.so.1)
add_dependencies(certa_tests certa)

if(CERTA_HAS_CUDA)
  file(GLOB interface_sources CONFIGURE_DEPENDS interfaces/*.cpp)
  add_library(nvidia_interfaces OBJECT ${interface_sources})
  target_include_directories(nvidia_interfaces PRIVATE .)
  target_include_directories(nvidia_interfaces SYSTEM PRIVATE ${toolkit_programs}/../include)
  target_link_libraries(nvidia_interfaces PRIVATE certa_internals)
  add_dependencies(certa_tests nvidia_interfaces)
endif()

add_executable(conjugate_gradients ${PROJECT_SOURCE_DIR}/examples/conjugate_gradients.cpp)
target_link_libraries(conjugate_gradients PRIVATE certa::certa)
add_dependencies(certa_tests conjugate_gradients)

# Users' functors go through nvcc where there is one, and the foreign file is built for a GPU that no test runs on.
if(CERTA_HAS_CUDA)
  certa_cuda_source(test_support functors/cases.cpp -x cu --extended-lambda)
  set(CERTA_GENCODE -gencode=arch=compute_110,code=sm_110)
  certa_cuda_source(certa_tests functors/foreign.cpp -x cu --extended-lambda)
else()
  target_sources(test_support PRIVATE functors/cases.cpp)
  target_sources(certa_tests PRIVATE functors/foreign.cpp)
  set_source_files_properties(functors/cases.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endif()

file(GLOB campaign_sources CONFIGURE_DEPENDS faults/campaign/*.cpp)
add_executable(certa_faults ${campaign_sources})
foreach(hooked dlsym dlopen mmap __cudaLaunchKernel cudaLaunchKernelExC _ZN5certa3cpu16allocate_on_hostEl
        _ZN5certa3cpu12parallel_forEilRKSt8functionIFvlEE)
  target_link_options(certa_faults PRIVATE -Wl,--wrap=${hooked})
endforeach()
add_executable(certa_soak faults/soak/main.cpp)
add_executable(certa_hard_cases faults/hard_cases/cases.cpp faults/hard_cases/main.cpp)
foreach(program certa_faults certa_soak certa_hard_cases)
  target_link_libraries(${program} PRIVATE test_support deps::cli11)
  target_compile_options(${program} PRIVATE -O0)
  add_dependencies(certa_tests ${program})
endforeach()
certa_compile_components_as_units(certa_faults)
certa_compile_components_as_units(certa_hard_cases)
add_dependencies(certa_faults certa stand_in_disk)
set_source_files_properties(faults/campaign/memory_faults.cpp PROPERTIES COMPILE_OPTIONS -O2)

include(ExternalProject)
ExternalProject_Add(counterparties
  SOURCE_DIR ${PROJECT_SOURCE_DIR}/examples/counterparties
  CMAKE_CACHE_ARGS -DCMAKE_CUDA_ARCHITECTURES:STRING=${CERTA_CUDA_ARCHITECTURES}
  CMAKE_ARGS -DCMAKE_PREFIX_PATH=${PROJECT_BINARY_DIR} -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=${PROJECT_BINARY_DIR}/bin
             -DWITH_CUDA=${CERTA_HAS_CUDA} -DCMAKE_CUDA_COMPILER=${CERTA_NVCC} --log-level=WARNING --no-warn-unused-cli
  INSTALL_COMMAND ""
  DEPENDS certa_shared
  BUILD_ALWAYS ON
  LOG_CONFIGURE ON LOG_BUILD ON LOG_OUTPUT_ON_FAILURE ON)
add_dependencies(certa_tests counterparties)
