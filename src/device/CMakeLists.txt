# Builds the device runtime, which is linked into GPU kernels. Each vendor gets one archive of
# bitcode, which suits all of its GPUs.
#
#   openmp/     the OpenMP runtime proper: the __kmpc_* entry points and the omp_* routines
#   libc/       the part of the C library that kernels can call
#   fortran/    the part of flang's runtime library that kernels can call
#   services/   the heap, printing and aborting, on which those three are built
#   libm/       the maths library, in an archive of its own
#   support/    bitcode that the passes link in on demand
#
# The headers in this folder, except gpu.h, are shared with the compiler or the host's runtime.

set(LIGHTER_DEVICE_DIR "${LIGHTER_LIB_DIR}/device" CACHE INTERNAL "")
if(NOT CLANG_22)
  return()
endif()
if(NOT LLVM_AR_22)
  message(WARNING "The GPU device runtime is not built, because llvm-ar-22 was not found")
  return()
endif()

# -ffreestanding is left out because it would keep the runtime from being inlined into kernels. The
# runtime declares its own types for structs that the program fills in, hence -fno-strict-aliasing.
# The attribute lets the link passes tell the runtime's functions from the program's.
set(flags -std=gnu11 -O2 -fno-strict-aliasing -flto -nogpulib -nostdlibinc -fvisibility=hidden -fconvergent-functions
  -Xclang -default-function-attr -Xclang lighter-runtime
  -Wall -Wextra -Wshadow -Wstrict-prototypes "-I${PROJECT_SOURCE_DIR}/src")
if(LIGHTER_WERROR)
  list(APPEND flags -Werror)
endif()
set(flags_nvptx64-nvidia-cuda -march= --cuda-feature=+ptx63)
set(flags_amdgcn-amd-amdhsa -Xclang -mcode-object-version=none)

# The objects share one folder and one archive, so no two sources may have the same name.
file(GLOB sources CONFIGURE_DEPENDS openmp/*.c services/*.c libc/*.c fortran/*.c)
file(GLOB headers CONFIGURE_DEPENDS *.h openmp/*.h services/*.h libc/*.h fortran/*.h)
set(archives)
foreach(triple nvptx64-nvidia-cuda amdgcn-amd-amdhsa)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${triple}")
  file(MAKE_DIRECTORY "${folder}" "${LIGHTER_DEVICE_DIR}/${triple}")
  set(objects)
  foreach(source ${sources})
    get_filename_component(name "${source}" NAME_WE)
    add_custom_command(OUTPUT "${folder}/${name}.o" DEPENDS "${source}" ${headers} VERBATIM
      COMMAND "${CLANG_22}" --target=${triple} ${flags_${triple}} ${flags} -c "${source}"
        -o "${folder}/${name}.o")
    list(APPEND objects "${folder}/${name}.o")
  endforeach()
  set(archive "${LIGHTER_DEVICE_DIR}/${triple}/libompdevice.a")
  add_custom_command(OUTPUT "${archive}" DEPENDS ${objects} VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${archive}"
    COMMAND "${LLVM_AR_22}" rcs "${archive}" ${objects})
  list(APPEND archives "${archive}")
endforeach()
add_custom_target(lighter_device ALL DEPENDS ${archives})
set(LIGHTER_DEVICE_ARCHIVES "${archives}" CACHE INTERNAL "")

add_subdirectory(libm)
add_subdirectory(support)
