find_library(CMOCKA cmocka REQUIRED)
include_directories("${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")

# lighter_test_program(NAME SOURCES ... [LIBS ...]) builds a cmocka program.
function(lighter_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBS")
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBS} "${CMOCKA}" Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

set(test_seconds 300)
if(LIGHTER_SANITIZE)
  set(test_seconds 900)
endif()

# lighter_test(NAME COMMAND ... [ENV ...] [LABELS ...]) registers a run. Status 77 is a skip.
function(lighter_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "COMMAND;ENV;LABELS")
  add_test(NAME ${name} COMMAND ${ARG_COMMAND})
  list(PREPEND ARG_ENV ${LIGHTER_SANITIZER_ENV})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT ${test_seconds} ENVIRONMENT "${ARG_ENV}" LABELS "${ARG_LABELS}")
endfunction()

# lighter_skip(NAME REASON) stands in for a test that cannot be built here.
function(lighter_skip name reason)
  lighter_test(${name} COMMAND sh -c "echo \"skipped: $0\" && exit 77" "${reason}")
endfunction()

# lighter_script_test(NAME FILE [ENV ...]) registers cases that use support/harness.py.
function(lighter_script_test name file)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "ENV")
  if(NOT PYTHON)
    lighter_skip(${name} "python3 was not found")
    return()
  endif()
  if(LIGHTER_SANITIZE STREQUAL thread) # as docs/tool.md says
    list(APPEND ARG_ENV GLIBC_TUNABLES=glibc.rtld.optional_static_tls=1000000)
  endif()
  lighter_test(${name} COMMAND "${PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${file}"
    ENV "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support" "TEST_BUILD=${PROJECT_BINARY_DIR}"
      "LIGHTER_DEPS=${LIGHTER_DEPS}" "TEST_LLVM_19=${LLVM_19_LIB}" "TEST_NVCC=${NVCC}" ${ARG_ENV})
endfunction()

include(kit/Architectures.cmake)

add_subdirectory(doubles/cuda)
add_subdirectory(doubles/cudart)
add_subdirectory(doubles/gfx)
add_subdirectory(doubles/kfd)
add_subdirectory(driver)
add_subdirectory(base)
add_subdirectory(image)
add_subdirectory(fuzz)
add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(ol)
add_subdirectory(omp)
add_subdirectory(examples)
add_subdirectory(device)
add_subdirectory(fortran)
add_subdirectory(compile)
add_subdirectory(repairs)
add_subdirectory(generator)
add_subdirectory(hsa)
add_subdirectory(cli)
add_subdirectory(diagnostics)
add_subdirectory(install)
add_subdirectory(mpi)
add_subdirectory(trust)
add_subdirectory(structure)
add_subdirectory(bench)
add_subdirectory(kit)
add_subdirectory(docs)
