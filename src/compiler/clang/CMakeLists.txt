# The plugin that repairs clang's syntax tree. It uses the clang and LLVM of the compiler that loads
# it. If it is not built, the constructs that it repairs keep clang's own behaviour.

set(LIGHTER_CLANG_PLUGIN "" CACHE INTERNAL "The plugin's file, if it is built")
set(config "${LIGHTER_LIB_DIR}/clang-plugin.cfg")
if(NOT LLVM_22_HEADERS OR NOT EXISTS "${LLVM_22_HEADERS}/clang/Frontend/FrontendPluginRegistry.h")
  file(CONFIGURE OUTPUT "${config}" CONTENT "# Lighter was built without libclang-22-dev.\n")
  return()
endif()
enable_language(CXX)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lighter_clang_plugin MODULE ${sources})
target_include_directories(lighter_clang_plugin SYSTEM PRIVATE "${LLVM_22_HEADERS}")
set_target_properties(lighter_clang_plugin PROPERTIES PREFIX "" OUTPUT_NAME lighter-clang
  INSTALL_RPATH "" CXX_STANDARD 17)
# The inherited warnings include some that apply only to C.
get_target_property(options lighter_clang_plugin COMPILE_OPTIONS)
list(REMOVE_ITEM options -Wstrict-prototypes -Wmissing-prototypes)
set_target_properties(lighter_clang_plugin PROPERTIES
  COMPILE_OPTIONS "${options};-O0;-g0;-fno-rtti;-fno-access-control")
lighter_uninstrumented(lighter_clang_plugin) # a compiler cannot load a sanitizer that late
add_dependencies(lighter_toolchain lighter_clang_plugin)
file(CONFIGURE OUTPUT "${config}" CONTENT "-fplugin=<CFGDIR>/lighter-clang.so\n")
set(LIGHTER_CLANG_PLUGIN "${LIGHTER_LIB_DIR}/lighter-clang.so" CACHE INTERNAL "")
