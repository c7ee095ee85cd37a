# Tests that the Offload API survives a failure of any call to the driver or the host, and does not
# leak. OpenMP's tests of the same kind use the libraries that are built here.

add_library(intercept OBJECT flat.c intercept.c intercept_driver.c intercept_host.c)
target_link_libraries(intercept PUBLIC lighter)
add_library(sweep OBJECT sweep.c)

lighter_test_program(ol_faults SOURCES ol_faults.c ../image/synthetic.c LIBS ol_harness intercept sweep)
add_dependencies(ol_faults ol_images cuda_double)

lighter_test(ol.faults.cpu COMMAND ol_faults cpu ENV LIGHTER_CPU_DEVICES=2)
if(LIGHTER_NVIDIA_IMAGES)
  lighter_test(ol.faults.cuda-double COMMAND ol_faults cuda-double
    ENV "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}" CUDA_DOUBLE_DEVICES=sm_90,sm_90)
else()
  lighter_skip(ol.faults.cuda-double "clang-22 or ptxas was not found")
endif()
if(KFD_DOUBLE_FOUND AND TARGET hsa_images)
  add_dependencies(ol_faults hsa_images)
  kfd_double_environment(on_simulator gfx90a,gfx90a)
  lighter_test(ol.faults.hsa-simulator COMMAND ol_faults hsa-simulator LABELS hsa
    ENV ${on_simulator} "TEST_IMAGE=${PROJECT_BINARY_DIR}/tests/hsa/gfx90a.hsaco")
else()
  lighter_skip(ol.faults.hsa-simulator "AMD's runtime, or a tool that builds its images, was not found")
endif()
