# Pricing's sources and kernels, and the Asian table, which make_asian_table computes and the library embeds.
certa_sources(EXCLUDE table_generator/*.cpp COLD cuda/backend.cpp SIMD_FUSED cpu/*_simd.cpp)
certa_kernels(certa_library certa::pricing::kernel_image cuda/kernels.cu)

# The build runs this program, so it is always optimised and never sanitized.
add_executable(make_asian_table ${CMAKE_CURRENT_LIST_DIR}/table_generator/make_asian_table.cpp)
target_include_directories(make_asian_table PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_options(make_asian_table PRIVATE -O3)
target_link_libraries(make_asian_table PRIVATE OpenMP::OpenMP_CXX)
set_target_properties(make_asian_table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(asian_table ${CMAKE_CURRENT_BINARY_DIR}/asian_table.bin)
if(CERTA_ASIAN_TABLE)
  set(asian_table ${CERTA_ASIAN_TABLE})
else()
  add_custom_command(OUTPUT ${asian_table} COMMAND make_asian_table ${asian_table} DEPENDS make_asian_table)
endif()
certa_embed(certa_library certa::pricing::asian_table_file ${asian_table})
