# Tests of the CUDA driver itself. facts*.c hold what Lighter assumes of any driver, and run on the
# simulator and, in the kit, on a GPU. rules*.c test what only the simulator does.

set(image_dir "${CMAKE_CURRENT_BINARY_DIR}/images")
configure_file(sample.ptx "${image_dir}/sample.ptx" COPYONLY)

# driver_image(NAME SOURCE COMMAND...) builds one image. A test whose image is absent skips.
function(driver_image name source)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${source}")
  add_custom_command(OUTPUT "${image_dir}/${name}"
    COMMAND ${ARGN} "${source}" -o "${image_dir}/${name}" DEPENDS "${source}" workload.h VERBATIM)
  set(images ${images} "${image_dir}/${name}" PARENT_SCOPE)
endfunction()

set(images)
foreach(arch sm_80 sm_86 sm_90 sm_90a)
  if(NVCC)
    driver_image(sample.${arch}.cubin sample.ptx "${NVCC}" -cubin -arch=${arch}
      ${CUDA_DOUBLE_NVCC_FLAGS})
    driver_image(bare.${arch}.cubin sample.ptx "${NVCC}" -cubin -arch=${arch})
  endif()
  if(PTXAS_12)
    driver_image(cuda12.${arch}.cubin sample.ptx "${PTXAS_12}" -arch=${arch}
      ${CUDA_DOUBLE_PTXAS_FLAGS})
  endif()
endforeach()
if(NVCC)
  driver_image(sample.fatbin sample.ptx "${NVCC}" -fatbin --no-compress ${CUDA_DOUBLE_NVCC_FLAGS}
    -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90)
  driver_image(workload_nvcc.ptx workload_nvcc.cu "${NVCC}" -ptx -arch=sm_75)
endif()
if(CLANG_22)
  driver_image(workload_clang.ptx workload_clang.c "${CLANG_22}" --target=nvptx64-nvidia-cuda
    -march=sm_75 --cuda-feature=+ptx70 -nogpulib -ffreestanding -O2 -S)
endif()
add_custom_target(driver_images DEPENDS ${images})

add_library(driver_harness OBJECT harness.c)
target_compile_definitions(driver_harness PRIVATE IMAGE_DIR="${image_dir}")

lighter_test_program(driver_facts LIBS driver_harness m SOURCES
  facts.c facts_instructions.c facts_kernels.c facts_launches.c facts_memory.c facts_modules.c
  facts_start.c facts_streams.c)
lighter_test_program(driver_rules LIBS driver_harness SOURCES
  rules.c rules_controls.c rules_strictness.c rules_warps.c)
add_dependencies(driver_facts driver_images cuda_double)
add_dependencies(driver_rules driver_images cuda_double cuda_double_old cuda_double_incomplete)
target_compile_definitions(driver_rules PRIVATE
  OLD_DRIVER="${CUDA_DOUBLE_OLD_DIR}/libcuda.so.1"
  INCOMPLETE_DRIVER="${CUDA_DOUBLE_INCOMPLETE_DIR}/libcuda.so.1")

set(on_simulator "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}")
set(assembler)
if(NVCC AND EXISTS "${CUDA_ROOT}/bin/ptxas")
  set(assembler "PTXAS=${CUDA_ROOT}/bin/ptxas")
endif()
lighter_test(driver.double COMMAND driver_facts double ENV ${on_simulator} ${assembler})
lighter_test(driver.double_sm_86 COMMAND driver_facts double
  ENV ${on_simulator} CUDA_DOUBLE_DEVICES=sm_86:pageable)
lighter_test(driver.double_rules COMMAND driver_rules ENV ${on_simulator})

if(CUDA_INCLUDE)
  lighter_test_program(driver_declarations SOURCES declarations.c)
  target_include_directories(driver_declarations SYSTEM PRIVATE "${CUDA_INCLUDE}")
  find_library(CUDA_LINK_STUB cuda NO_DEFAULT_PATH
    PATHS "${CUDA_INCLUDE}/../lib64/stubs" "${CUDA_INCLUDE}/../lib/stubs")
  target_compile_definitions(driver_declarations PRIVATE LINK_STUB="${CUDA_LINK_STUB}")
  lighter_test(driver.declarations COMMAND driver_declarations)
else()
  lighter_skip(driver.declarations "cuda.h was not found")
endif()
