# Adds sanitizers and coverage to what the project's C compiler builds. Device images and OpenMP
# programs come from other compilers and stay as they are, so changing these options in a build
# folder does not rebuild them.

set(LIGHTER_SANITIZE "" CACHE STRING "address (which brings UBSan too), thread, or empty")
option(LIGHTER_COVERAGE "Count which lines of src/ run" OFF)

# lighter_uninstrumented(TARGET...) builds those targets without a sanitizer or coverage.
function(lighter_uninstrumented)
  set_target_properties(${ARGN} PROPERTIES LIGHTER_UNINSTRUMENTED ON)
endfunction()
set(LIGHTER_IS_INSTRUMENTED $<NOT:$<BOOL:$<TARGET_PROPERTY:LIGHTER_UNINSTRUMENTED>>>)

# lighter_bring_sanitizer(TARGET) lets an uninstrumented program use that library. The library
# becomes an ELF auxiliary filter on the sanitizer's runtime, so the loader puts that runtime ahead of
# the library, and therefore ahead of libc.
function(lighter_bring_sanitizer target)
  if(LIGHTER_SANITIZER_RUNTIME)
    target_link_options(${target} PRIVATE "LINKER:--auxiliary=${LIGHTER_SANITIZER_RUNTIME}")
  endif()
endfunction()

# TSan cannot see libomp or AMD's runtime synchronise, so by default it ignores calls such as memcpy.
# A folder whose tests use neither library calls this macro to have those calls checked.
macro(lighter_check_library_calls)
  list(TRANSFORM LIGHTER_SANITIZER_ENV REPLACE :ignore_noninstrumented_modules=1 "")
endmacro()

# lighter_test adds these variables to every test's environment.
set(LIGHTER_SANITIZER_ENV)

if(LIGHTER_COVERAGE)
  set(LIGHTER_COVERAGE_FLAGS --coverage -fprofile-update=atomic)
  add_link_options($<${LIGHTER_IS_INSTRUMENTED}:--coverage>)
  list(APPEND LIGHTER_SANITIZER_ENV GCOV_ERROR_FILE=/dev/null)
endif()

# A report ends the process with status 66, which no test expects. Signals are left alone, since
# some tests do expect one.
set(common exitcode=66:halt_on_error=1:handle_segv=0:handle_sigbus=0:allocator_may_return_null=1)
if(LIGHTER_SANITIZE STREQUAL address)
  set(runtime libasan.so)
  set(flags -fsanitize=address,undefined -fno-sanitize-recover=all)
  # A suppression matches any frame of an allocation's stack. Stacks are cut to two frames, so that
  # the suppression for libomp cannot hide a leak of Lighter's inside a parallel region.
  set(leaks "suppressions='${PROJECT_SOURCE_DIR}/tests/support/foreign_leaks.txt'")
  # gcc 12 can misjudge the thread-local block of a library from dlopen, and crash looking for leaks.
  list(APPEND LIGHTER_SANITIZER_ENV
    ASAN_OPTIONS=${common}:verify_asan_link_order=0:malloc_context_size=2:intercept_tls_get_addr=0
    "LSAN_OPTIONS=${leaks}:print_suppressions=0" UBSAN_OPTIONS=${common}:print_stacktrace=1)
elseif(LIGHTER_SANITIZE STREQUAL thread)
  set(runtime libtsan.so)
  set(flags -fsanitize=thread)
  # libomp leaves a thread unjoined.
  set(foreign report_thread_leaks=0:ignore_noninstrumented_modules=1)
  list(APPEND LIGHTER_SANITIZER_ENV
    TSAN_OPTIONS=${common}:${foreign}:die_after_fork=0:atexit_sleep_ms=0)
elseif(LIGHTER_SANITIZE)
  message(FATAL_ERROR "LIGHTER_SANITIZE is address, thread or empty, not '${LIGHTER_SANITIZE}'")
else()
  return()
endif()
if(NOT CMAKE_C_COMPILER_ID STREQUAL GNU)
  message(FATAL_ERROR "LIGHTER_SANITIZE needs gcc, whose sanitizers are shared libraries")
endif()

execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=${runtime}
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
get_filename_component(LIGHTER_SANITIZER_RUNTIME "${runtime}" REALPATH)

list(APPEND LIGHTER_SANITIZER_ENV TEST_SANITIZED=1)

# gcc's warnings are unreliable in instrumented code.
set(compile ${flags} -O1 -g1 -fno-omit-frame-pointer -UNDEBUG -w)
add_compile_options("$<${LIGHTER_IS_INSTRUMENTED}:${compile}>")
add_link_options("$<${LIGHTER_IS_INSTRUMENTED}:${flags}>")
