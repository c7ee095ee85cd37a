# The plugin that repairs clang's syntax tree. It takes clang and LLVM from the compiler that loads
# it. Without it, clang refuses what it repairs.

set(LIGHTER_CLANG_PLUGIN "" CACHE INTERNAL "The plugin's file, if it is built")
set(config "${LIGHTER_LIB_DIR}/clang-plugin.cfg")
if(NOT LLVM_22_HEADERS OR NOT EXISTS "${LLVM_22_HEADERS}/clang/Frontend/FrontendPluginRegistry.h")
  file(CONFIGURE OUTPUT "${config}" CONTENT "# Lighter was built without libclang-22-dev.\n")
  return()
endif()
enable_language(CXX)

add_library(lighter_clang_plugin MODULE plugin.cpp captures.cpp dereferences.cpp
  empty_nests.cpp
  global_addresses.cpp last_counters.cpp mappers.cpp private_globals.cpp)
target_include_directories(lighter_clang_plugin SYSTEM PRIVATE "${LLVM_22_HEADERS}")
set_target_properties(lighter_clang_plugin PROPERTIES PREFIX "" OUTPUT_NAME lighter-clang
  INSTALL_RPATH "" CXX_STANDARD 17)
# The folder's options are C's.
get_target_property(options lighter_clang_plugin COMPILE_OPTIONS)
list(REMOVE_ITEM options -Wstrict-prototypes -Wmissing-prototypes)
set_target_properties(lighter_clang_plugin PROPERTIES
  COMPILE_OPTIONS "${options};-O0;-g0;-fno-rtti;-fno-access-control")
lighter_uninstrumented(lighter_clang_plugin) # as the passes are
add_dependencies(lighter_toolchain lighter_clang_plugin)
file(CONFIGURE OUTPUT "${config}" CONTENT "-fplugin=<CFGDIR>/lighter-clang.so\n")
set(LIGHTER_CLANG_PLUGIN "${LIGHTER_LIB_DIR}/lighter-clang.so" CACHE INTERNAL "")
