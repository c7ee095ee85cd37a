# What clang and flang need beside the libraries: config files, Lighter's passes, and stand-ins for
# some of their tools. All of it finds the rest by relative paths.

foreach(file clang.cfg flang.cfg link.cfg no-rocm/explain include/complex.h
    include/lighter_complex.inc)
  configure_file(config/${file} "${LIGHTER_LIB_DIR}/${file}" COPYONLY)
endforeach()
foreach(tool ptxas nvlink)
  configure_file(config/cuda-tool "${LIGHTER_LIB_DIR}/cuda/bin/${tool}" COPYONLY)
endforeach()
file(CONFIGURE OUTPUT "${LIGHTER_LIB_DIR}/no-rocm/ocml.bc" CONTENT "/* An empty linker script. */\n")
foreach(command cc c++ fortran)
  configure_file(config/alias "${PROJECT_BINARY_DIR}/bin/lighter-${command}" COPYONLY)
endforeach()

# Everything that `lighter cc` and its relatives use.
add_custom_target(lighter_toolchain ALL)
add_dependencies(lighter_toolchain lighter_tool omptarget)

add_subdirectory(passes)
add_subdirectory(flang)

if(NOT CLANG_22 OR NOT LLVM_AR_22)
  return()
endif()
add_dependencies(lighter_toolchain lighter_libm lighter_device)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_dependencies(lighter_toolchain fortran_inlined_loops)
endif()
