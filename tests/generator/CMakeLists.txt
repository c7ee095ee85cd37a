# Runs the kernel generator briefly, and tests the generator itself. `make generate` runs it for
# longer.

# The compilers are not instrumented, so a sanitizer would only see the runtime, as other tests do.
if(LIGHTER_SANITIZE)
  return()
endif()

foreach(name kernels itself)
  if(LIGHTER_PASSES)
    lighter_script_test(generator.${name} test_${name}.py)
  else()
    lighter_skip(generator.${name} "llvm-22-dev was not found")
  endif()
endforeach()
