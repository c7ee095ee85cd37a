# Tests the choice of teams and threads for a GPU.

lighter_test_program(omp_shape SOURCES shape.c "${PROJECT_SOURCE_DIR}/src/omp/exec/shape.c"
  LIBS lighter)
lighter_test(omp.shape COMMAND omp_shape LABELS omp)
