# OpenMP programs on AMD GPUs: from `lighter cc`, and from clang 19 with LLVM's device runtime.

foreach(name TOOLCHAINS ENV_AMD)
  get_directory_property(${name} DIRECTORY ../../omp DEFINITION LIGHTER_OMP_${name})
endforeach()
if(NOT 22-cpu IN_LIST TOOLCHAINS OR NOT TARGET lighter_device)
  lighter_skip(hsa.omp "clang-22 was not found, or the device runtime was not built")
  return()
endif()

set(here "${CMAKE_CURRENT_BINARY_DIR}")
set(omp "${PROJECT_SOURCE_DIR}/tests/omp")
string(REPLACE , ";" gpus "gfx90a,gfx1100,${LIGHTER_AMD_GPU}")
list(REMOVE_DUPLICATES gpus)
list(JOIN gpus , gpus)

function(program name version targets)
  lighter_omp_program(hsa_${name} TOOLCHAIN ${version}-amd TARGETS ${targets} ${ARGN})
  if(KFD_DOUBLE_FOUND)
    add_dependencies(omp_hsa_${name} kfd_double)
  endif()
endfunction()

# run(NAME PROGRAM [ARGUMENTS ...] [ENV ...] [PRINTS regex])
function(run name program)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "PRINTS" "ARGUMENTS;ENV")
  if(NOT KFD_DOUBLE_FOUND)
    return()
  endif()
  lighter_test(hsa.omp.${name} COMMAND "${here}/hsa_${program}" ${ARG_ARGUMENTS} LABELS hsa
    ENV ${ENV_AMD} OMP_TARGET_OFFLOAD=mandatory ${ARG_ENV})
  if(ARG_PRINTS)
    set_tests_properties(hsa.omp.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${ARG_PRINTS}"
      FAIL_REGULAR_EXPRESSION "FAILED|Sanitizer")
  endif()
endfunction()

get_directory_property(mapping DIRECTORY ../../mapping DEFINITION mapping_sources)
list(TRANSFORM mapping PREPEND "${omp}/../mapping/")
program(mapping 22 ${gpus} CXX SOURCES ${mapping})
run(mapping mapping)
program(services 22 ${gpus} SOURCES services.c)
run(services services)
program(destructors 22 ${gpus} SOURCES "${omp}/../mapping/destructors.c")
run(destructors destructors PRINTS "destructor saw 42")
set(libraries "${omp}/../mapping/libraries")
program(first 22 gfx90a SHARED CXX SOURCES "${libraries}/library.cpp" FLAGS -fno-threadsafe-statics)
program(second 22 gfx90a SHARED CXX SOURCES "${libraries}/library.cpp" FLAGS -fno-threadsafe-statics)
program(libraries 22 gfx90a CXX SOURCES "${libraries}/main.cpp" FLAGS -rdynamic)
run(libraries libraries ARGUMENTS "${here}/hsa_first" "${here}/hsa_second")
program(solver 22 gfx90a SOURCES solver.c)
run(solver solver PRINTS
  "^the AMD GPU has 8995500500.0 of 3000\nthe host has 8995500500.0, and 8994001.0 last\n$")
program(overlap 22 gfx90a SOURCES overlap.c)
run(overlap overlap PRINTS "^8\n$")
program(kernel_failures 22 gfx90a SOURCES kernel_failures.c)
run(assertion kernel_failures ARGUMENTS assert
  PRINTS "error: .*thread 5: .*kernel_failures.c:10.*i != 5")
run(fault kernel_failures ARGUMENTS fault
  PRINTS "error: .*the kernel \"__omp_offloading_.*hsa:0: memory fault on the page at 0x5000")

program(routines 22 ${gpus} SOURCES "${omp}/api/routines.c")
run(routines routines ENV KFD_DOUBLE_DEVICES=gfx90a:svm,gfx90a:svm)
program(shared_memory 22 gfx90a SOURCES "${omp}/../mapping/shared_memory.c")
run(shared-memory shared_memory ENV KFD_DOUBLE_DEVICES=gfx90a:svm HSA_XNACK=1)

# unified(NAME GPUS OUTPUT)
function(unified name devices output)
  run(unified.${name} unified_memory ENV KFD_DOUBLE_DEVICES=${devices} HSA_XNACK=1 PRINTS "^${output}")
endfunction()
program(unified_memory 22 gfx90a SOURCES unified_memory.c)
unified(peers gfx90a:svm,gfx90a:svm "211 in the GPU's")
unified(small-bar gfx90a:svm:smallbar "111 in the host's")
unified(no-peers gfx90a:svm:nopeer,gfx90a:svm "211 in the host's")

if(19-cpu IN_LIST TOOLCHAINS AND ROCM_BITCODE)
  program(mapping_19 19 gfx90a CXX SOURCES ${mapping})
  run(mapping.19 mapping_19)
  program(services_19 19 gfx90a SOURCES services.c)
  run(services.19 services_19)
else()
  lighter_skip(hsa.omp.19 "clang-19 or rocm-device-libs was not found")
endif()

# Exit, fork and dlclose, with the scenarios that tests/omp/runtime runs on the other devices.
set(subjects "${omp}/runtime/subjects")
set(scenarios main.c devices.c exit.c forking.c dlopen.c handlers.c routines.c statics.cpp)
list(TRANSFORM scenarios PREPEND "${subjects}/")
program(subject 22 gfx90a SOURCES ${scenarios} FLAGS -rdynamic -fno-exceptions)
program(part 22 gfx90a SHARED SOURCES "${subjects}/part.c")
run(exit subject ARGUMENTS leave_regions_running PRINTS "^device\n$")
run(exit.chain subject ARGUMENTS leave_chain_running main PRINTS "^8 links\n$")
run(exit.thread subject ARGUMENTS leave_chain_running thread PRINTS "^device\n8 links\n$")
foreach(kind plain deferred)
  run(exit.beside-${kind} subject ARGUMENTS exit_beside_another_thread ${kind} PRINTS "^goodbye\n$")
endforeach()
foreach(hook early_handler static_object destructor last_handler)
  run(exit.${hook} subject ARGUMENTS at_exit ${hook} fetch_then_region PRINTS "^counter 21\n$")
endforeach()
run(exit.order subject ARGUMENTS ordered_handlers thread
  PRINTS "^late 2\nmiddle 3\non_exit 4\nearly 5\ndestructor 6\n$")
program(objects 22 gfx90a SOURCES "${subjects}/main.c" "${subjects}/objects.cpp"
  FLAGS -rdynamic -fno-exceptions)
run(exit.objects objects ARGUMENTS use_objects
  PRINTS "^the host's destructor saw 2\nthe device's destructor saw 2\n$")
if(NOT LIGHTER_SANITIZE) # a signal can interrupt the sanitizer's own locks
  run(exit.signal subject ARGUMENTS exit_on_signal release ENV LIGHTER_TRACE=/dev/null
    PRINTS "^(lighter: warning: the reports are incomplete[^\n]*\n)*6 ended, 0 refused\n$")
endif()
run(misuse subject ARGUMENTS misuse
  PRINTS "not allocated here.*runs past the end.*wrap around.*1 bytes into.*freed already\n$")
run(fork.early subject ARGUMENTS fork nothing PRINTS "^child 101\nstatus 0, parent 1001\n$")
run(fork.late subject ARGUMENTS fork map
  PRINTS "hsa:0.*fork before the first offload.*\nstatus 1, parent 1011\n$")
if(NOT LIGHTER_SANITIZE) # a child can inherit the sanitizer's own locks held
  run(fork.busy subject ARGUMENTS fork_under_load PRINTS "\n0 worked, 40 refused\n$")
endif()
# ROCr and the simulator keep a little for each load. The bound is the same as on CUDA.
set(flat PRINTS "^files 0, images 0, heap (-[0-9]+|[0-4]?[0-9]?[0-9]?[0-9]?[0-9])\n$")
run(reopen subject ARGUMENTS reopen_often "${here}/hsa_part" ${flat})
add_executable(hsa_plain_host "${subjects}/main.c" "${subjects}/dlopen.c")
target_link_libraries(hsa_plain_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(hsa_plain_host PROPERTIES ENABLE_EXPORTS ON)
run(reopen.plain plain_host ARGUMENTS reopen_often "${here}/hsa_part" ${flat})
if(19-cpu IN_LIST TOOLCHAINS AND ROCM_BITCODE)
  program(part_19 19 gfx90a SHARED SOURCES "${subjects}/part.c")
  run(two-compilers subject ARGUMENTS two_libraries "${here}/hsa_part_19" "${here}/hsa_part"
    PRINTS "^value 24, calls 2\n$")
endif()

# maps(NAME copies|in-place GPUS MESSAGE SETTING...)
function(maps name way devices message)
  run(maps.${name} in_place ARGUMENTS ${way} PRINTS "${message}.*PASSED"
    ENV KFD_DOUBLE_DEVICES=${devices} LIGHTER_LOG=info ${ARGN})
endfunction()
program(in_place 22 gfx90a SOURCES in_place.c)
set(apu gfx90a:apu:svm)
set(card gfx90a:svm)
maps(apus in-place ${apu},${apu} "every GPU is an APU" HSA_XNACK=1)
maps(apu-without-xnack copies ${apu} "")
maps(apu-and-card copies ${apu},${card} "" HSA_XNACK=1)
maps(apu-and-hidden-card in-place ${apu},${card} "" HSA_XNACK=1 LIGHTER_DEVICES=hsa:0)
maps(asked in-place ${card} "can lose `omp atomic` updates.*since OMPX_APU_MAPS is set"
  HSA_XNACK=1 OMPX_APU_MAPS=1)
maps(asked-without-xnack copies ${card} "ignoring OMPX_APU_MAPS on hsa:0" OMPX_APU_MAPS=1)

if(NOT LIGHTER_NVIDIA_IMAGES)
  lighter_skip(hsa.omp.mixed "ptxas was not found")
  return()
endif()
kfd_double_environment(machine gfx90a,gfx908 LIBRARY_PATH "${LIGHTER_LIB_DIR}" "${CUDA_DOUBLE_DIR}")
list(FILTER machine EXCLUDE REGEX "^LD_PRELOAD=")
list(APPEND machine CUDA_DOUBLE_DEVICES=sm_80,sm_90)
program(mixed_devices 22 sm_80,sm_90,gfx90a,gfx908,cpu SOURCES mixed_devices.c)
program(mixed_devices_nvidia 22 sm_80,sm_90 SOURCES mixed_devices.c)
program(mixed_devices_amd 22 gfx90a,gfx908 SOURCES mixed_devices.c)
run(mixed.all mixed_devices ARGUMENTS 0 2 1 3 4 2 3 ENV ${machine}
  PRINTS "^5 devices: sm_80 gfx90a sm_90 gfx908 cpu gfx90a gfx908, cuda 1 1, hsa 1 1")
run(mixed.some mixed_devices ARGUMENTS 3 0 ENV ${machine}
  PRINTS "^5 devices: gfx908 sm_80, cuda 1 0, hsa 0 1")
run(mixed.rank mixed_devices ARGUMENTS 0 ENV ${machine} LIGHTER_DEVICES=hsa:rank SLURM_LOCALID=3
  PRINTS "^1 devices: gfx908, cuda -, hsa 0 1")
run(mixed.nvidia-only mixed_devices_nvidia ARGUMENTS 1 ENV ${machine}
  PRINTS "^2 devices: sm_90, cuda 0 1, hsa -")
run(mixed.amd-only mixed_devices_amd ARGUMENTS 0 ENV ${machine}
  PRINTS "^2 devices: gfx90a, cuda -, hsa 1 0")
if(NOT LIGHTER_SANITIZE) # the sanitizer delays signals, and has locks of its own
  run(constructor plain_host ARGUMENTS open_and_close "${here}/hsa_part" ENV PART_WAITS_FOR=nowait
    PRINTS "^thread 1\n2\n$")
endif()
