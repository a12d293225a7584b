certa_sources(COLD array_file.cpp foreign_formats.cpp npy.cpp text_writer.cpp)
