# Defines the folders and compiler flags that a test needs to run device code on the CUDA simulator.
#
# The simulator runs a cubin by interpreting the copy of its PTX that `ptxas -lineinfo` embeds. That
# option changes no machine code, so the same images run on a GPU.

# Folders to put in LD_LIBRARY_PATH. Each holds a libcuda.so.1 and nothing else.
set(CUDA_DOUBLE_DIR "${PROJECT_BINARY_DIR}/tests/cuda-double" CACHE INTERNAL "")
set(CUDA_DOUBLE_OLD_DIR "${CUDA_DOUBLE_DIR}-old" CACHE INTERNAL "")
set(CUDA_DOUBLE_INCOMPLETE_DIR "${CUDA_DOUBLE_DIR}-incomplete" CACHE INTERNAL "")

set(CUDA_DOUBLE_NVCC_FLAGS -lineinfo CACHE INTERNAL "")
set(CUDA_DOUBLE_PTXAS_FLAGS -lineinfo CACHE INTERNAL "")
# For compiling and for linking.
set(CUDA_DOUBLE_CLANG_FLAGS -Xcuda-ptxas -lineinfo CACHE INTERNAL "")
