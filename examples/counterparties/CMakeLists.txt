# cmake -S . -B build -DCMAKE_PREFIX_PATH=<certa's build folder or installation>
cmake_minimum_required(VERSION 3.22)
project(counterparties CXX)
find_package(certa REQUIRED)

option(WITH_CUDA "Build for the GPU too" OFF)
if(WITH_CUDA)
  enable_language(CUDA)
  set_source_files_properties(counterparties.cpp PROPERTIES LANGUAGE CUDA)
endif()

add_executable(counterparties counterparties.cpp)
target_link_libraries(counterparties PRIVATE certa::certa)
