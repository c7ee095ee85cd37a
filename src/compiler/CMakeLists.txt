# What clang and flang need beside the libraries: config files, Lighter's plugins, and wrappers for
# some of their tools. These find each other by relative paths, so an installation can be moved.

foreach(file clang.cfg flang.cfg link.cfg no-rocm/explain ccache.h
    assembly/llvm-offload-binary include/features.h include/complex.h include/lighter_complex.inc)
  configure_file(config/${file} "${LIGHTER_LIB_DIR}/${file}" COPYONLY)
endforeach()
file(CONFIGURE OUTPUT "${LIGHTER_LIB_DIR}/no-rocm/ocml.bc" CONTENT "/* An empty linker script. */\n")
foreach(command cc c++ fortran)
  configure_file(config/alias "${PROJECT_BINARY_DIR}/bin/lighter-${command}" COPYONLY)
endforeach()
foreach(tool llvm-ar llvm-ranlib clang-scan-deps)
  configure_file(config/llvm-tool "${PROJECT_BINARY_DIR}/bin/lighter-${tool}" COPYONLY)
endforeach()

add_executable(lighter_cuda_tool cuda_tool.c)
set_target_properties(lighter_cuda_tool PROPERTIES OUTPUT_NAME ptxas INSTALL_RPATH ""
  RUNTIME_OUTPUT_DIRECTORY "${LIGHTER_LIB_DIR}/cuda/bin")
add_custom_command(TARGET lighter_cuda_tool POST_BUILD COMMAND "${CMAKE_COMMAND}" -E create_symlink
  ptxas "${LIGHTER_LIB_DIR}/cuda/bin/nvlink")

# Everything that `lighter cc` and its relatives use.
add_custom_target(lighter_toolchain ALL)
add_dependencies(lighter_toolchain lighter_tool lighter_cuda_tool omptarget)

add_subdirectory(passes)
add_subdirectory(clang)
add_subdirectory(flang)

if(NOT CLANG_22 OR NOT LLVM_AR_22)
  return()
endif()
add_dependencies(lighter_toolchain lighter_libm lighter_device)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_dependencies(lighter_toolchain fortran_inlined_loops)
endif()
