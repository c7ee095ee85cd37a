include_directories("${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include/lighter")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${LIGHTER_LIB_DIR}")
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_compile_options(-Wmissing-prototypes -fno-semantic-interposition)

# Left to itself, gcc clears small structs on x86-64 with `rep stos`, which is slow to start.
include(CheckCCompilerFlag)
set(small_clears -mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign)
check_c_compiler_flag(${small_clears} LIGHTER_HAS_MEMSET_STRATEGY)
if(LIGHTER_HAS_MEMSET_STRATEGY)
  add_compile_options(${small_clears})
endif()
add_compile_options("$<${LIGHTER_IS_INSTRUMENTED}:${LIGHTER_COVERAGE_FLAGS}>")
add_compile_definitions(LIGHTER_VERSION="${PROJECT_VERSION}")

# Exit handlers, driver threads and our own may run after the last user has closed these libraries.
add_link_options("LINKER:-z,nodelete" "LINKER:--as-needed")

# lighter_layer(NAME [EXCEPTION...]) compiles the C files in and below this folder into the objects
# lighter_NAME. An exception is a regular expression for paths to leave out.
function(lighter_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
  foreach(exception ${ARGN})
    list(FILTER sources EXCLUDE REGEX "${exception}")
  endforeach()
  add_library(lighter_${name} OBJECT ${sources})
endfunction()

add_subdirectory(base)
add_subdirectory(image)
add_subdirectory(image/contents)
add_subdirectory(core)
add_subdirectory(backends)
add_subdirectory(mapping)

# -O3 would only make these larger: their time goes to start-up, drivers and kernels.
foreach(layer image backends)
  target_compile_options(lighter_${layer} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()

add_library(lighter SHARED)
target_link_libraries(lighter PRIVATE
  lighter_base lighter_image lighter_core lighter_backends lighter_mapping
  Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(lighter PRIVATE "LINKER:-Bsymbolic-functions")
set_target_properties(lighter PROPERTIES SOVERSION 1)

# lighter_front_end(TARGET NAME SOVERSION EXPORTS) makes a library that stands in for one of LLVM's.
# EXPORTS is its version script.
function(lighter_front_end target name soversion exports)
  target_link_libraries(${target} PRIVATE lighter)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}")
  lighter_bring_sanitizer(${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX ".so.${soversion}" LINK_DEPENDS "${exports}")
endfunction()

# lighter_link_name(TARGET NAME) lets -lNAME find that library.
function(lighter_link_name target name)
  add_custom_command(TARGET ${target} POST_BUILD COMMAND "${CMAKE_COMMAND}" -E create_symlink
    $<TARGET_FILE_NAME:${target}> "${LIGHTER_LIB_DIR}/lib${name}.so")
endfunction()

add_subdirectory(compiler)
add_subdirectory(ol)
add_subdirectory(omp)
add_subdirectory(cli)
add_subdirectory(diagnostics)
