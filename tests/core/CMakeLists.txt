lighter_check_library_calls()

# Unit tests of src/core. Those that need a GPU use the CUDA simulator.

set(core lighter_base lighter_image lighter_core lighter_backends)

lighter_test_program(test_core_vendors SOURCES test_vendors.c LIBS ${core})
lighter_test(core.vendors COMMAND test_core_vendors)

foreach(path device/selector memory/cpu_memory)
  get_filename_component(part ${path} DIRECTORY)
  get_filename_component(subject ${path} NAME)
  lighter_test_program(test_core_${subject} SOURCES ${part}/test_${subject}.c LIBS ${core})
  lighter_test(core.${subject} COMMAND test_core_${subject})
endforeach()

foreach(path device/stages memory/pool queue/staging queue/waiting)
  get_filename_component(part ${path} DIRECTORY)
  get_filename_component(subject ${path} NAME)
  lighter_test_program(test_core_${subject} SOURCES ${part}/test_${subject}.c LIBS ${core})
  add_dependencies(test_core_${subject} cuda_double)
  lighter_test(core.${subject} COMMAND test_core_${subject} ENV "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}")
endforeach()
lighter_test(core.pool-off COMMAND test_core_pool
  ENV "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}" LIGHTER_POOL_LIMIT=off)

if(NOT LIGHTER_SANITIZE) # such a build keeps its pools, and valgrind cannot run it
  lighter_script_test(core.checkers memory/test_checkers.py)
endif()

add_subdirectory(program)
