certa_sources(COLD *.cpp */*.cpp)
