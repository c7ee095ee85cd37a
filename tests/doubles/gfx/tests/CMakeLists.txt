# Tests the interpreter on its own, with kernels that clang builds for several processors and
# levels.

if(NOT LIGHTER_AMD_IMAGES)
  lighter_skip(gfx "needs clang-22 and ld.lld-22")
  return()
endif()

add_library(gfx_harness STATIC harness.c)
target_link_libraries(gfx_harness PUBLIC gfx_interpreter)

set(number_gfx906 90006)
set(number_gfx908 90008)
set(number_gfx90a 90010)
set(number_gfx942 90402)
# Only gfx942's firmware is sure to preload arguments, and compilers must be asked to rely on it.
set(flags_gfx942 -mllvm -amdgpu-kernarg-preload-count=3)

# gfx_suite(NAME BUILDS PROCESSOR.LEVEL... [FLAGS ...] [DEPENDS ...]) runs test_NAME.c on each
# build of kernels/NAME.c.
function(gfx_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "BUILDS;FLAGS;DEPENDS")
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${name}.c")
  set(objects)
  foreach(build ${ARG_BUILDS})
    string(REGEX MATCH "(.*)\\.(.*)" _ ${build})
    set(processor ${CMAKE_MATCH_1})
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.${build}.hsaco")
    list(APPEND objects "${object}")
    add_custom_command(OUTPUT "${object}" DEPENDS "${source}" device.h ${ARG_DEPENDS} VERBATIM
      COMMAND "${CLANG_22}" --target=amdgcn-amd-amdhsa -mcpu=${processor} -${CMAKE_MATCH_2}
        -nogpulib -nostdlibinc -nostdlib -fvisibility=hidden -ffp-contract=off -fno-math-errno
        ${flags_${processor}} ${ARG_FLAGS} "${source}" -o "${object}")
    lighter_test(gfx.${name}.${build} LABELS hsa
      COMMAND $<TARGET_FILE:gfx_${name}> ${number_${processor}} "${object}")
  endforeach()
  lighter_test_program(gfx_${name} SOURCES test_${name}.c ${objects} LIBS gfx_harness)
  target_compile_options(gfx_${name} PRIVATE -O1 -ffp-contract=off -fno-strict-aliasing)
endfunction()

set(builds gfx90a.O0 gfx90a.O1 gfx90a.O3 gfx906.O2 gfx908.Os gfx942.O0 gfx942.O3)
gfx_suite(arithmetic BUILDS ${builds} DEPENDS cases.h cases.def)
gfx_suite(cooperation BUILDS ${builds} DEPENDS atomics.h)
gfx_suite(failures BUILDS gfx90a.O2)

if(ROCM_BITCODE)
  set(settings "${PROJECT_SOURCE_DIR}/src/device/libm/ocml_settings.c")
  gfx_suite(libm BUILDS gfx90a.O0 gfx90a.O3 DEPENDS libm.def "${settings}"
    FLAGS -w -include "${settings}" -Xclang -mlink-builtin-bitcode -Xclang "${ROCM_BITCODE}/ocml.bc")
else()
  lighter_skip(gfx.libm "needs the package rocm-device-libs")
endif()
