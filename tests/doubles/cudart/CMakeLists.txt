# Builds one library under the names of both cudart and cuBLAS, in a folder to put in LD_LIBRARY_PATH.
set(folder "${CUDA_DOUBLE_DIR}-libraries")
file(MAKE_DIRECTORY "${folder}")
add_library(cudart_double MODULE cudart.c)
set_target_properties(cudart_double PROPERTIES
  OUTPUT_NAME cudart SUFFIX .so.13 LIBRARY_OUTPUT_DIRECTORY "${folder}")
target_link_libraries(cudart_double PRIVATE ${CMAKE_DL_LIBS})
file(CREATE_LINK libcudart.so.13 "${folder}/libcublas.so.13" SYMBOLIC)
