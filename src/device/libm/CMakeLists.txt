# Builds libm for GPUs, as an archive of bitcode for each vendor. With -flto, the link drops uncalled
# functions before any pass sees them.

set(flags -c -flto -O2 -Wall -Wextra -nogpulib -nostdlibinc -fvisibility=hidden)
set(sources_nvptx64-nvidia-cuda libm)
set(sources_amdgcn-amd-amdhsa libm ocml_settings)

set(libraries)
foreach(triple nvptx64-nvidia-cuda amdgcn-amd-amdhsa)
  set(clang "${CLANG_22}" --target=${triple} ${flags_${triple}} ${flags})
  set(objects)
  foreach(name ${sources_${triple}})
    add_custom_command(OUTPUT ${name}-${triple}.o DEPENDS ${name}.c VERBATIM
      COMMAND ${clang} "${CMAKE_CURRENT_SOURCE_DIR}/${name}.c" -o ${name}-${triple}.o)
    list(APPEND objects ${name}-${triple}.o)
  endforeach()
  set(archive "${LIGHTER_DEVICE_DIR}/${triple}/libm.a")
  add_custom_command(OUTPUT "${archive}" DEPENDS ${objects} VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${archive}"
    COMMAND "${LLVM_AR_22}" rcs "${archive}" ${objects})
  list(APPEND libraries "${archive}")
endforeach()
add_custom_target(lighter_libm DEPENDS ${libraries})
