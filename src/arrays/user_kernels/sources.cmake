certa_sources(COLD *.cpp cuda/*.cpp)
