# The headers here serve every system, and each system has a folder of sources that implement them.
if(WIN32)
  certa_sources(EXCLUDE linux/*.cpp COLD *.cpp windows/*.cpp)
  target_link_libraries(certa_dependencies INTERFACE advapi32)
else()
  certa_sources(EXCLUDE windows/*.cpp COLD *.cpp linux/*.cpp)
endif()
