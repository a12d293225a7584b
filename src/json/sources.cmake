certa_sources(COLD *.cpp)
