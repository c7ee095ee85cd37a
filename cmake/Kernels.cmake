# Builds a source that uses lighter/kernel.h into an image for each kind of device.

include("${PROJECT_SOURCE_DIR}/tests/doubles/cuda/Images.cmake")

find_program(PTXAS ptxas HINTS "${CUDA_ROOT}/bin")

file(GLOB_RECURSE LIGHTER_KERNEL_HEADERS "${PROJECT_SOURCE_DIR}/include/lighter/kernel*.h"
  "${PROJECT_SOURCE_DIR}/include/lighter/kernel/*.h")
set(LIGHTER_KERNEL_FLAGS -std=c11 -Wall -Wextra -Wshadow "-I${PROJECT_SOURCE_DIR}/include")
if(LIGHTER_WERROR)
  list(APPEND LIGHTER_KERNEL_FLAGS -Werror)
endif()

# These say which GPU images this machine has the tools to build.
set(LIGHTER_NVIDIA_IMAGES OFF)
set(LIGHTER_AMD_IMAGES OFF)
if(CLANG_22 AND PTXAS)
  set(LIGHTER_NVIDIA_IMAGES ON)
endif()
if(CLANG_22 AND LLD_22)
  set(LIGHTER_AMD_IMAGES ON)
endif()

set(LIGHTER_AMD_GPU gfx90a CACHE STRING "More AMD processors to build tests for, such as gfx942,gfx908")

# lighter_kernel_images(NAME SOURCE [NVIDIA] [AMD] [EXCLUDE_FROM_ALL] [DIRECTORY DIR]
#                       [DEPENDS HEADER...])
# makes the target NAME_images, which leaves these in DIR (by default the current binary folder):
#
#   NAME.cpu.so                                     always, with the project's compiler and flags
#   NAME.ptx, NAME.sm_80.cubin, NAME.sm_90.cubin    with NVIDIA, if LIGHTER_NVIDIA_IMAGES is on
#   NAME.gfx90a.hsaco, NAME.gfx1100.hsaco           with AMD, if LIGHTER_AMD_IMAGES is on; and one
#                                                   for each of LIGHTER_AMD_GPU
function(lighter_kernel_images name source)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "NVIDIA;AMD;EXCLUDE_FROM_ALL" "DIRECTORY" "DEPENDS")
  get_filename_component(source "${source}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}")
  if(ARG_DIRECTORY)
    get_filename_component(folder "${ARG_DIRECTORY}" ABSOLUTE BASE_DIR "${folder}")
  endif()
  file(MAKE_DIRECTORY "${folder}")
  set(stem "${folder}/${name}")

  add_library(${name}_cpu_image MODULE EXCLUDE_FROM_ALL "${source}")
  target_include_directories(${name}_cpu_image PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${name}_cpu_image PRIVATE -Wl,--as-needed m)
  set_target_properties(${name}_cpu_image PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} SUFFIX .cpu.so LIBRARY_OUTPUT_DIRECTORY "${folder}")

  set(images)
  set(clang "${CLANG_22}" ${LIGHTER_KERNEL_FLAGS} -O2 -nogpulib -nostdlibinc "${source}")
  set(inputs "${source}" ${LIGHTER_KERNEL_HEADERS} ${ARG_DEPENDS})
  if(ARG_NVIDIA AND LIGHTER_NVIDIA_IMAGES)
    list(APPEND images "${stem}.ptx")
    add_custom_command(OUTPUT "${stem}.ptx" DEPENDS ${inputs} VERBATIM
      COMMAND ${clang} --target=nvptx64-nvidia-cuda -march=sm_80 --cuda-feature=+ptx78 -S
        -o "${stem}.ptx")
    foreach(sm sm_80 sm_90)
      list(APPEND images "${stem}.${sm}.cubin")
      add_custom_command(OUTPUT "${stem}.${sm}.cubin" DEPENDS "${stem}.ptx" VERBATIM
        COMMAND "${PTXAS}" -arch=${sm} ${CUDA_DOUBLE_PTXAS_FLAGS} "${stem}.ptx"
          -o "${stem}.${sm}.cubin")
    endforeach()
  endif()
  if(ARG_AMD AND LIGHTER_AMD_IMAGES)
    string(REPLACE , ";" processors "gfx90a,gfx1100,${LIGHTER_AMD_GPU}")
    list(REMOVE_DUPLICATES processors)
    foreach(gfx ${processors})
      list(APPEND images "${stem}.${gfx}.hsaco")
      add_custom_command(OUTPUT "${stem}.${gfx}.hsaco" DEPENDS ${inputs} VERBATIM
        COMMAND ${clang} --target=amdgcn-amd-amdhsa -mcpu=${gfx} -nostdlib
          -o "${stem}.${gfx}.hsaco")
    endforeach()
  endif()

  if(ARG_EXCLUDE_FROM_ALL)
    add_custom_target(${name}_images DEPENDS ${images})
  else()
    add_custom_target(${name}_images ALL DEPENDS ${images})
  endif()
  add_dependencies(${name}_images ${name}_cpu_image)
endfunction()
