certa_sources(SIMD_EXACT checksum.cpp)
# The fault campaign has the linker wrap their functions, which it can do only for calls from other object files.
set_property(SOURCE cpu/host_memory.cpp cpu/thread_pool.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
