# Switching fibres would trip a shadow stack, so the library must not be marked as fit for one.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(fibre.c TARGET_DIRECTORY lighter_backends
    PROPERTIES COMPILE_OPTIONS -fcf-protection=branch)
endif()

# Its assembly names static symbols, which link-time optimisation may rename or move.
set_source_files_properties(thread_locals.c TARGET_DIRECTORY lighter_backends
  PROPERTIES COMPILE_OPTIONS -fno-lto)
