# The pass plugin that clang, flang and the device's linker load. It does not link LLVM, but uses
# that of the program which loads it. Every source in these folders is built:
#
#   common       helpers for reading and editing IR
#   flags        passes that carry out or filter the compiler's options
#   repairs      passes for single faults of clang, flang, libomp and the back ends, by subject
#   reductions   replaces the compilers' code for reductions on GPUs
#   teams        places local variables, and chooses each kernel's execution mode
#   barriers     keeps a warp's lanes together at barriers
#   standalone   passes for code that no link follows

set(LIGHTER_PASSES "" CACHE INTERNAL "The plugin's file, if it is built")
if(NOT LLVM_22_HEADERS)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(lighter_passes MODULE ${sources})
target_include_directories(lighter_passes SYSTEM PRIVATE "${LLVM_22_HEADERS}")
target_link_libraries(lighter_passes PRIVATE m)
set_target_properties(lighter_passes PROPERTIES PREFIX "" OUTPUT_NAME lighter-passes
  INSTALL_RPATH "" CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
# The inherited warnings include some that apply only to C.
get_target_property(options lighter_passes COMPILE_OPTIONS)
list(REMOVE_ITEM options -Wstrict-prototypes -Wmissing-prototypes)
set_target_properties(lighter_passes PROPERTIES COMPILE_OPTIONS "${options}")
target_compile_options(lighter_passes PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti -O1>
  $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>)
lighter_uninstrumented(lighter_passes) # a compiler cannot load a sanitizer's runtime that late
add_dependencies(lighter_toolchain lighter_passes)
set(LIGHTER_PASSES "${LIGHTER_LIB_DIR}/lighter-passes.so" CACHE INTERNAL "")
