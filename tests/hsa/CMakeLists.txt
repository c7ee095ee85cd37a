# Tests of the HSA backend. Those labelled hsa run AMD's own runtime over the simulated driver.

if(NOT LIGHTER_AMD_IMAGES OR NOT PACKAGER_22)
  lighter_skip(hsa.suite "clang-22, ld.lld-22 or LLVM 22's offload packager was not found")
  return()
endif()

set(here "${CMAKE_CURRENT_BINARY_DIR}")
set(ol_images "${PROJECT_BINARY_DIR}/tests/ol")
set(language_images "${PROJECT_BINARY_DIR}/tests/kernels")

# code_object(NAME TARGET FLAG...) builds NAME.hsaco.
function(code_object name target)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/images/kernels.c")
  add_custom_command(OUTPUT ${name}.hsaco VERBATIM
    DEPENDS "${source}" images/kernels.h ../ol/kernels.c ${LIGHTER_KERNEL_HEADERS}
    COMMAND "${CLANG_22}" ${LIGHTER_KERNEL_FLAGS} -O2 -nogpulib -nostdlibinc -nostdlib
      --target=amdgcn-amd-amdhsa -mcpu=${target} "-DBUILT_AS=\"${name}\"" ${ARGN} "${source}"
      -o ${name}.hsaco)
  set(images ${images} ${name}.hsaco PARENT_SCOPE)
  set(member_${name} --image=file=${name}.hsaco,triple=amdgcn-amd-amdhsa,arch=${target} PARENT_SCOPE)
endfunction()

set(images)
string(REPLACE , ";" processors "${LIGHTER_AMD_GPU}")
foreach(gfx ${processors})
  code_object(kit.${gfx} ${gfx})
endforeach()
code_object(gfx90a gfx90a)
code_object(gfx908 gfx908)
code_object(gfx942-v5 gfx942 -mcode-object-version=5)
code_object(v4 gfx90a -mcode-object-version=4)
code_object(xnack gfx90a:xnack+)
code_object(sramecc gfx90a:sramecc+)
code_object(generic gfx9-generic)
code_object(generic-9-4 gfx9-4-generic)
code_object(constructors gfx90a -DWITH_CONSTRUCTORS)
code_object(undefined gfx90a -DWITH_UNDEFINED -Wl,-z,undefs)
add_custom_command(OUTPUT fixed-shape.hsaco DEPENDS images/fixed_shape.cl VERBATIM
  COMMAND "${CLANG_22}" -O2 -nogpulib -nostdlib --target=amdgcn-amd-amdhsa -mcpu=gfx90a
    "${CMAKE_CURRENT_SOURCE_DIR}/images/fixed_shape.cl" -o fixed-shape.hsaco)
list(APPEND images fixed-shape.hsaco)

# The members that fit worse come first.
add_custom_command(OUTPUT amd.wrapper DEPENDS ${images} VERBATIM
  COMMAND "${PACKAGER_22}" -o amd.wrapper ${member_generic} ${member_generic-9-4} ${member_gfx90a}
    ${member_gfx908} ${member_gfx942-v5} ${member_xnack} ${member_sramecc})
set(bundles amd.wrapper)
if(LIGHTER_NVIDIA_IMAGES)
  list(APPEND bundles mixed.wrapper)
  add_custom_command(OUTPUT mixed.wrapper DEPENDS ${images} ol_cpu_image VERBATIM
    COMMAND "${PACKAGER_22}" -o mixed.wrapper ${member_gfx908} ${member_gfx90a}
      "--image=file=${ol_images}/ol.sm_80.cubin,triple=nvptx64-nvidia-cuda,arch=sm_80"
      "--image=file=${ol_images}/ol.sm_90.cubin,triple=nvptx64-nvidia-cuda,arch=sm_90"
      "--image=file=${ol_images}/ol.cpu.so,triple=${CMAKE_SYSTEM_PROCESSOR}-unknown-linux-gnu")
endif()
add_custom_target(hsa_images DEPENDS ${images} ${bundles})
add_dependencies(hsa_images ol_images)

function(hsa_program name)
  lighter_test_program(${name} ${ARGN})
  target_compile_definitions(${name} PRIVATE HSA_IMAGE_DIR="${here}")
  add_dependencies(${name} hsa_images)
endfunction()

hsa_program(hsa_metadata SOURCES metadata.c LIBS image_test_support lighter_image lighter_base)
lighter_test(hsa.metadata COMMAND hsa_metadata LABELS hsa)

hsa_program(hsa_launches SOURCES launches.c LIBS ol_harness)

add_subdirectory(openmp)

if(NOT KFD_DOUBLE_FOUND)
  lighter_skip(hsa.suite "${KFD_DOUBLE_LACKS}")
  return()
endif()

lighter_test_program(hsa_declarations SOURCES declarations.c)
lighter_test(hsa.declarations COMMAND hsa_declarations LABELS hsa)

add_library(hsa_incomplete SHARED incomplete.c)
set_target_properties(hsa_incomplete PROPERTIES OUTPUT_NAME hsa-runtime64 SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${here}/incomplete")
# hsa_one_handler has the runtime's soname, so it must link the real runtime by its link name.
add_library(hsa_link_name SHARED incomplete.c)
set_target_properties(hsa_link_name PROPERTIES OUTPUT_NAME hsa-runtime64
  LIBRARY_OUTPUT_DIRECTORY "${here}/link-name")
add_library(hsa_one_handler SHARED one_handler.c)
target_link_libraries(hsa_one_handler PRIVATE -Wl,--no-as-needed hsa_link_name)
set_target_properties(hsa_one_handler PROPERTIES OUTPUT_NAME hsa-runtime64 SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${here}/one-handler" SKIP_BUILD_RPATH ON)
add_library(hsa_hip SHARED hip.c)
set_target_properties(hsa_hip PROPERTIES OUTPUT_NAME amdhip64 LIBRARY_OUTPUT_DIRECTORY "${here}/hip")
hsa_program(hsa_simulated LIBS ol_harness SOURCES
  simulated_images.c simulated_memory.c simulated_mixed.c simulated_queues.c simulated_start.c)
target_compile_definitions(hsa_simulated PRIVATE INCOMPLETE_RUNTIME="$<TARGET_FILE:hsa_incomplete>"
  ONE_HANDLER_RUNTIME="$<TARGET_FILE:hsa_one_handler>" HIP_RUNTIME="$<TARGET_FILE:hsa_hip>")
add_dependencies(hsa_simulated hsa_hip hsa_incomplete hsa_one_handler cuda_double)
hsa_program(hsa_no_library SOURCES no_library.c LIBS ol_harness)
target_compile_definitions(hsa_no_library PRIVATE REAL_RUNTIME="${ROCR_LIB}/libhsa-runtime64.so.1")
foreach(program hsa_declarations hsa_one_handler hsa_simulated)
  target_include_directories(${program} SYSTEM PRIVATE "${HSA_INCLUDE}")
endforeach()
add_dependencies(hsa_images kfd_double)
add_dependencies(ol_suite hsa_images)
add_dependencies(kernels_language kfd_double)

# simulated(NAME PROGRAM DEVICES IMAGE [ENV ...] [more for kfd_double_environment])
function(simulated name program devices image)
  cmake_parse_arguments(PARSE_ARGV 4 ARG "" "" "ENV")
  kfd_double_environment(env ${devices} ${ARG_UNPARSED_ARGUMENTS})
  lighter_test(hsa.${name} COMMAND ${program} hsa-simulator LABELS hsa
    ENV ${env} "TEST_IMAGE=${here}/${image}.hsaco" ${ARG_ENV})
endfunction()

# The second machine is the first one's opposite: an APU that reaches all memory, whose copies are
# kernels.
set(apu gfx942:apu:svm gfx942-v5 ENV HSA_XNACK=1 HSA_ENABLE_SDMA=0)
simulated(suite ol_suite gfx90a gfx90a)
simulated(suite.apu ol_suite ${apu})
simulated(launches hsa_launches gfx90a gfx90a)
simulated(launches.apu hsa_launches ${apu})
if(ROCR_OLD)
  simulated(launches.old-runtime hsa_launches gfx906 generic OLD_ROCR)
else()
  lighter_skip(hsa.launches.old-runtime "the system has no ROCr")
endif()
simulated(backend hsa_simulated gfx90a gfx90a LIBRARY_PATH "${CUDA_DOUBLE_DIR}")
file(WRITE "${here}/unloadable/libhsa-runtime64.so.1" "")
simulated(no-library hsa_no_library gfx90a gfx90a LIBRARY_PATH "${here}/unloadable")

kfd_double_environment(env gfx90a)
lighter_test(hsa.language ENV ${env} LABELS hsa
  COMMAND kernels_language hsa-simulator "${language_images}/language.gfx90a.hsaco")
