/* Tests strided `target update`, as far as each version of clang describes it to the runtime. */
#include "mapping.h"

enum { ROWS = 6, COLUMNS = 8, CELLS = ROWS * COLUMNS };

struct steps {
  int first, count, step;
};

static bool selects(struct steps steps, int index) {
  int distance = index - steps.first;
  return distance >= 0 && distance % steps.step == 0 && distance / steps.step < steps.count;
}

/* The host's cells started counting from 1, and the device's from -CELLS. Checks that exactly the
 * selected cells now hold the device's values. */
static void assert_copied_back(const int *cells, struct steps rows, struct steps columns) {
  for (int i = 0; i < CELLS; i++)
    assert_int_equal(
        cells[i], selects(rows, i / COLUMNS) && selects(columns, i % COLUMNS) ? i - CELLS : i + 1);
}

#define PRAGMA(text) _Pragma(#text)

/* This is a macro because clang describes a section differently unless its bounds are constants. */
#define CHECK_SECTION(row, rows, row_step, column, columns, column_step)                          \
  do {                                                                                            \
    int cells[ROWS][COLUMNS], *flat = (int *)cells;                                               \
    count_from(-CELLS, flat, CELLS);                                                              \
    PRAGMA(omp target enter data map(to : cells));                                                \
    count_from(1, flat, CELLS);                                                                   \
    PRAGMA(omp target update from(cells                                                           \
                                  [(row):(rows):(row_step)] [(column):(columns):(column_step)])); \
    PRAGMA(omp target exit data map(release : cells));                                            \
    assert_copied_back(flat, (struct steps){row, rows, row_step},                                 \
                       (struct steps){column, columns, column_step});                             \
  } while (0)

TEST(columns_may_have_a_start_and_a_step) {
  CHECK_SECTION(0, 3, 2, 1, 3, 3);
  CHECK_SECTION(2, 3, 1, 3, 2, 2);
}

TEST(adjacent_cells_move_together) {
  if (__clang_major__ >= 22) /* earlier versions drop the step between whole rows */
    CHECK_SECTION(0, 2, 3, 0, COLUMNS, 1);
  CHECK_SECTION(0, 3, 2, 2, 5, 1);
  CHECK_SECTION(1, 4, 1, 0, COLUMNS, 1);
}

TEST(an_empty_strided_section_moves_nothing) {
  volatile int none = 0;
  CHECK_SECTION(1, none, 1, 0, 2, 2);
  CHECK_SECTION(0, 2, 2, 1, none, 2);
}

TEST(lengths_need_not_be_constants) {
  for (volatile int length = 1; length <= 3; length++) {
    CHECK_SECTION(0, 3, 2, 1, length, 2);
    CHECK_SECTION(0, length, 2, 1, length, 3);
    CHECK_SECTION(2, 2, 1, 3, length, 1);
  }
}

/* For chars, the call does not show which version of clang made it. */
TEST(another_compilers_library_does_not_change_how_a_section_is_read) {
  assert_non_null(dlopen("libomptarget.so.23.1", RTLD_NOW));
  char cells[ROWS][COLUMNS] = {{0}};
#pragma omp target data map(tofrom : cells)
  {
    memset(cells, 1, sizeof cells);
#pragma omp target update to(cells[2 : 2][1 : 3 : 2])
  }
  for (int i = 0; i < CELLS; i++)
    assert_int_equal(cells[i / COLUMNS][i % COLUMNS],
                     selects((struct steps){2, 2, 1}, i / COLUMNS) &&
                         selects((struct steps){1, 3, 2}, i % COLUMNS));
}

/* The length in bytes of such a run can equal the number of dimensions. */
TEST(a_short_run_of_chars_is_not_taken_for_an_element) {
  SKIP_UNLESS(__clang_major__ >= 22, "this compiler passes such an update as a contiguous one");
  for (volatile int length = 1; length <= 4; length++) {
    char text[3][3][5] = {{{0}}};
#pragma omp target data map(tofrom : text)
    {
      memset(text, 'x', sizeof text);
#pragma omp target update to(text[1 : 2][0 : 2 : 2][0 : length])
    }
    for (int i = 0; i < 9; i++)
      assert_int_equal(strspn(text[i / 3][i % 3], "x"), i >= 3 && i % 3 != 1 ? length : 0);
  }
}

TEST(a_member_may_have_a_start_and_a_step) {
  SKIP_UNLESS(__clang_major__ >= 22, "this compiler passes such an update as a contiguous one");
  struct {
    int before[2], values[6];
  } record = {0};
#pragma omp target data map(tofrom : record)
  {
    count_from(-2, record.before, 2);
    count_from(10, record.values, 6);
#pragma omp target update to(record.values[1 : 3 : 2])
  }
  assert_memory_equal(&record, ((int[]){0, 0, 0, 11, 0, 13, 0, 15}), sizeof record);
}

TEST(rows_may_have_a_start_and_a_step) {
  SKIP_UNLESS(__clang_major__ >= 23, "this compiler does not pass the length of a row");
  CHECK_SECTION(1, 2, 3, 1, 3, 2);
}

TEST(a_vector_may_have_a_start_and_a_step) {
  SKIP_UNLESS(__clang_major__ >= 22, "this compiler passes such an update as a contiguous one");
  int values[10] = {0};
#pragma omp target data map(tofrom : values)
  {
    count_from(10, values, 10);
#pragma omp target update to(values[3 : 3 : 3])
  }
  assert_memory_equal(values, ((int[]){0, 0, 0, 13, 0, 0, 16, 0, 0, 19}), sizeof values);
}

TEST(three_dimensions_go_to_the_device) {
  int cube[3][4][5] = {{{0}}}, *flat = (int *)cube;
#pragma omp target data map(tofrom : cube)
  {
    count_from(1, flat, 60);
#pragma omp target update to(cube[1 : 2][0 : 2 : 3][2 : 2 : 2])
  }
  for (int i = 0; i < 60; i++) {
    bool is_selected = i / 20 >= 1 && i / 5 % 4 % 3 == 0 && (i % 5 == 2 || i % 5 == 4);
    assert_int_equal(flat[i], is_selected ? i + 1 : 0);
  }
}

int run_strides(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(columns_may_have_a_start_and_a_step),
      cmocka_unit_test(adjacent_cells_move_together),
      cmocka_unit_test(an_empty_strided_section_moves_nothing),
      cmocka_unit_test(lengths_need_not_be_constants),
      cmocka_unit_test(a_short_run_of_chars_is_not_taken_for_an_element),
      cmocka_unit_test(a_member_may_have_a_start_and_a_step),
      cmocka_unit_test(rows_may_have_a_start_and_a_step),
      cmocka_unit_test(a_vector_may_have_a_start_and_a_step),
      cmocka_unit_test(three_dimensions_go_to_the_device),
      cmocka_unit_test(another_compilers_library_does_not_change_how_a_section_is_read),
  };
  return cmocka_run_group_tests_name("strides", tests, set_up, NULL);
}
