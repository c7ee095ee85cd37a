# Tests the mapping engine, both through OpenMP programs and on its own.

set(mandatory OMP_TARGET_OFFLOAD=mandatory)

set(mapping_sources
  classes.cpp constructs.c costs.c globals.c launches.c main.c mappers.c pointers.c sections.c strides.c
  structs.c threads.c)
lighter_omp_suite(mapping CXX ENV ${mandatory} SOURCES ${mapping_sources})
foreach(toolchain ${LIGHTER_OMP_TOOLCHAINS})
  if(toolchain MATCHES "-gpu$")
    lighter_test(omp.shape-variables.${toolchain} LABELS omp
      COMMAND "${CMAKE_CURRENT_BINARY_DIR}/mapping.${toolchain}" "the_environment_*"
      ENV ${LIGHTER_OMP_ENV_DOUBLE} ${mandatory} OMP_NUM_TEAMS=5 OMP_TEAMS_THREAD_LIMIT=40)
    # The GPU can access pageable host memory, as with Linux's HMM or on Grace Hopper.
    lighter_test(omp.mapping-pageable.${toolchain} LABELS omp
      COMMAND "${CMAKE_CURRENT_BINARY_DIR}/mapping.${toolchain}" "*pointer*"
      ENV ${LIGHTER_OMP_ENV_DOUBLE} ${mandatory} CUDA_DOUBLE_DEVICES=${first_gpu}:pageable)
  endif()
endforeach()

lighter_omp_suite(shared-memory SOURCES shared_memory.c
  ENV ${mandatory} CUDA_DOUBLE_DEVICES=${first_gpu}:pageable)

lighter_omp_suite(later-sections SOURCES later_sections.c ENV ${mandatory})

lighter_omp_suite(destructors SOURCES destructors.c ENV ${mandatory})
foreach(toolchain ${LIGHTER_OMP_TOOLCHAINS})
  set_tests_properties(omp.destructors.${toolchain} PROPERTIES
    PASS_REGULAR_EXPRESSION "destructor saw 42" FAIL_REGULAR_EXPRESSION "saw.*saw")
endforeach()

# A program and two shared libraries, which all define the same variables.
foreach(toolchain ${LIGHTER_OMP_TOOLCHAINS})
  if(toolchain MATCHES "^22-[cg]pu$|^19-cpu$")
    set(built "${CMAKE_CURRENT_BINARY_DIR}")
    foreach(name first second)
      lighter_omp_program(${name}.${toolchain} TOOLCHAIN ${toolchain} SHARED CXX
        SOURCES libraries/library.cpp)
    endforeach()
    set(environment ${LIGHTER_OMP_ENV_CPU})
    set(repaired)
    if(toolchain MATCHES "-gpu$")
      set(environment ${LIGHTER_OMP_ENV_DOUBLE})
      set(repaired -DIS_REPAIRED)
    endif()
    lighter_omp_program(libraries.${toolchain} TOOLCHAIN ${toolchain} CXX
      SOURCES libraries/main.cpp FLAGS -rdynamic ${repaired})
    lighter_test(omp.libraries.${toolchain} LABELS omp ENV ${environment} ${mandatory}
      COMMAND "${built}/libraries.${toolchain}" "${built}/first.${toolchain}"
        "${built}/second.${toolchain}")
  endif()
endforeach()

# A program whose device code uses a shared library's. Only the CPU device can link the two.
function(lighter_importer name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "LIBRARY;PROGRAM")
  set(library "${CMAKE_CURRENT_BINARY_DIR}/provider.${name}")
  lighter_omp_program(provider.${name} TOOLCHAIN 22-cpu SHARED SOURCES libraries/provider.c
    ${ARG_LIBRARY})
  lighter_omp_program(importer.${name} TOOLCHAIN 22-cpu SOURCES libraries/importer.c
    FLAGS ${ARG_PROGRAM} -Wno-unused-command-line-argument "-Wl,--no-as-needed,${library}")
  add_dependencies(omp_importer.${name} omp_provider.${name})
  lighter_test(omp.importer.${name} LABELS omp ENV ${LIGHTER_OMP_ENV_CPU} ${mandatory}
    COMMAND "${CMAKE_CURRENT_BINARY_DIR}/importer.${name}")
endfunction()
if(22-cpu IN_LIST LIGHTER_OMP_TOOLCHAINS)
  lighter_importer(pie)
  lighter_importer(fixed PROGRAM -fno-pic -no-pie)
  lighter_importer(circle
    LIBRARY FLAGS -DCIRCLE -Wno-unused-command-line-argument -Xoffload-linker -zundefs)
  set_tests_properties(omp.importer.circle PROPERTIES
    PASS_REGULAR_EXPRESSION "from another library, whose device code in turn needs this one's")
endif()
if(22-gpu IN_LIST LIGHTER_OMP_TOOLCHAINS) # naming a GPU too has `lighter cc` build the library
  lighter_importer(repaired LIBRARY TARGETS ${first_gpu},cpu)
endif()

# This test drives the engine through its own small front end, and links nothing from src/omp.
lighter_test_program(test_mapping_engine SOURCES test_engine.c
  LIBS lighter_base lighter_image lighter_core lighter_backends lighter_mapping)
lighter_test(mapping.engine COMMAND test_mapping_engine)
