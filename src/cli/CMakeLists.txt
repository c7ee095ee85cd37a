# Builds the `lighter` tool, and the audit library that `lighter run` gives the dynamic loader.
lighter_layer(cli ^run/redirect ^selftest/)
add_executable(lighter_tool)

# The tool has its own copy of the lower layers, because without /proc the loader cannot expand
# $ORIGIN for a program. Its run path only makes it search for drivers where liblighter does.
target_link_libraries(lighter_tool PRIVATE lighter_cli lighter_json lighter_contents
  lighter_base lighter_image lighter_core lighter_backends Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(lighter_tool PROPERTIES OUTPUT_NAME lighter
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin" INSTALL_RPATH "$ORIGIN/../lib/lighter")

# The audit library links no C library, so the compiler must not add calls to one.
add_library(lighter_redirect MODULE run/redirect.c)
target_compile_options(lighter_redirect PRIVATE -ffreestanding -fno-stack-protector)
lighter_uninstrumented(lighter_redirect)
target_link_options(lighter_redirect PRIVATE -nostdlib "LINKER:--no-undefined")
set_target_properties(lighter_redirect PROPERTIES
  PREFIX "" OUTPUT_NAME lighter-redirect INSTALL_RPATH "")
add_dependencies(lighter_tool lighter lighter_redirect)

add_subdirectory(selftest)
