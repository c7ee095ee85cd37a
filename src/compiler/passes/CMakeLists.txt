# The plugin that clang, flang and the device's linker load. It takes LLVM from whichever loads it.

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
# The folder's options are C's.
get_target_property(options lighter_passes COMPILE_OPTIONS)
list(REMOVE_ITEM options -Wstrict-prototypes -Wmissing-prototypes)
set_target_properties(lighter_passes PROPERTIES COMPILE_OPTIONS "${options}")
target_compile_options(lighter_passes PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti -O1>
  $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>)
lighter_uninstrumented(lighter_passes) # a compiler cannot load a sanitizer's runtime that late
add_dependencies(lighter_toolchain lighter_passes)
set(LIGHTER_PASSES "${LIGHTER_LIB_DIR}/lighter-passes.so" CACHE INTERNAL "")
