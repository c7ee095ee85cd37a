# Programs that clang or flang gets wrong without Lighter's passes and edits. check.py builds each
# with `lighter cc` or a relative, and runs it on the CPU device and both simulated GPUs.
#
# The folders of programs/ are named by subject, like those of src/compiler/passes. A test is named
# after its file alone. programs/parts holds sources that the programs share or link with.

# The compilers are not instrumented, so a sanitizer would only see the runtime, as other tests do.
if(LIGHTER_SANITIZE)
  return()
endif()

file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/programs"
  programs/*.*)
list(FILTER programs EXCLUDE REGEX "^parts/")
foreach(program ${programs})
  get_filename_component(name ${program} NAME)
  if(LIGHTER_PASSES)
    lighter_script_test(repairs.${name} check.py ENV TEST_PROGRAM=${program})
  else()
    lighter_skip(repairs.${name} "llvm-22-dev was not found")
  endif()
endforeach()
