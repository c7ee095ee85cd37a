# Tests the host's formatting of what kernels print.

lighter_test_program(test_omp_format SOURCES format.c "${PROJECT_SOURCE_DIR}/src/omp/program/format.c")
lighter_test(omp.runtime.format COMMAND test_omp_format LABELS omp)
