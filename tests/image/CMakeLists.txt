# Tests of src/image, on images that the tests build themselves and on the output of real tools.
add_library(image_test_support OBJECT checks.c synthetic.c)

foreach(subject elf fatbin fit leaf llvm no_decompressor ptx real)
  lighter_test_program(image_test_${subject}
    SOURCES test_${subject}.c LIBS image_test_support lighter_image lighter_base)
endforeach()
foreach(subject elf fatbin fit leaf llvm ptx)
  lighter_test(image.${subject} COMMAND image_test_${subject})
endforeach()

# This has its own copy of the readers, which counts their steps. No sanitizer fits in its memory limit.
if(NOT LIGHTER_SANITIZE)
  file(GLOB_RECURSE readers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/image/*.c")
  add_library(image_counted_readers STATIC ${readers})
  target_include_directories(image_counted_readers PRIVATE "${PROJECT_SOURCE_DIR}/include/lighter")
  target_compile_options(image_counted_readers PRIVATE -O0 -fsanitize-coverage=trace-pc)
  lighter_test_program(image_test_costs SOURCES large.c steps.c test_costs.c
    LIBS image_test_support image_counted_readers lighter_base)
  target_link_options(image_test_costs PRIVATE
    LINKER:--wrap=strlen,--wrap=strnlen,--wrap=strcmp,--wrap=memmem)
  lighter_test(image.costs COMMAND image_test_costs)
endif()

set(unloadable "${CMAKE_CURRENT_BINARY_DIR}/unloadable")
file(WRITE "${unloadable}/libzstd.so.1" "")
file(WRITE "${unloadable}/liblz4.so.1" "")
lighter_test(image.no_decompressor
  COMMAND image_test_no_decompressor ENV "LD_LIBRARY_PATH=${unloadable}")

# real_image(FILE NAMES NEEDS VARIABLE... FROM INPUT... COMMAND ...) has a tool write FILE, and tests
# that it holds the images NAMES. Each VARIABLE is the path of a tool.
function(real_image file names)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "NEEDS;FROM;COMMAND")
  foreach(tool IN LISTS ARG_NEEDS)
    if(NOT ${tool})
      lighter_skip(image.real.${file} "${tool} was not found")
      return()
    endif()
  endforeach()
  add_custom_command(OUTPUT ${file} COMMAND ${ARG_COMMAND} -o ${file} DEPENDS ${ARG_FROM} VERBATIM)
  set(real_images ${real_images} ${file} PARENT_SCOPE)
  lighter_test(image.real.${file} COMMAND image_test_real ${file} "${names}")
endfunction()

set(samples "${CMAKE_CURRENT_SOURCE_DIR}/samples")

# Older toolkits lack some of the targets and options below.
if(NVCC)
  execute_process(COMMAND "${NVCC}" --version OUTPUT_VARIABLE nvcc_version)
  if(nvcc_version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 13)
    set(NVCC_13 "${NVCC}")
  endif()
endif()
macro(nvcc_image file names)
  real_image(${file} "${names}" NEEDS NVCC_13 FROM "${samples}/sample.cu"
    COMMAND "${NVCC_13}" "${samples}/sample.cu" ${ARGN})
endmacro()
foreach(sm sm_80 sm_90 sm_90a sm_100)
  nvcc_image(${sm}.cubin "${sm} cubin" -cubin -arch=${sm})
endforeach()
nvcc_image(relocatable.cubin "sm_120 cubin" -cubin -arch=sm_120 -rdc=true)
nvcc_image(sm_80.ptx "sm_80 PTX" -ptx -arch=sm_80)
nvcc_image(debug.ptx "sm_100f PTX" -ptx -arch=compute_100f -G)
nvcc_image(plain.fatbin "sm_80 cubin, sm_80 PTX, sm_100f cubin" -fatbin --no-compress
  -arch=sm_80 -gencode arch=compute_100f,code=sm_100f)
nvcc_image(zstd.fatbin "sm_90a cubin zstd, sm_90a PTX zstd, sm_90 PTX zstd" -fatbin -arch=sm_90a
  -Xfatbin -compress-all)
nvcc_image(lz4.fatbin "sm_90 cubin LZ4, sm_90 PTX LZ4" -fatbin -arch=sm_90
  -Xfatbin -compress-all --compress-mode=speed)

foreach(sm sm_90 sm_90a)
  real_image(cuda12-${sm}.cubin "${sm} cubin" NEEDS PTXAS_12 FROM "${samples}/sample.ptx"
    COMMAND "${PTXAS_12}" -arch=${sm} "${samples}/sample.ptx")
endforeach()

macro(linked_image file names)
  real_image(${file} "${names}" NEEDS CLANG_22 LLD_22 FROM "${samples}/sample.c"
    COMMAND "${CLANG_22}" -O1 -nostdlib -fvisibility=default "${samples}/sample.c" ${ARGN})
endmacro()
set(amdgcn --target=amdgcn-amd-amdhsa -nogpulib)
set(shared -shared -fPIC -fuse-ld=lld)
foreach(gpu gfx90a gfx1100 gfx11-generic)
  linked_image(${gpu}.co "${gpu} code object" ${amdgcn} -mcpu=${gpu})
endforeach()
linked_image(xnack.co "gfx90a:xnack+ code object" ${amdgcn} -mcpu=gfx90a:xnack+
  -mcode-object-version=5)
linked_image(aarch64.so "aarch64 ELF" --target=aarch64-linux-gnu ${shared} -Wl,--hash-style=sysv)
linked_image(stripped.so "x86_64 ELF" --target=x86_64-linux-gnu ${shared} -Wl,--hash-style=gnu -s)

macro(bitcode_image target)
  real_image(${target}.bc "${target} bitcode" NEEDS CLANG_22 FROM "${samples}/sample.c"
    COMMAND "${CLANG_22}" -c -emit-llvm "${samples}/sample.c" ${ARGN})
endmacro()
bitcode_image(x86_64 --target=x86_64-linux-gnu)
bitcode_image(sm_90 --target=nvptx64-nvidia-cuda -march=sm_90 --cuda-feature=+ptx78 -nogpulib)
bitcode_image(gfx90a ${amdgcn} -mcpu=gfx90a)

find_program(PACKAGER_19 clang-offload-packager-19)
foreach(version 19 22)
  real_image(llvm${version}.wrapper "gfx90a:xnack- bitcode, x86_64 ELF"
    NEEDS PACKAGER_${version} CLANG_22 LLD_22 FROM gfx90a.bc stripped.so
    COMMAND "${PACKAGER_${version}}"
      --image=file=gfx90a.bc,triple=amdgcn-amd-amdhsa,arch=gfx90a:xnack-,kind=openmp
      --image=file=stripped.so,triple=x86_64-pc-linux-gnu,kind=openmp)
endforeach()
real_image(fatbin.wrapper "sm_90 cubin LZ4, sm_90 PTX LZ4" NEEDS PACKAGER_22 NVCC_13 FROM lz4.fatbin
  COMMAND "${PACKAGER_22}" --image=file=lz4.fatbin,triple=nvptx64-nvidia-cuda,arch=sm_90,kind=cuda)

add_custom_target(image_samples DEPENDS ${real_images})
set_target_properties(image_samples PROPERTIES LIGHTER_FILES "${real_images}")
add_dependencies(image_test_real image_samples)
