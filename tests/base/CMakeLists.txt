# Unit tests of src/base.

lighter_check_library_calls()

foreach(subject copy error json range_map settings threads)
  lighter_test_program(test_base_${subject} SOURCES test_${subject}.c LIBS lighter_base)
  lighter_test(base.${subject} COMMAND test_base_${subject})
endforeach()
target_link_libraries(test_base_json PRIVATE lighter_json)

file(CONFIGURE OUTPUT sample_library.c CONTENT "int sample;\n")
add_library(base_sample_library SHARED "${CMAKE_CURRENT_BINARY_DIR}/sample_library.c")
lighter_uninstrumented(base_sample_library)
lighter_test_program(test_base_loading SOURCES test_loading.c LIBS lighter_base)
target_compile_definitions(test_base_loading
  PRIVATE SAMPLE_LIBRARY="$<TARGET_FILE:base_sample_library>")
add_dependencies(test_base_loading base_sample_library)
lighter_test(base.loading COMMAND test_base_loading)

file(CONFIGURE OUTPUT calling_library.c CONTENT "#include <stdlib.h>
#include <unistd.h>
void finish(void);
void finish(void) { setenv(\"HAS_FINISHED\", \"1\", 1); }
__attribute__((visibility(\"default\"))) int ask_for_process(void);
int ask_for_process(void) { return getpid(); }\n")
lighter_test_program(test_base_object SOURCES test_object.c LIBS lighter_base)
foreach(calls plt no-plt)
  add_library(base_${calls}_library SHARED "${CMAKE_CURRENT_BINARY_DIR}/calling_library.c")
  lighter_uninstrumented(base_${calls}_library)
  target_compile_options(base_${calls}_library PRIVATE -f${calls})
  target_link_options(base_${calls}_library PRIVATE LINKER:-fini=finish)
  add_dependencies(test_base_object base_${calls}_library)
endforeach()
target_compile_definitions(test_base_object PRIVATE
  PLT_LIBRARY="$<TARGET_FILE:base_plt_library>" NO_PLT_LIBRARY="$<TARGET_FILE:base_no-plt_library>")
lighter_test(base.object COMMAND test_base_object)
