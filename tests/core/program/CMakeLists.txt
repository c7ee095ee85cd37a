# Tests of compiling bitcode at run time, and of the cache that keeps the results.

set(core image_test_support lighter_base lighter_image lighter_core lighter_backends)
lighter_test_program(test_compile_cache SOURCES test_cache.c LIBS ${core})
lighter_test(compile.cache COMMAND test_compile_cache)

foreach(tool CLANG_22 LLD_22 PTXAS LIGHTER_PASSES ROCM_BITCODE)
  if(NOT ${tool})
    lighter_skip(compile.bitcode "${tool} was not found")
    return()
  endif()
endforeach()

# Each sample is jit_kernel.c as bitcode. Its name is the processor, then optionally a macro to define.
set(samples)
foreach(name sm_80 sm_90a sm_80-UNDEFINED sm_80-MATHS gfx90a gfx1030 gfx90a-UNDEFINED gfx90a-REFUSED
    gfx90a-MATHS)
  string(REGEX MATCH "^([^-]+)-?(.*)" _ ${name})
  set(target --target=amdgcn-amd-amdhsa -mcpu=${CMAKE_MATCH_1})
  if(CMAKE_MATCH_2)
    set(macro -D${CMAKE_MATCH_2})
  else()
    set(macro)
  endif()
  if(CMAKE_MATCH_1 STRGREATER sm)
    set(target --target=nvptx64-nvidia-cuda -march=${CMAKE_MATCH_1} --cuda-feature=+ptx80)
  endif()
  list(APPEND samples ${name}.bc)
  add_custom_command(OUTPUT ${name}.bc DEPENDS jit_kernel.c ${LIGHTER_KERNEL_HEADERS} VERBATIM
    COMMAND "${CLANG_22}" ${LIGHTER_KERNEL_FLAGS} ${target} ${macro} -O1 -c -emit-llvm -nogpulib
      -nostdlibinc "${CMAKE_CURRENT_SOURCE_DIR}/jit_kernel.c" -o ${name}.bc)
endforeach()
add_custom_target(compile_samples DEPENDS ${samples})
lighter_test_program(test_compile_jit SOURCES test_jit.c LIBS ${core})
add_dependencies(test_compile_jit compile_samples lighter_passes)
add_custom_command(TARGET test_compile_jit POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" -E
  create_symlink "${LIGHTER_PASSES}" "$<TARGET_FILE_DIR:test_compile_jit>/lighter-passes.so")
lighter_test(compile.bitcode COMMAND test_compile_jit "${CLANG_22}" ENV "LIGHTER_PTXAS=${PTXAS}")
