# Tests the warning about a region that waits for another thread's dlopen.

lighter_test_program(test_omp_loader SOURCES loader.c "${PROJECT_SOURCE_DIR}/src/omp/common/loader.c"
  LIBS lighter_base)
target_link_options(test_omp_loader PRIVATE -Wl,--wrap=dladdr)
lighter_test(omp.runtime.loader COMMAND test_omp_loader LABELS omp)
