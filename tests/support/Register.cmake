# The functions that register a test with ctest.

set(test_support "${CMAKE_CURRENT_LIST_DIR}")
set(test_seconds 300)
if(LIGHTER_SANITIZE)
  set(test_seconds 900)
endif()

# lighter_test(NAME COMMAND ... [ENV ...] [LABELS ...]) registers a command, whose first word may be
# an executable target that already exists. run_test.sh runs it, and records its skipped cases.
function(lighter_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "COMMAND;ENV;LABELS")
  list(GET ARG_COMMAND 0 program)
  set(emulator)
  if(TARGET "${program}")
    set(emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
    string(REGEX REPLACE "^[^;]+" "$<TARGET_FILE:${program}>" ARG_COMMAND "${ARG_COMMAND}")
  endif()
  add_test(NAME ${name} COMMAND
    "${test_support}/run_test.sh" "${PROJECT_BINARY_DIR}/tests/skips/${name}" ${emulator} ${ARG_COMMAND})
  list(PREPEND ARG_ENV ${LIGHTER_SANITIZER_ENV})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT ${test_seconds} ENVIRONMENT "${ARG_ENV}" LABELS "${ARG_LABELS}")
endfunction()

# lighter_skip(NAME REASON) registers a skip in place of a test that cannot be built on this machine.
function(lighter_skip name reason)
  lighter_test(${name} COMMAND sh -c "echo \"skipped: $0\" && exit 77" "${reason}")
endfunction()

# lighter_script_test(NAME FILE [ENV ...]) registers a Python file of cases that use harness.py.
function(lighter_script_test name file)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "ENV")
  if(NOT PYTHON)
    lighter_skip(${name} "python3 was not found")
    return()
  endif()
  if(LIGHTER_SANITIZE STREQUAL thread) # `lighter run` leaves too little static TLS for TSan
    list(APPEND ARG_ENV GLIBC_TUNABLES=glibc.rtld.optional_static_tls=1000000)
  endif()
  lighter_test(${name} COMMAND "${PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${file}"
    ENV "PYTHONPATH=${test_support}" "TEST_BUILD=${PROJECT_BINARY_DIR}"
      "LIGHTER_DEPS=${LIGHTER_DEPS}" "TEST_LLVM_19=${LLVM_19_LIB}" "TEST_NVCC=${NVCC}" ${ARG_ENV})
endfunction()
