# The kit's tests, in the order in which a device runs them.

set(own_flags -O2 -Wall -Wextra "-I${PROJECT_SOURCE_DIR}/tests" "-I${PROJECT_SOURCE_DIR}/src")

kit_program(probe cc SOURCES tests/kit/programs/probe.c FLAGS ${own_flags})
kit_test(probe ROLE probe ON cuda hsa cpu SET OMP_TARGET_OFFLOAD=default
  COMMAND {tests}/kit/probe ${architectures} {processor} {uid})

# ---- The driver and the Offload API. Each case is a process, which has to start the driver. ----

if(gpus_cuda)
  kit_file(driver_facts driver/driver_facts)
  kit_file(driver_images driver/images)
  kit_file(language_images kernels/language.ptx)
endif()
kit_test(driver ON cuda SECONDS 180 COMMAND {tests}/driver/driver_facts any
  SET TEST_IMAGE_DIR={tests}/driver/images)

kit_file(ol_suite ol/ol_suite)
kit_file(ol_images ol/ol.ptx)
kit_file(ol_images ol/ol.cpu.so)
kit_file(kernels_language kernels/kernels_language)
kit_file(language_images kernels/language.cpu.so)
kit_file(hsa_launches hsa/hsa_launches)
string(REPLACE , ";" amd_processors "${gpus_hsa}")
foreach(gfx ${amd_processors})
  kit_file(hsa_images hsa/kit.${gfx}.hsaco)
  kit_file(language_images kernels/language.${gfx}.hsaco)
endforeach()

set(ol SECONDS 180 SET TEST_IMAGE_DIR={tests}/ol TEST_IMAGE={tests}/hsa/kit.{processor}.hsaco)
kit_test(ol.suite ON cuda hsa COMMAND {tests}/ol/ol_suite {platform}-any
  ${ol} LIGHTER_DEVICES={platform},cpu)
kit_test(ol.suite ON cpu COMMAND {tests}/ol/ol_suite cpu ${ol})
kit_test(ol.launches ON hsa COMMAND {tests}/hsa/hsa_launches hsa-any ${ol})

set(language COMMAND {tests}/kernels/kernels_language)
get_directory_property(own_compiler DIRECTORY ../kernels DEFINITION own_compiler)
kit_test(ol.kernels ON cuda ${language} cuda-any {tests}/kernels/language.ptx)
kit_test(ol.kernels ON hsa ${language} hsa-any {tests}/kernels/language.{processor}.hsaco)
kit_test(ol.kernels ON cpu ${language} ${own_compiler} {tests}/kernels/language.cpu.so)

# ---- OpenMP in C and C++ ----

# openmp_test(NAME PLATFORM PROGRAM [ARGUMENT...] [more for kit_test]), for a lighter_omp_program.
function(openmp_test name platform program)
  if(gpus_${platform})
    get_filename_component(target ${program} NAME)
    kit_file(omp_${target} ${program})
    kit_test(openmp.${name} ON ${platform} COMMAND {tests}/${program} ${ARGN})
  endif()
endfunction()

set(skips_anywhere "only the CUDA simulator counts calls"
  "this compiler does not pass the length of a row")
set(skips_cpu ${skips_anywhere} "on the CPU device, libomp makes the teams")
set(skips_gpu ${skips_anywhere} "a child process cannot use its parent's GPU"
  "a run of its own sets the variables")
openmp_test(mapping cpu mapping/mapping.22-cpu MAY_SKIP ${skips_cpu})
openmp_test(mapping cuda mapping/mapping.22-gpu MAY_SKIP ${skips_gpu})
openmp_test(mapping hsa hsa/openmp/hsa_mapping MAY_SKIP ${skips_gpu})

set(shape the_environment_* SET OMP_NUM_TEAMS=5 OMP_TEAMS_THREAD_LIMIT=40)
openmp_test(shape-variables cuda mapping/mapping.22-gpu ${shape})
openmp_test(shape-variables hsa hsa/openmp/hsa_mapping ${shape})

set(destructor PRINTS "destructor saw 42")
openmp_test(destructors cpu mapping/destructors.22-cpu ${destructor})
openmp_test(destructors cuda mapping/destructors.22-gpu ${destructor})
openmp_test(destructors hsa hsa/openmp/hsa_destructors ${destructor})

openmp_test(shared-memory cpu mapping/shared-memory.22-cpu)
openmp_test(shared-memory cuda mapping/shared-memory.22-gpu SET OMP_TARGET_OFFLOAD=default
  MAY_SKIP "the GPU does not reach all of the host's memory")

openmp_test(interop cpu omp/api/interop.22-cpu)
openmp_test(interop cuda omp/api/interop.22-gpu)
openmp_test(interop hsa hsa/openmp/hsa_services)

set(routines MAY_SKIP "no allocation lies below the mapping")
openmp_test(routines cpu omp/api/routines.22-cpu SET LIGHTER_CPU_DEVICES=2 ${routines})
list(APPEND routines "there is one such GPU" ROLE alone)
openmp_test(routines cuda omp/api/routines.22-gpu ${routines})
openmp_test(routines hsa hsa/openmp/hsa_routines ${routines})

if(gpus_cuda)
  kit_file(omp_by_hand omp/llvm/omp_by_hand)
  kit_fatbin(by_hand "${PROJECT_BINARY_DIR}/tests/omp/llvm/by_hand.ptx" by_hand_images)
endif()
kit_test(openmp.random-maps ON cuda
  COMMAND {tests}/omp/llvm/omp_by_hand any {tests}/kit/by_hand.fatbin)

get_directory_property(device_suites DIRECTORY ../device DEFINITION device_suites)
foreach(suite ${device_suites})
  openmp_test(${suite} cuda device/${suite}.22-gpu)
  openmp_test(${suite} hsa device/${suite}.22-O3-amd)
  if(is_whole AND 22-O0-gpu IN_LIST toolchains)
    openmp_test(${suite}.O0 cuda device/${suite}.22-O0-gpu)
    openmp_test(${suite}.O0 hsa device/${suite}.22-O0-amd)
  endif()
endforeach()

# A program that was built for LLVM, with LLVM's device runtime.
if(is_whole AND 19-gpu IN_LIST toolchains)
  openmp_test(mapping.clang-19 cuda mapping/mapping.19-gpu
    MAY_SKIP ${skips_gpu} "this compiler passes such an update as a contiguous one")
endif()

# ---- Fortran, generated kernels and the compiler's repairs. The log shows where each ran. ----

set(on_the_device SET LIGHTER_LOG=info PRINTS "on {platform}:0")
foreach(name loops data)
  kit_program(fortran_${name} fortran FLAGS -O2
    SOURCES tests/fortran/checks.f90 tests/fortran/${name}.f90)
  kit_test(fortran.${name} COMMAND {tests}/kit/fortran_${name} ${on_the_device})
endforeach()

set(compiler_c cc)
set(compiler_cpp c++)
set(compiler_f90 fortran)
set(compiler_F90 fortran)

set(kernels 6)
if(is_whole)
  set(kernels 40)
endif()
set(folder "${PROJECT_SOURCE_DIR}/tests/generator")
file(GLOB generator CONFIGURE_DEPENDS "${folder}/*.py")
foreach(language c cpp f90)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/generated.${language}")
  add_custom_command(OUTPUT "${source}" DEPENDS ${generator} VERBATIM
    COMMAND "${PYTHON}" "${folder}/generate.py" emit --language ${language} --seed 1
      --kernels ${kernels} -o "${source}")
  kit_program(generated_${language} ${compiler_${language}} SOURCES "${source}" FLAGS -O2 -w -lm)
  kit_test(generated.${language} COMMAND {tests}/kit/generated_${language} ${on_the_device})
endforeach()

# repairs_field(OUT FILE NAME) reads a comment line, as tests/repairs/check.py does.
function(repairs_field out file name)
  file(STRINGS "${file}" line REGEX "^(//|!) ${name}: " LIMIT_COUNT 1)
  string(REGEX REPLACE "^(//|!) ${name}: " "" line "${line}")
  separate_arguments(line UNIX_COMMAND "${line}")
  set(${out} "${line}" PARENT_SCOPE)
endfunction()

set(folder "${PROJECT_SOURCE_DIR}/tests/repairs/programs")
file(GLOB_RECURSE programs CONFIGURE_DEPENDS "${folder}/*.*")
list(FILTER programs EXCLUDE REGEX "/parts/[^/]*$")
foreach(source ${programs})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  foreach(field on levels flags with refused stops)
    repairs_field(${field} "${source}" ${field})
  endforeach()
  if(NOT "${refused}${stops}" STREQUAL "")
    continue()
  endif()
  list(TRANSFORM on REPLACE "^sm_.*" cuda)
  list(TRANSFORM on REPLACE "^gfx.*" hsa)
  list(REMOVE_DUPLICATES on)
  list(TRANSFORM with PREPEND "${folder}/parts/")
  if(NOT levels)
    set(levels -O0 -O2)
  endif()
  get_filename_component(name "${source}" NAME)
  string(REGEX MATCH "[^.]+$" suffix ${name})
  foreach(level ${levels})
    string(REPLACE "-O" ".O" test ${name}${level})
    string(MAKE_C_IDENTIFIER repairs_${test} program)
    kit_program(${program} ${compiler_${suffix}} ON ${on} SOURCES ${with} "${source}"
      FLAGS ${level} ${flags})
    kit_test(repairs.${test} ON ${on} COMMAND {tests}/kit/${program} ${on_the_device})
  endforeach()
  if(NOT is_whole)
    break()
  endif()
endforeach()

# ---- The diagnostics, and NVIDIA's libraries ----

set(folder tests/diagnostics/programs)
kit_program(diagnosed cc FLAGS -O2 -g1
  SOURCES ${folder}/main.c ${folder}/workloads.c
    ${folder}/check/correct.c ${folder}/check/mistakes.c)
kit_host_program(diagnostics tests/kit/programs/diagnostics.c "${CMOCKA}")
kit_test(diagnostics SECONDS 180
  COMMAND {tests}/kit/diagnostics {kit}/bin/lighter {tests}/kit/diagnosed {platform}:0)

kit_program(cuda_libraries cc ON cuda SOURCES tests/kit/programs/cuda_libraries.c
  FLAGS ${own_flags} "${CMOCKA}" -ldl)
foreach(first cudart lighter)
  kit_test(cuda-libraries.${first}-first ON cuda COMMAND {tests}/kit/cuda_libraries ${first}
    MAY_SKIP "cudart is not installed" "cuBLAS is not installed" "the driver is too old for cudart"
      "cudart does not start on a simulated driver")
endforeach()
