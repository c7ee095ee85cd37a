# Tests the KFD simulator without Lighter: through the HSA API, and through LLVM's liboffload.

if(NOT LIGHTER_AMD_IMAGES)
  lighter_skip(kfd.rules "needs clang-22 and ld.lld-22")
  return()
endif()

set(images)
foreach(kind gfx90a.v5 gfx90a.v6 gfx908.v5)
  string(REGEX MATCH "(.*)\\.v(.)" _ ${kind})
  list(APPEND images kernels.${kind}.hsaco)
  add_custom_command(OUTPUT kernels.${kind}.hsaco DEPENDS kernels.c VERBATIM
    COMMAND "${CLANG_22}" --target=amdgcn-amd-amdhsa -mcpu=${CMAKE_MATCH_1}
      -mcode-object-version=${CMAKE_MATCH_2} -O2 -nogpulib -nostdlibinc -nostdlib
      "${CMAKE_CURRENT_SOURCE_DIR}/kernels.c" -o kernels.${kind}.hsaco)
endforeach()
add_custom_target(kfd_check_images DEPENDS ${images})
add_compile_definitions("IMAGES=\"${CMAKE_CURRENT_BINARY_DIR}\"")
# The test's environment chooses the ROCr.
set(CMAKE_SKIP_BUILD_RPATH ON)

lighter_test_program(kfd_rules SOURCES client.c machine.c main.c memory.c queues.c
  LIBS "${ROCR_LIB}/libhsa-runtime64.so.1")
target_include_directories(kfd_rules SYSTEM PRIVATE "${HSA_INCLUDE}")
target_link_options(kfd_rules PRIVATE LINKER:--allow-shlib-undefined)
add_dependencies(kfd_rules kfd_double kfd_check_images cuda_double)
kfd_double_environment(env gfx90a LIBRARY_PATH "${CUDA_DOUBLE_DIR}")
lighter_test(kfd.rules COMMAND kfd_rules ENV ${env} LABELS hsa)
if(ROCR_OLD)
  kfd_double_environment(env gfx90a OLD_ROCR LIBRARY_PATH "${CUDA_DOUBLE_DIR}")
  lighter_test(kfd.rules_old_rocr COMMAND kfd_rules ENV ${env} LABELS hsa)
else()
  lighter_skip(kfd.rules_old_rocr "the system has no ROCr")
endif()

if(LLVM_22_LIB AND EXISTS "${LLVM_22_LIB}/libLLVMOffload.so.22.1")
  lighter_test_program(kfd_liboffload SOURCES liboffload.c
    LIBS "${LLVM_22_LIB}/libLLVMOffload.so.22.1")
  target_include_directories(kfd_liboffload PRIVATE "${PROJECT_SOURCE_DIR}/include/lighter")
  add_dependencies(kfd_liboffload kfd_double kfd_check_images)
  kfd_double_environment(env gfx90a,gfx908 LIBRARY_PATH "${LLVM_22_LIB}")
  lighter_test(kfd.liboffload COMMAND kfd_liboffload ENV ${env} LABELS hsa)
  kfd_double_environment(env gfx90a:svm:largebar,gfx908:svm:largebar LIBRARY_PATH "${LLVM_22_LIB}")
  lighter_test(kfd.liboffload_svm_no_sdma COMMAND kfd_liboffload ENV ${env} HSA_ENABLE_SDMA=0
    LABELS hsa)
else()
  lighter_skip(kfd.liboffload "LLVM 22's liboffload was not found")
endif()
