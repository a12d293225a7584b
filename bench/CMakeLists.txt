certa_require(benchmark libbenchmark-dev benchmark/benchmark.h benchmark benchmark_main)
certa_require(quantlib libquantlib0-dev ql/quantlib.hpp QuantLib)

add_executable(certa_peers mersenne.cpp pricing.cpp)
target_link_libraries(certa_peers PRIVATE certa::certa certa_internals deps::benchmark deps::quantlib OpenMP::OpenMP_CXX)

add_executable(certa_lengths lengths.cpp)
target_link_libraries(certa_lengths PRIVATE certa::certa certa_internals)
