# The OpenMP front end is part of liblighter. Each libomptarget.so.N.1 only passes calls on to it.
lighter_layer(omp llvm/dropin.c llvm/loops.c)
target_link_libraries(lighter PRIVATE lighter_omp)
# Its 256 one-line functions would each have an unwind entry larger than itself.
set_property(SOURCE cpu/imports.c APPEND PROPERTY COMPILE_OPTIONS -fno-asynchronous-unwind-tables)

add_custom_target(omptarget)
foreach(version 19 20 21 22 23)
  add_library(omptarget_${version} SHARED llvm/dropin.c llvm/loops.c)
  lighter_front_end(omptarget_${version} omptarget ${version}.1 "${CMAKE_CURRENT_SOURCE_DIR}/llvm/exports.map")
  add_dependencies(omptarget omptarget_${version})
endforeach()
lighter_link_name(omptarget_22 omptarget)

# flang inlines these loops into its kernels for the CPU device. Left unoptimised and with no CPU
# named, they take on the program's own options.
if(CLANG_22 AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(folder "${LIGHTER_LIB_DIR}/device/x86_64-pc-linux-gnu")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${folder}/loops.bc" VERBATIM
    DEPENDS llvm/loops.c cpu/loops.h llvm/schedules.h ../device/fortran_loops.h
    COMMAND "${CLANG_22}" --target=x86_64-pc-linux-gnu -std=c11 -O2 -Xclang -disable-llvm-passes
      -fno-strict-aliasing -fPIC -DOMP_INLINED_LOOPS "-I${PROJECT_SOURCE_DIR}/src" -emit-llvm
      -c "${CMAKE_CURRENT_SOURCE_DIR}/llvm/loops.c" -o "${folder}/loops.bc")
  add_custom_target(fortran_inlined_loops ALL DEPENDS "${folder}/loops.bc")
endif()
