# The functions that add a test or a file to the kit. They write plan.txt and files.txt for pack.py.

set(platforms)
set(architectures)
foreach(platform cuda hsa cpu)
  if(gpus_${platform})
    list(APPEND platforms ${platform})
    list(APPEND architectures ${gpus_${platform}})
  endif()
endforeach()
list(JOIN architectures , architectures)

add_custom_target(kit_contents ALL)
add_dependencies(kit_contents lighter_tool lighter_ol omptarget)

# kit_file(TARGET FILE) puts a file that TARGET builds among the kit's tests. FILE is relative to the
# build folder's tests/, and keeps that path.
function(kit_file target file)
  add_dependencies(kit_contents ${target})
  set_property(TARGET kit_contents APPEND PROPERTY KIT_FILES "${file}")
endfunction()

# kit_test(NAME [ON PLATFORM...] COMMAND ... [ROLE r] [SECONDS n] [SET NAME=VALUE...]
#          [MAY_SKIP CAUSE...] [PRINTS TEXT...]) adds a test for those platforms, or for each that
# the kit has code for. {platform} stands for the one in question.
function(kit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "ROLE;SECONDS" "ON;COMMAND;SET;MAY_SKIP;PRINTS")
  if(NOT ARG_ON)
    set(ARG_ON ${platforms})
  endif()
  if(NOT ARG_ROLE)
    set(ARG_ROLE test)
  endif()
  list(TRANSFORM ARG_COMMAND PREPEND "word ")
  list(TRANSFORM ARG_SET PREPEND "set ")
  list(TRANSFORM ARG_MAY_SKIP PREPEND "may-skip ")
  list(TRANSFORM ARG_PRINTS PREPEND "prints ")
  list(TRANSFORM ARG_SECONDS PREPEND "seconds ")
  foreach(platform ${ARG_ON})
    if(NOT gpus_${platform} AND NOT ARG_ROLE STREQUAL probe)
      continue()
    endif()
    set(kind any-gpu)
    if(platform STREQUAL cpu)
      set(kind cpu)
    endif()
    string(JOIN "\n" lines "\n${ARG_ROLE} ${name}" "on ${platform}" ${ARG_COMMAND} ${ARG_SECONDS}
      "set TEST_DEVICE=${kind}" ${ARG_SET} ${ARG_MAY_SKIP} ${ARG_PRINTS})
    string(REPLACE {platform} ${platform} lines "${lines}")
    set_property(TARGET kit_contents APPEND_STRING PROPERTY KIT_PLAN "${lines}\n")
  endforeach()
endfunction()

# kit_program(NAME cc|c++|fortran [ON PLATFORM...] SOURCES ... [FLAGS ...] [DEPENDS ...]) builds
# {tests}/kit/NAME as a user would, for each architecture of those platforms or of the kit. It has
# line information, which changes no machine code, so that it also runs on the CUDA simulator.
function(kit_program name compiler)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "ON;SOURCES;FLAGS;DEPENDS")
  if(NOT ARG_ON)
    set(ARG_ON ${platforms})
  endif()
  set(targets)
  foreach(platform ${ARG_ON})
    list(APPEND targets ${gpus_${platform}})
  endforeach()
  list(JOIN targets , targets)
  if(NOT targets)
    return()
  elseif(targets MATCHES sm_)
    list(APPEND ARG_FLAGS ${CUDA_DOUBLE_CLANG_FLAGS} "--cuda-path=${CUDA_ROOT}")
  endif()
  if(NOT compiler STREQUAL fortran)
    list(APPEND ARG_FLAGS -D_GNU_SOURCE)
  endif()
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(MAKE_DIRECTORY "${program}.dir") # for Fortran's modules
  list(TRANSFORM ARG_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/" REGEX "^[^/]")
  add_custom_command(OUTPUT "${program}" WORKING_DIRECTORY "${program}.dir" VERBATIM
    DEPENDS ${ARG_SOURCES} ${ARG_DEPENDS} ${LIGHTER_DEVICE_ARCHIVES} ${LIGHTER_PASSES}
      ${LIGHTER_FLANG_PLUGIN}
    COMMAND lighter_tool ${compiler} --offload-arch=${targets} ${ARG_SOURCES} ${ARG_FLAGS}
      -o "${program}")
  add_custom_target(kit_${name} DEPENDS "${program}")
  add_dependencies(kit_${name} lighter_toolchain)
  kit_file(kit_${name} kit/${name})
endfunction()

# kit_fatbin(NAME SOURCE [TARGET]) builds {tests}/kit/NAME.fatbin from CUDA or PTX, for each of the
# kit's NVIDIA GPUs. TARGET is what builds the source.
function(kit_fatbin name source)
  string(REPLACE , ";" codes ${gpus_cuda})
  list(TRANSFORM codes REPLACE "sm_(.*)" "-gencode=arch=compute_\\1,code=sm_\\1")
  add_custom_command(OUTPUT ${name}.fatbin DEPENDS "${source}" VERBATIM
    COMMAND "${NVCC}" -fatbin --no-compress ${CUDA_DOUBLE_NVCC_FLAGS} ${codes} "${source}"
      -o ${name}.fatbin)
  add_custom_target(kit_${name}_fatbin DEPENDS ${name}.fatbin)
  if(ARGN)
    add_dependencies(kit_${name}_fatbin ${ARGN})
  endif()
  kit_file(kit_${name}_fatbin kit/${name}.fatbin)
endfunction()

# kit_host_program(NAME SOURCE [LIBRARY...]) builds {tests}/kit/NAME, which has no device code.
function(kit_host_program name source)
  add_executable(kit_${name} "${PROJECT_SOURCE_DIR}/${source}")
  set_target_properties(kit_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(kit_${name} PRIVATE ${ARGN} ${CMAKE_DL_LIBS})
  kit_file(kit_${name} kit/${name})
endfunction()

function(kit_finish)
  get_target_property(plan kit_contents KIT_PLAN)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/plan.txt" "architectures ${architectures}\n${plan}")
  get_target_property(files kit_contents KIT_FILES)
  list(JOIN files "\n" files)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/files.txt" "${files}\n")
endfunction()
