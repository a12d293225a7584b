# Cross-compiles for 64-bit Windows with the tools that scripts/windows/tools installs. This MinGW uses the same C runtime
# as Python does, the UCRT, which is part of Windows 10 and later.
cmake_path(SET CERTA_WINDOWS_TOOLS NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/windows-tools)
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER ${CERTA_WINDOWS_TOOLS}/gcc/bin/x86_64-w64-mingw32-gcc)
set(CMAKE_CXX_COMPILER ${CERTA_WINDOWS_TOOLS}/gcc/bin/x86_64-w64-mingw32-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/../../scripts/windows/wine)

set(CMAKE_FIND_ROOT_PATH ${CERTA_WINDOWS_TOOLS}/libraries)
set(CMAKE_PREFIX_PATH ${CERTA_WINDOWS_TOOLS}/libraries)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)

# GCC does not align its spills of AVX registers on Windows (its bug 54412), so the assembler avoids aligned moves.
set(CMAKE_C_FLAGS_INIT -Wa,-muse-unaligned-vector-move)
set(CMAKE_CXX_FLAGS_INIT "-Wa,-muse-unaligned-vector-move -Wa,-mbig-obj")
# Windows does not look beside a DLL for the DLLs that it needs, so each of certa's files stands alone. A program's
# threads get Linux's 8 MiB of stack.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static -Wl,--stack,8388608")
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)
