# Programs that clang or flang gets wrong without Lighter's passes and edits. check.py builds each
# with `lighter cc` or a relative, and runs it on the CPU device and both simulated GPUs.

# The compilers are not instrumented, so a sanitizer would only see the runtime, as other tests do.
if(LIGHTER_SANITIZE)
  return()
endif()

file(GLOB programs CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/programs" programs/*.*)
foreach(program ${programs})
  if(LIGHTER_PASSES)
    lighter_script_test(repairs.${program} check.py ENV TEST_PROGRAM=${program})
  else()
    lighter_skip(repairs.${program} "llvm-22-dev was not found")
  endif()
endforeach()
