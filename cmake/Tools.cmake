# Finds the optional tools that tests and GPU images use. A test that lacks one is a counted skip.

find_program(CLANG_22 clang-22)
find_program(CLANG_19 clang-19)
find_program(LLD_22 ld.lld-22)
find_program(PACKAGER_22 NAMES llvm-offload-binary-22 clang-offload-packager-22)
if(CLANG_22)
  get_filename_component(llvm_22_bin "${CLANG_22}" REALPATH)
  get_filename_component(llvm_22_bin "${llvm_22_bin}" DIRECTORY)
  find_program(LLVM_NM_22 NAMES llvm-nm-22 llvm-nm NAMES_PER_DIR HINTS "${llvm_22_bin}")
  find_program(LLVM_AR_22 NAMES llvm-ar-22 llvm-ar NAMES_PER_DIR HINTS "${llvm_22_bin}")
endif()

# Lighter's compiler passes are built against these headers. Their few lines of C++ need a compiler too.
find_path(LLVM_22_HEADERS llvm/Plugins/PassPlugin.h
  PATHS "${llvm_22_bin}/../include" /usr/lib/llvm-22/include NO_DEFAULT_PATH)
if(LLVM_22_HEADERS)
  include(CheckLanguage)
  check_language(CXX)
  if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
  else()
    unset(CMAKE_CXX_COMPILER CACHE) # so that one is found once it has been installed
    set(LLVM_22_HEADERS "")
  endif()
endif()

# LLVM 22's own runtime, which programs are linked against to prove binary compatibility.
find_path(LLVM_22_INCLUDE offload/OffloadAPI.h PATHS /usr/lib/llvm-22/include NO_DEFAULT_PATH)
find_path(LLVM_22_LIB libomptarget.so.22.1 PATHS /usr/lib/llvm-22/lib NO_DEFAULT_PATH)

# LLVM 19's omp.h, libomptarget and GPU device runtime. Debian cannot install them beside 22's.
find_path(LLVM_19_LIB libomptarget.devicertl.a
  PATHS "${LIGHTER_DEPS}/llvm-19/usr/lib/llvm-19/lib" /usr/lib/llvm-19/lib NO_DEFAULT_PATH)

find_program(NVCC nvcc PATHS /usr/local/cuda/bin "${LIGHTER_DEPS}/cuda/bin")
if(NVCC)
  get_filename_component(CUDA_ROOT "${NVCC}" DIRECTORY)
  get_filename_component(CUDA_ROOT "${CUDA_ROOT}" DIRECTORY)
endif()
find_path(CUDA_INCLUDE cuda.h HINTS "${CUDA_ROOT}/include")

# CUDA 12 writes the older of the two cubin headers.
find_program(PTXAS_12 ptxas PATHS "${LIGHTER_DEPS}/cuda-12/bin" NO_DEFAULT_PATH)

find_program(FLANG_22 flang-22)

# AMD's runtime, which the tests run over a simulated driver, and its headers.
find_path(ROCR_LIB libhsa-runtime64.so.1 PATHS "${LIGHTER_DEPS}/rocr/lib" NO_DEFAULT_PATH)
find_path(HSA_INCLUDE hsa/hsa_ext_amd.h HINTS "${LIGHTER_DEPS}/rocr/include")

# AMD's libm.
find_path(ROCM_BITCODE ocml.bc PATHS /opt/rocm "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}"
  PATH_SUFFIXES amdgcn/bitcode)

find_program(PYTHON python3)
