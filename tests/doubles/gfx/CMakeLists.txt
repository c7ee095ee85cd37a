# Builds the interpreter of AMD machine code. See README.md.

add_library(gfx_interpreter STATIC
  addressing.c atomic.c code.c control.c floating.c gfx.c half.c integer.c kernel.c lanes.c lds.c
  memory.c scalar.c schedule.c stop.c vector.c vector_decode.c)
# Optimised in every build type, since each AMD test waits for the interpreter.
target_compile_options(gfx_interpreter PRIVATE
  -O2 -ffp-contract=off -fno-math-errno -fvisibility=hidden)
target_link_libraries(gfx_interpreter PUBLIC m)
lighter_uninstrumented(gfx_interpreter)

# Its tests run nothing of Lighter's, so a sanitizer has nothing to find in them.
if(NOT LIGHTER_SANITIZE)
  add_subdirectory(tests)
endif()
