# Part of certa's own build. They use the shared library, as a user's program does, which also keeps the pack small.
enable_language(C)
foreach(source asian_book.cpp bad_residue.cpp large_cva.cpp swapped_shape.cpp zero_product.c)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PRIVATE certa_shared)
  # A sanitizer's runtime must be the first library that a program loads.
  target_link_options(${name} PRIVATE $<TARGET_PROPERTY:certa_library,INTERFACE_LINK_OPTIONS>)
  add_dependencies(certa_tests ${name})
endforeach()
