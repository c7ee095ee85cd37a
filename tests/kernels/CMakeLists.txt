# Tests of kernel.h on each kind of device, and of how the CPU backend runs kernels.
lighter_check_library_calls()

set(images "${CMAKE_CURRENT_BINARY_DIR}")
lighter_kernel_images(language images/language.c NVIDIA AMD DEPENDS images/language.h)
lighter_kernel_images(runtime images/runtime.c)
lighter_kernel_images(foreign images/foreign.c)

add_library(kernels_harness OBJECT harness.c)
target_link_libraries(kernels_harness PUBLIC lighter_ol)
target_include_directories(kernels_harness PUBLIC "${PROJECT_SOURCE_DIR}/include")
foreach(subject language runtime abi)
  lighter_test_program(kernels_${subject} SOURCES test_${subject}.c LIBS kernels_harness)
endforeach()
set_target_properties(kernels_language PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(kernels_language language_images cuda_double)
add_dependencies(kernels_runtime runtime_images)
add_dependencies(kernels_abi foreign_images)

lighter_test(kernels.runtime COMMAND kernels_runtime "${images}/runtime.cpu.so")
lighter_test(kernels.abi COMMAND kernels_abi "${images}/foreign.cpu.so")

set(cpu "${PROJECT_SOURCE_DIR}/src/backends/cpu")
foreach(kind native portable)
  lighter_test_program(kernels_fibres_${kind}
    SOURCES test_fibres.c "${cpu}/fibre_pool.c" "${cpu}/fibre.c" LIBS lighter_base)
  lighter_test(kernels.fibres.${kind} COMMAND kernels_fibres_${kind})
endforeach()
target_compile_definitions(kernels_fibres_portable PRIVATE LT_PORTABLE_FIBRES)

# This image is built with the project's own flags, including any sanitizer.
if(CMAKE_C_COMPILER_ID MATCHES Clang)
  set(own_compiler clang)
else()
  set(own_compiler gcc)
endif()
lighter_test(kernels.language.cpu
  COMMAND kernels_language ${own_compiler} "${images}/language.cpu.so")

# These images are built with the flags that a user would give.
find_program(GCC gcc)
set(compiler_gcc "${GCC}")
set(compiler_clang "${CLANG_22}")
set(source "${CMAKE_CURRENT_SOURCE_DIR}/images/language.c")
set(variants)
foreach(compiler gcc clang)
  if(NOT compiler_${compiler})
    lighter_skip(kernels.language.${compiler} "${compiler} was not found")
    continue()
  endif()
  set(compile "${compiler_${compiler}}" ${LIGHTER_KERNEL_FLAGS})
  foreach(level O0 O2)
    set(image "${images}/language.${compiler}-${level}.so")
    list(APPEND variants "${image}")
    add_custom_command(OUTPUT "${image}" VERBATIM
      DEPENDS "${source}" images/language.h ${LIGHTER_KERNEL_HEADERS}
      COMMAND ${compile} -Wpedantic -${level} -shared -fPIC "${source}" -o "${image}")
    lighter_test(kernels.language.${compiler}-${level}
      COMMAND kernels_language ${compiler} "${image}")
  endforeach()
  foreach(level O2 O3)
    lighter_test(kernels.vectorised.${compiler}-${level}
      COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/vectorised.sh" ${compile} -${level})
  endforeach()
endforeach()
add_custom_target(language_variants DEPENDS ${variants})
add_dependencies(kernels_language language_variants)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CLANG_22)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/images/thread_locals.c")
  add_custom_command(OUTPUT thread_locals.so VERBATIM
    DEPENDS "${source}" images/thread_locals.h ${LIGHTER_KERNEL_HEADERS}
    COMMAND "${CLANG_22}" ${LIGHTER_KERNEL_FLAGS} -O2 -march=x86-64-v4 -shared -fPIC -Wl,-Bsymbolic
      "${source}" -o thread_locals.so)
  add_custom_target(thread_locals_image DEPENDS thread_locals.so)
  lighter_test_program(kernels_thread_locals SOURCES test_thread_locals.c LIBS kernels_harness)
  set_target_properties(kernels_thread_locals PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(kernels_thread_locals thread_locals_image)
  lighter_test(kernels.thread-locals COMMAND kernels_thread_locals "${images}/thread_locals.so")
elseif(NOT CLANG_22)
  lighter_skip(kernels.thread-locals "clang-22 was not found")
endif()

if(LIGHTER_NVIDIA_IMAGES)
  set(on_double "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}")
  lighter_test(kernels.language.double-cubin
    COMMAND kernels_language double "${images}/language.sm_90.cubin" ENV ${on_double})
  lighter_test(kernels.language.double-ptx COMMAND kernels_language double "${images}/language.ptx"
    ENV ${on_double} CUDA_DOUBLE_DEVICES=sm_80)
else()
  lighter_skip(kernels.language.nvidia "clang-22 or ptxas was not found")
endif()

find_program(READELF_22 llvm-readelf-22)
find_program(OBJDUMP_22 llvm-objdump-22)
foreach(gfx gfx90a gfx1100)
  if(LIGHTER_AMD_IMAGES AND READELF_22 AND OBJDUMP_22)
    lighter_test(kernels.symbols.${gfx} COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/amd_symbols.sh"
      "${READELF_22}" "${images}/language.${gfx}.hsaco" "${OBJDUMP_22}")
    lighter_test(kernels.fence.${gfx} COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/amd_fence.sh"
      "${CLANG_22}" ${gfx} "-I${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}/images/handover.c")
  else()
    lighter_skip(kernels.fence.${gfx} "clang-22, lld-22 or llvm-22 was not found")
    lighter_skip(kernels.symbols.${gfx} "clang-22, lld-22 or llvm-22 was not found")
  endif()
endforeach()
