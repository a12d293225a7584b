file(GLOB blas_sources CONFIGURE_DEPENDS *.cpp)
add_library(certa_blas SHARED ${blas_sources})
target_link_libraries(certa_blas PRIVATE certa::certa certa_internals)
target_compile_options(certa_blas PRIVATE -O1)
# It is never unloaded, as its threads outlive the calls that started them.
target_link_options(certa_blas PRIVATE -Wl,--exclude-libs,ALL -Wl,--no-undefined -Wl,-z,nodelete)
set_target_properties(certa_blas PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Its callers must not inline it, or a program could not replace it with its own.
set_property(SOURCE xerbla.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
certa_unity(certa_blas)
