# Builds the CUDA simulator, and two variants of it that lack some functions. See README.md.

include(Images.cmake)

add_library(cuda_double_objects OBJECT
  allocate.c context.c control.c copy.c cubin.c device.c driver.c event.c launch.c module.c
  region.c settings.c stream.c support.c
  ptx/access.c ptx/call.c ptx/decode.c ptx/decode_compute.c ptx/decode_control.c
  ptx/decode_memory.c ptx/floating.c ptx/grid.c ptx/integer.c ptx/lexer.c ptx/library.c
  ptx/synchronisation.c ptx/operand.c ptx/ordering.c ptx/parser.c ptx/program.c ptx/scope.c
  ptx/variable.c ptx/warp.c)
# Optimised in every build type, since each CUDA test waits for the interpreter.
target_compile_options(cuda_double_objects PRIVATE -O3)
set_source_files_properties(ptx/floating.c PROPERTIES COMPILE_OPTIONS -frounding-math)
# These files touch only registers, which no second thread sees.
set_property(SOURCE ptx/floating.c ptx/integer.c ptx/synchronisation.c ptx/warp.c
  APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=thread)

# cuda_double_library(TARGET FOLDER [HIDDEN_FUNCTION...]) links one libcuda.so.1.
function(cuda_double_library target folder)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
  list(TRANSFORM ARGN APPEND ";" OUTPUT_VARIABLE hidden)
  string(REPLACE ";;" "; " hidden "${hidden}")
  file(GENERATE OUTPUT "${script}"
    CONTENT "{ global: cu[A-Z]*; cuda_double_*; local: ${hidden} *; };\n")
  add_library(${target} SHARED $<TARGET_OBJECTS:cuda_double_objects>)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY "${folder}" LINK_DEPENDS "${script}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}" LINKER:-z,nodelete)
  target_link_libraries(${target} PRIVATE Threads::Threads m)
endfunction()

cuda_double_library(cuda_double "${CUDA_DOUBLE_DIR}")
cuda_double_library(cuda_double_old "${CUDA_DOUBLE_OLD_DIR}" cuFuncGetParamInfo cuCtxRecordEvent)
cuda_double_library(cuda_double_incomplete "${CUDA_DOUBLE_INCOMPLETE_DIR}" cuLaunchKernel)
