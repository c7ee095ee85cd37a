# Tests the OpenMP front end as a whole: device selection, shared libraries, exit, fork, messages
# and OMPT. Each case needs a process of its own, so test_omp_runtime starts the programs in
# subjects/.

add_executable(omp_plain_host subjects/main.c subjects/dlopen.c)
target_link_libraries(omp_plain_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(omp_plain_host PROPERTIES ENABLE_EXPORTS ON)

lighter_test_program(test_omp_runtime SOURCES
  harness.c main.c test_damaged_images.c test_errors.c test_exit.c test_fork.c test_laziness.c
  test_libraries.c test_mixed.c test_no_device.c test_ompt.c test_selection.c test_settings.c
  test_teams.c test_warmup.c)
target_compile_definitions(test_omp_runtime PRIVATE
  PROGRAM_DIR="${CMAKE_CURRENT_BINARY_DIR}" PLAIN_HOST="$<TARGET_FILE:omp_plain_host>"
  LIGHTER_LIB_DIR="${LIGHTER_LIB_DIR}" CUDA_DOUBLE_DIR="${CUDA_DOUBLE_DIR}")
add_dependencies(test_omp_runtime omp_plain_host)

# subject(NAME TARGETS FILES ... [FLAGS ...] [SHARED]) builds runtime_NAME.${toolchain}.
function(subject name targets)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "FILES;FLAGS")
  list(TRANSFORM ARG_FILES PREPEND subjects/)
  lighter_omp_program(runtime_${name}.${toolchain} TOOLCHAIN ${toolchain} TARGETS ${targets}
    ${ARG_UNPARSED_ARGUMENTS} SOURCES ${ARG_FILES} FLAGS -rdynamic ${ARG_FLAGS})
  add_dependencies(test_omp_runtime omp_runtime_${name}.${toolchain})
endfunction()

# The optimisation level of device code makes no difference to these tests.
list(FILTER LIGHTER_OMP_TOOLCHAINS EXCLUDE REGEX "-O[0-3]")
list(FILTER LIGHTER_OMP_WANTED EXCLUDE REGEX "-O[0-3]")

set(wrap -Wl,--wrap=__tgt_register_lib,--wrap=__tgt_unregister_lib)
foreach(toolchain ${LIGHTER_OMP_TOOLCHAINS})
  if(toolchain MATCHES "-gpu$")
    set(targets sm_90)
    subject(two_gpus sm_80,sm_90 FILES main.c devices.c images.c FLAGS ${wrap})
    subject(both sm_90,cpu FILES main.c devices.c images.c FLAGS ${wrap})
  else()
    set(targets cpu)
    subject(final_task cpu FILES main.c final_task.c)
    subject(nest_locks cpu FILES main.c nest_locks.c)
    subject(plain_queries cpu FILES main.c plain_queries.c)
    subject(teams cpu FILES main.c teams.c)
    subject(unasked_teams cpu FILES main.c unasked_teams.c)
    subject(no_debug cpu FILES main.c mistakes.c)
    subject(no_images cpu FILES main.c unregistered.c routines.c FLAGS ${wrap})
  endif()
  subject(subject ${targets} FLAGS -g -fno-exceptions ${wrap} FILES
    main.c devices.c exit.c forking.c dlopen.c handlers.c helpers.c images.c libraries.c memory.c
    mistakes.c cuda_interop.c routines.c sandbox.c statics.cpp ompt.c warmup.c)
  subject(objects ${targets} FILES main.c objects.cpp FLAGS -fno-exceptions)
  subject(requires ${targets} FILES main.c requires.c)
  subject(part ${targets} SHARED FILES part.c FLAGS -g)
  # A second copy of the library, for tests that open two at once.
  subject(twin ${targets} SHARED FILES part.c)
endforeach()

# add_suite(TEST SUITE TOOLCHAIN ...) registers a test that runs the suite with the first toolchain.
# The test is skipped unless all the listed toolchains are installed.
function(add_suite test suite toolchain)
  foreach(needed ${toolchain} ${ARGN})
    if(NOT needed IN_LIST LIGHTER_OMP_TOOLCHAINS)
      lighter_skip(${test} "there is no toolchain ${needed}. ${LIGHTER_OMP_WHY_NOT_${needed}}")
      set_tests_properties(${test} PROPERTIES LABELS omp)
      return()
    endif()
  endforeach()
  lighter_test(${test} COMMAND test_omp_runtime ${suite} ${toolchain} LABELS omp)
endfunction()

foreach(toolchain ${LIGHTER_OMP_WANTED})
  foreach(name laziness selection misfit damage libraries exit fork errors settings tool warmup)
    add_suite(omp.runtime.${name}.${toolchain} ${name} ${toolchain})
  endforeach()
  if(toolchain MATCHES "-cpu$")
    add_suite(omp.runtime.teams.${toolchain} teams ${toolchain})
  endif()
endforeach()
add_suite(omp.runtime.mixed mixed 22-cpu 19-cpu 19-gpu 22-gpu)
