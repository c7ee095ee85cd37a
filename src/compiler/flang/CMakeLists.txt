# Builds the plugin that repairs flang's HLFIR, and the program that flang's driver runs in place of
# its own tools. The plugin does not link flang or LLVM: the compiler that loads it supplies them.
#
#   edits/   one repair or refusal to a file, by subject; edits.h lists them
#   hlfir/   the helpers with which the edits read and build HLFIR
#   tools/   the program for flang's driver

set(LIGHTER_FLANG_PLUGIN "" CACHE INTERNAL "The plugin's file, if it is built")
if(NOT LLVM_22_HEADERS OR NOT EXISTS "${LLVM_22_HEADERS}/flang/Frontend/FrontendPluginRegistry.h")
  return()
endif()
find_library(MLIR_22_C_API libMLIRCAPIIR.a PATHS "${LLVM_22_HEADERS}/../lib" NO_DEFAULT_PATH)
if(NOT MLIR_22_C_API)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp hlfir/*.c hlfir/*.cpp edits/*/*.c)
add_library(lighter_flang_plugin MODULE ${sources})
target_include_directories(lighter_flang_plugin SYSTEM PRIVATE "${LLVM_22_HEADERS}")
target_link_libraries(lighter_flang_plugin PRIVATE "${MLIR_22_C_API}")
target_link_options(lighter_flang_plugin PRIVATE "LINKER:--exclude-libs,ALL")
set_target_properties(lighter_flang_plugin PROPERTIES PREFIX "" OUTPUT_NAME lighter-hlfir
  LIBRARY_OUTPUT_DIRECTORY "${LIGHTER_LIB_DIR}/flang" INSTALL_RPATH "" CXX_STANDARD 17)
# Two of the inherited warning options are valid only for C.
get_target_property(options lighter_flang_plugin COMPILE_OPTIONS)
list(REMOVE_ITEM options -Wstrict-prototypes -Wmissing-prototypes)
set_target_properties(lighter_flang_plugin PROPERTIES COMPILE_OPTIONS "${options}")
target_compile_options(lighter_flang_plugin PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:-O0 -fno-access-control -DFLANG_LITTLE_ENDIAN>
  $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>)
# Unoptimised, the parse tree's destructors take 30 MB, which every compilation would load.
set_source_files_properties(parse_tree.cpp ieee_support.cpp
  PROPERTIES COMPILE_OPTIONS "-Os;-fvisibility=hidden")

add_executable(lighter_flang_tools tools/tools.c)
set_target_properties(lighter_flang_tools PROPERTIES OUTPUT_NAME flang
  RUNTIME_OUTPUT_DIRECTORY "${LIGHTER_LIB_DIR}/flang" INSTALL_RPATH "")
foreach(name ptxas nvptx-arch amdgpu-arch)
  add_custom_command(TARGET lighter_flang_tools POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E create_symlink flang "${LIGHTER_LIB_DIR}/flang/${name}")
endforeach()

lighter_uninstrumented(lighter_flang_plugin lighter_flang_tools) # as the passes are
add_dependencies(lighter_toolchain lighter_flang_plugin lighter_flang_tools)
set(LIGHTER_FLANG_PLUGIN "${LIGHTER_LIB_DIR}/flang/lighter-hlfir.so" CACHE INTERNAL "")
