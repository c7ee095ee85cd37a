# The images tests/contract.*, with which any client of the Offload API can try a kernel. A build
# without the tests makes the CPU device's only on request: its target is contract_images.
set(options EXCLUDE_FROM_ALL)
if(LIGHTER_TESTS)
  set(options NVIDIA AMD)
endif()
lighter_kernel_images(contract kernels.c ${options} DIRECTORY "${PROJECT_BINARY_DIR}/tests")
