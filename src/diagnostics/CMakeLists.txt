# Builds liblighter-diagnostics.so, which liblighter opens from its own folder only to profile,
# trace or check. The hooks in this folder call check/, profile/ and trace/, which share common/.
lighter_layer(diagnostics)
add_library(lighter_diagnostics_library MODULE)
target_link_libraries(lighter_diagnostics_library PRIVATE
  lighter_diagnostics lighter_json lighter lighter_contents)
set_target_properties(lighter_diagnostics_library PROPERTIES OUTPUT_NAME lighter-diagnostics)
add_dependencies(lighter_tool lighter_diagnostics_library)

# The library's thread-local data stays out of the process's small reserve of static TLS, so its
# code calls __tls_get_addr. clang wrongly expects that call to preserve the AVX-512 registers.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(lighter_diagnostics PRIVATE -mno-avx512f)
endif()
