# Tests of the Offload API, its headers and its ABI.
lighter_check_library_calls()

lighter_kernel_images(ol kernels.c NVIDIA EXCLUDE_FROM_ALL)

add_library(ol_harness OBJECT harness.c main.c)
target_link_libraries(ol_harness PUBLIC lighter_ol)
target_compile_definitions(ol_harness PRIVATE IMAGE_DIR="${CMAKE_CURRENT_BINARY_DIR}")

# One suite, for every backend.
lighter_test_program(ol_suite LIBS ol_harness intercept lighter SOURCES
  test_devices.c test_kernels.c test_memory.c test_messages.c test_misuse.c test_queues.c
  test_resources.c test_sessions.c test_threads.c)
# These tests need the CUDA simulator, which can be observed and made to fail.
lighter_test_program(ol_double_only LIBS ol_harness
  SOURCES simulated_driver.c simulated_images.c simulated_start.c)
target_compile_definitions(ol_double_only PRIVATE
  OLD_DRIVER="${CUDA_DOUBLE_OLD_DIR}/libcuda.so.1"
  INCOMPLETE_DRIVER="${CUDA_DOUBLE_INCOMPLETE_DIR}/libcuda.so.1")
add_dependencies(ol_suite ol_images cuda_double)
add_dependencies(ol_double_only ol_images cuda_double cuda_double_old cuda_double_incomplete)

lighter_test(ol.cpu COMMAND ol_suite cpu)
if(LIGHTER_NVIDIA_IMAGES)
  set(on_double "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}")
  lighter_test(ol.cuda-double COMMAND ol_suite cuda-double ENV ${on_double})
  lighter_test(ol.double-only COMMAND ol_double_only cuda-double ENV ${on_double})
else()
  lighter_skip(ol.cuda-double "clang-22 or ptxas was not found")
  lighter_skip(ol.double-only "clang-22 or ptxas was not found")
endif()

# Bundles of the same images. A test skips if the tool for its bundle is absent.
find_program(FATBINARY fatbinary HINTS "${CUDA_ROOT}/bin")
function(ol_bundle file tool)
  if(LIGHTER_NVIDIA_IMAGES AND tool)
    add_custom_command(OUTPUT ${file} COMMAND "${tool}" ${ARGN} VERBATIM
      DEPENDS ol_images ol_cpu_image "${CMAKE_CURRENT_SOURCE_DIR}/kernels.c")
    target_sources(ol_double_only PRIVATE ${file})
  endif()
endfunction()
set(members --image3=kind=elf,sm=90,file=ol.sm_90.cubin
  --image3=kind=ptx,sm=80,file=ol.ptx --image3=kind=elf,sm=80,file=ol.sm_80.cubin)
ol_bundle(ol.fatbin "${FATBINARY}" --create=ol.fatbin --compress=false ${members})
ol_bundle(ol.compressed.fatbin "${FATBINARY}"
  --create=ol.compressed.fatbin --compress-all ${members})
set(nvidia triple=nvptx64-nvidia-cuda)
ol_bundle(ol.wrapper "${PACKAGER_22}" -o ol.wrapper
  --image=file=ol.ptx,${nvidia},arch=sm_80
  --image=file=ol.sm_80.cubin,${nvidia},arch=sm_80
  --image=file=ol.cpu.so,triple=${CMAKE_SYSTEM_PROCESSOR}-unknown-linux-gnu
  --image=file=ol.sm_90.cubin,${nvidia},arch=sm_90)

add_executable(ol_headers headers.c)
target_link_libraries(ol_headers PRIVATE lighter_ol)
target_compile_options(ol_headers PRIVATE -U_GNU_SOURCE -pedantic-errors)
lighter_test(ol.headers-c11 COMMAND ol_headers)

set(include "${PROJECT_SOURCE_DIR}/include/lighter")
find_program(CXX NAMES c++ clang++-22)
if(CXX)
  lighter_test(ol.headers-c++ COMMAND "${CXX}" -std=c++11 -pedantic-errors -Wall -Wextra -Werror
    "-I${include}" -xc++ "${CMAKE_CURRENT_SOURCE_DIR}/headers.c" -xnone $<TARGET_FILE:lighter_ol>
    -Wl,--allow-shlib-undefined -o headers_cxx)
else()
  lighter_skip(ol.headers-c++ "no C++ compiler was found")
endif()

find_library(LLVM_22_OFFLOAD libLLVMOffload.so.22.1 PATHS /usr/lib/llvm-22/lib NO_DEFAULT_PATH)
if(PYTHON AND LLVM_22_INCLUDE AND LLVM_22_OFFLOAD)
  lighter_test(ol.abi COMMAND "${PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/compare_abi.py"
    "${CMAKE_C_COMPILER}" "${include}" $<TARGET_FILE:lighter_ol>
    "${LLVM_22_INCLUDE}" "${LLVM_22_OFFLOAD}")
else()
  lighter_skip(ol.abi "python3 or LLVM 22's liboffload was not found")
endif()

set(client "${PROJECT_SOURCE_DIR}/examples/client.py")
if(NOT PYTHON)
  lighter_skip(ol.python "python3 was not found")
elseif(NOT LIGHTER_SANITIZE) # whose runtime cannot be loaded into a Python that has started
  lighter_test(ol.python
    COMMAND "${PYTHON}" "${client}" "${PROJECT_BINARY_DIR}/tests/contract.cpu.so"
    ENV "LD_LIBRARY_PATH=${LIGHTER_LIB_DIR}")
endif()

find_program(MYPY mypy)
if(MYPY)
  lighter_test(ol.python-types
    COMMAND "${MYPY}" --strict "${client}" "${CMAKE_CURRENT_SOURCE_DIR}/compare_abi.py")
else()
  lighter_skip(ol.python-types "mypy was not found")
endif()
