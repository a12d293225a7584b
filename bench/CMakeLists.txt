foreach(program checks lengths)
  add_executable(certa_${program} ${program}.cpp)
  target_link_libraries(certa_${program} PRIVATE certa::certa certa_internals)
endforeach()
