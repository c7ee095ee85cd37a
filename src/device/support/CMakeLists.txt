# Builds the bitcode files that Lighter's passes link into a program after adding calls to them.

set(flags -std=gnu23 -c -emit-llvm -O2 -fPIC -nostdlibinc -fvisibility=hidden -Wall -Wextra -Wshadow
  -Xclang -fexperimental-max-bitint-width=256 "-I${PROJECT_SOURCE_DIR}/src")
set(files)
macro(add_support name triple)
  file(MAKE_DIRECTORY "${LIGHTER_DEVICE_DIR}/${triple}")
  set(file "${LIGHTER_DEVICE_DIR}/${triple}/${name}.bc")
  add_custom_command(OUTPUT "${file}" DEPENDS ${name}.c formats.h ../protocol.h VERBATIM
    COMMAND "${CLANG_22}" --target=${triple} ${flags_${triple}} ${flags} ${ARGN}
      "${CMAKE_CURRENT_SOURCE_DIR}/${name}.c" -o "${file}")
  list(APPEND files "${file}")
endmacro()

foreach(triple nvptx64-nvidia-cuda amdgcn-amd-amdhsa)
  add_support(wide_float ${triple} -nogpulib)
  add_support(lookup ${triple} -nogpulib)
endforeach()
execute_process(COMMAND "${CLANG_22}" -dumpmachine OUTPUT_VARIABLE host
  OUTPUT_STRIP_TRAILING_WHITESPACE)
add_support(lookup ${host})
add_custom_target(lighter_support DEPENDS ${files})
add_dependencies(lighter_device lighter_support)
