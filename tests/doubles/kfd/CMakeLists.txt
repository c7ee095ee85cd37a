# Builds the simulator of AMD's kernel driver, and defines what tests need to use it. See README.md.

set(KFD_DOUBLE_DIR "${PROJECT_BINARY_DIR}/tests/kfd-double" CACHE INTERNAL "")
set(KFD_DOUBLE_FOUND OFF CACHE INTERNAL "")
set(KFD_DOUBLE_LACKS "needs ROCr, its headers and those of Linux 6.1" CACHE INTERNAL "")

# Debian's ROCr, which is older and takes code objects up to v5.
find_file(ROCR_OLD libhsa-runtime64.so.1 PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}"
  NO_DEFAULT_PATH)

# kfd_double_environment(OUT DEVICES [OLD_ROCR] [LIBRARY_PATH FOLDER...]) sets OUT to the ENV of a
# test that runs ROCr on those GPUs. The folders come first in its LD_LIBRARY_PATH.
function(kfd_double_environment out devices)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "OLD_ROCR" "" "LIBRARY_PATH")
  set(folders ${ARG_LIBRARY_PATH} "${KFD_DOUBLE_DIR}")
  if(NOT ARG_OLD_ROCR)
    list(APPEND folders "${KFD_DOUBLE_DIR}/rocr")
  endif()
  list(JOIN folders ":" path)
  # LD_PRELOAD cannot hold a path with spaces, so the loader is left to find the library.
  set(${out} LD_PRELOAD=libkfd_double.so "LD_LIBRARY_PATH=${path}" "KFD_DOUBLE_DEVICES=${devices}"
    PARENT_SCOPE)
endfunction()

# The kernel's header includes one that Debian leaves to libdrm-dev, only for its integer types.
set(shim "${CMAKE_CURRENT_BINARY_DIR}/include")
file(CONFIGURE OUTPUT "${shim}/drm/drm.h" CONTENT "#include <linux/types.h>\n")
set(CMAKE_REQUIRED_INCLUDES "${shim}")
include(CheckSymbolExists)
check_symbol_exists(AMDKFD_IOC_AVAILABLE_MEMORY linux/kfd_ioctl.h HAVE_KFD_HEADER)
if(NOT ROCR_LIB OR NOT HSA_INCLUDE OR NOT HAVE_KFD_HEADER)
  lighter_skip(kfd.rules "${KFD_DOUBLE_LACKS}")
  return()
endif()
set(KFD_DOUBLE_FOUND ON CACHE INTERNAL "")

# ROCr's own folder holds much else, which would hide the system's libraries from every test.
file(MAKE_DIRECTORY "${KFD_DOUBLE_DIR}/rocr")
foreach(name libhsa-runtime64.so libhsa-runtime64.so.1 libstdc++.so.6 libelf.so.1 libnuma.so.1
    libdrm.so.2 libdrm_amdgpu.so.1)
  if(EXISTS "${ROCR_LIB}/${name}")
    file(CREATE_LINK "${ROCR_LIB}/${name}" "${KFD_DOUBLE_DIR}/rocr/${name}" SYMBOLIC)
  endif()
endforeach()

add_library(kfd_double MODULE
  aql.c control.c drm.c event.c files.c folders.c ioctl.c memory.c queue.c sdma.c settings.c
  support.c svm.c topology.c)
set_target_properties(kfd_double PROPERTIES
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${KFD_DOUBLE_DIR}")
# The simulator replaces the kernel and the GPU, which no sanitizer sees either.
lighter_uninstrumented(kfd_double)
target_include_directories(kfd_double SYSTEM PRIVATE "${HSA_INCLUDE}" "${shim}")
# libc declares that paths are never null, but programs pass null and expect an error.
target_compile_options(kfd_double PRIVATE -fno-delete-null-pointer-checks)
target_link_options(kfd_double PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,defs)
target_link_libraries(kfd_double PRIVATE gfx_interpreter Threads::Threads ${CMAKE_DL_LIBS})

# Its tests run nothing of Lighter's, so a sanitizer has nothing to find in them.
if(NOT LIGHTER_SANITIZE)
  add_subdirectory(checks)
endif()
