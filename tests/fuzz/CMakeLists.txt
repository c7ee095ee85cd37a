# Fuzzes the parsers. libFuzzer needs clang, so they are compiled once more, with ASan and UBSan.
# Running them again in a build with a sanitizer would add nothing.
if(LIGHTER_SANITIZE)
  return()
endif()

if(CLANG_22)
  execute_process(COMMAND "${CLANG_22}" -print-file-name=libclang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR}.a
    OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
get_target_property(samples image_samples LIGHTER_FILES)
if(NOT IS_ABSOLUTE "${libfuzzer}" OR NOT "fatbin.wrapper" IN_LIST samples OR NOT LLD_22)
  lighter_skip(fuzz.all "needs clang-22 with libclang-rt-22-dev, ld.lld-22 and CUDA 13's nvcc")
  set_tests_properties(fuzz.all PROPERTIES LABELS fuzz)
  add_custom_target(fuzzers)
  return()
endif()

# Seeds: made-up ones, which are small, and what the real tools wrote for tests/image.

lighter_test_program(fuzz_make_seeds SOURCES make_seeds.c ../image/synthetic.c LIBS lighter_base)
set(sample_dir "${PROJECT_BINARY_DIR}/tests/image")
list(TRANSFORM samples PREPEND "${sample_dir}/")
set(copies)
foreach(pair "elf;cubin|co|so" "fatbin;fatbin" "wrapper;wrapper" "ptx;ptx" "bitcode;bc" "listing;.*"
    "metadata;co")
  list(POP_FRONT pair name)
  set(files ${samples})
  list(FILTER files INCLUDE REGEX "\\.(${pair})$")
  list(APPEND copies COMMAND "${CMAKE_COMMAND}" -E copy ${files} ${name})
endforeach()
set(assemble "${CLANG_22}" "-I${sample_dir}" "${CMAKE_CURRENT_SOURCE_DIR}/host.s")
set(link -shared -nostdlib -fuse-ld=lld -Wl,-z,max-page-size=16,-rpath,x)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/seeds/archive"
  "${CMAKE_CURRENT_BINARY_DIR}/seeds/metadata")
add_custom_command(OUTPUT seeds/archive/both.a DEPENDS fuzz_make_seeds host.s ${samples} VERBATIM
  WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/seeds"
  COMMAND fuzz_make_seeds
  ${copies}
  COMMAND ${assemble} -c -o listing/an_object_with_a_long_name.o
  COMMAND ${assemble} ${link} -o listing/library.so $<TARGET_FILE:omptarget_22>
  COMMAND "${LLVM_AR_22}" rc archive/both.a listing/an_object_with_a_long_name.o
    listing/relocatable.cubin)
add_custom_target(fuzz_seeds DEPENDS seeds/archive/both.a)
add_dependencies(fuzz_seeds image_samples omptarget_22)
add_custom_target(fuzzers ALL)
add_dependencies(fuzzers fuzz_seeds)

# Programs.

set(src "${PROJECT_SOURCE_DIR}/src")
set(clang "${CLANG_22}" -std=c11 -D_GNU_SOURCE -O1 -gline-tables-only -Wall -Wextra "-I${src}"
  "-I${PROJECT_SOURCE_DIR}/tests" "-I${PROJECT_SOURCE_DIR}/include/lighter"
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${src}" "${src}/base/*.c" "${src}/image/*.c")
file(GLOB_RECURSE headers "${src}/base/*.h" "${src}/image/*.h" "${src}/core/*.h")
set(objects)
foreach(source ${sources} core/program/cache.c core/device/selector.c omp/program/format.c)
  string(REPLACE / _ object ${source}.o)
  add_custom_command(OUTPUT ${object} DEPENDS "${src}/${source}" ${headers} VERBATIM
    COMMAND ${clang} -c "${src}/${source}" -o ${object})
  list(APPEND objects ${object})
endforeach()
add_custom_command(OUTPUT parsers.a DEPENDS ${objects} VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E rm -f parsers.a COMMAND "${LLVM_AR_22}" rc parsers.a ${objects})
add_custom_target(fuzz_parsers DEPENDS parsers.a)

# fuzzer(PROGRAM INPUTS NAME...) builds PROGRAM.c, and registers fuzz.NAME for each set of seeds.
function(fuzzer program inputs)
  add_custom_command(OUTPUT ${program} DEPENDS ${program}.c fuzz.h parsers.a VERBATIM
    COMMAND ${clang} -fuse-ld=lld "${CMAKE_CURRENT_SOURCE_DIR}/${program}.c" parsers.a -o ${program})
  add_custom_target(fuzz_${program} DEPENDS ${program})
  add_dependencies(fuzz_${program} fuzz_parsers)
  add_dependencies(fuzzers fuzz_${program})
  foreach(name ${ARGN})
    lighter_test(fuzz.${name} LABELS fuzz
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" ./${program} ${name} ${inputs})
    set_tests_properties(fuzz.${name} PROPERTIES TIMEOUT 0) # libFuzzer times each input
  endforeach()
endfunction()

fuzzer(image 30000 elf fatbin wrapper ptx bitcode)
fuzzer(contents 15000 listing archive)
fuzzer(metadata 30000 metadata)
fuzzer(selector 100000 selector)
fuzzer(settings 30000 settings)
fuzzer(cache 3000 cache)
fuzzer(format 30000 format)
