/* Cases with mistakes for the check to find. In a case whose name starts with `bad_`, each finding
 * is announced by NEXT_LINE("severity kind variable") above its construct, and the check must
 * report exactly those. */
#include <omp.h>
#include <stdlib.h>

#include "../cases.h"

struct grid {
  int count;
  double *cells;
  double edge[8], rest[8];
};

CASE(bad_update_of_absent_data) {
  NEXT_LINE("error update-unmapped data[0:N]");
#pragma omp target update to(data[0 : N])
}

CASE(bad_exit_of_absent_data) {
  NEXT_LINE("error update-unmapped data[0:N]");
#pragma omp target exit data map(from : data[0 : N])
}

CASE(bad_update_of_an_absent_member) {
  struct grid grid = {N, data, {0}, {0}};
#pragma omp target data map(to : grid)
  {
    NEXT_LINE("error update-unmapped grid.cells[0:N]");
#pragma omp target update from(grid.cells[0 : N])
  }
}

CASE(bad_updates_beyond_each_end) {
#pragma omp target data map(to : data[10 : 100])
  {
    NEXT_LINE("error update-too-long data[10:101]");
#pragma omp target update from(data[10 : 101])
    NEXT_LINE("error update-too-long data[9:10]");
#pragma omp target update to(data[9 : 10])
  }
}

CASE(bad_stale_copy_in_a_loop) {
  double seen = 0;
#pragma omp target data map(to : data[0 : N])
  for (int i = 1; i < 20; i++) {
    data[N / 2] = i;
    NEXT_LINE("error stale-copy data[0:N]");
#pragma omp target map(to : data[0 : N]) map(from : seen)
    seen = data[N / 2];
  }
  REQUIRE(seen == 0);
}

CASE(bad_upload_of_a_part) {
  double seen = 0;
#pragma omp target data map(to : data[0 : N])
  {
    data[0] = data[N - 1] = 1;
#pragma omp target update to(data[0 : N - 1])
    NEXT_LINE("error stale-copy data[0:N]");
#pragma omp target map(to : data[0 : N]) map(from : seen)
    seen = data[N - 1];
  }
  REQUIRE(seen == 0);
}

CASE(bad_copy_that_was_never_sent) {
  double seen = 0;
#pragma omp target data map(alloc : data[0 : N])
  {
#pragma omp target update to(data[0 : N / 2])
    NEXT_LINE("error stale-copy data[0:N]");
#pragma omp target map(to : data[0 : N]) map(from : seen)
    seen = data[N - 1] == 1;
  }
  REQUIRE(seen == 0);
}

CASE(bad_stale_copy_in_an_inner_region) {
#pragma omp target data map(data[0 : N])
  {
    data[1] = 1;
    NEXT_LINE("error stale-copy data[0:N]");
#pragma omp target data map(to : data[0 : N])
#pragma omp target
    data[0] = data[1];
  }
}

CASE(bad_stale_copy_that_no_clause_names) {
#pragma omp target data map(data[0 : N])
  {
    data[1] = 1;
    NEXT_LINE("warning stale-copy data");
#pragma omp target
    data[0] = data[1];
  }
}

CASE(bad_stale_member) {
  struct grid grid = {N, NULL, {0}, {0}};
  double seen = 0;
#pragma omp target data map(to : grid)
  {
    grid.edge[3] = 1;
    NEXT_LINE("error stale-copy grid.edge");
#pragma omp target map(to : grid.edge, grid.rest) map(from : seen)
    seen = grid.edge[3] + grid.rest[3];
  }
  REQUIRE(seen == 0);
}

#pragma omp begin declare target
double weights[4];
#pragma omp end declare target

CASE(bad_declared_variable_that_was_never_sent) {
  double seen = 0;
  weights[1] = 2;
  NEXT_LINE("warning stale-copy weights");
#pragma omp target map(to : weights) map(from : seen)
  seen = weights[1];
  REQUIRE(seen == 0);
}

CASE(bad_declared_variable_that_never_comes_back) {
  NEXT_LINE("warning lost-result weights");
#pragma omp target map(from : weights)
  weights[1] = 3;
  REQUIRE(weights[1] == 0);
}

CASE(bad_lost_result) {
#pragma omp target data map(to : data[0 : N])
  {
    NEXT_LINE("error lost-result data[0:N]");
#pragma omp target map(tofrom : data[0 : N])
    data[5] += 7;
  }
}

CASE(bad_download_of_a_part) {
#pragma omp target data map(alloc : data[0 : N])
  {
    NEXT_LINE("error lost-result data[0:N]");
#pragma omp target map(from : data[0 : N])
    for (int i = 0; i < N; i++)
      data[i] = 1;
#pragma omp target update from(data[0 : N - 1])
  }
}

CASE(bad_exit_that_leaves_a_reference) {
  NEXT_LINE("note never-unmapped data[0:N]");
#pragma omp target enter data map(to : data[0 : N])
#pragma omp target enter data map(to : data[0 : N])
#pragma omp target
  data[0] = 1;
  NEXT_LINE("error lost-result data[0:N]");
#pragma omp target exit data map(from : data[0 : N])
}

CASE(bad_write_through_an_unmapped_pointer) {
  NEXT_LINE("error forgotten-map data");
#pragma omp target
  data[0] = 2;
}

CASE(bad_read_through_an_unmapped_pointer) {
  double seen = 0;
  NEXT_LINE("error forgotten-map data");
#pragma omp target teams distribute parallel for reduction(+ : seen) num_teams(1)
  for (int i = 0; i < 8; i++)
    seen += data[i];
}

CASE(host_pointer_as_a_device_pointer) {
  NEXT_LINE("forgotten-map data");
#pragma omp target is_device_ptr(data)
  data[0] = 2;
}

/* The kernel fails for another reason than its pointer, whatever its name suggests. */
CASE(trap_in_a_memory_kernel) {
#pragma omp target
  if (data)
    __builtin_trap();
}

CASE(bad_struct_without_its_data) {
  struct grid grid = {N, data, {0}, {0}};
  NEXT_LINE("error forgotten-map grid");
#pragma omp target map(grid)
  grid.edge[0] = grid.cells[0];
}

CASE(bad_overruns_at_each_end) {
  double *other = data + N + 100;
  for (int round = 0; round < 3; round++) {
    NEXT_LINE("error overrun data[0:N]");
#pragma omp target map(data[0 : N], other[0 : N / 2])
    data[N] += other[0] + 1;
    NEXT_LINE("error overrun other[1:10]");
#pragma omp target map(data[0 : N], other[1 : 10])
    other[0] = data[0];
  }
}

CASE(bad_overrun_of_both_ends_at_once) {
  NEXT_LINE("error overrun data[1:8]");
#pragma omp target map(data[1 : 8])
  for (int i = 0; i < 41; i++)
    data[i] = 1;
}

CASE(bad_overrun_by_one_byte) {
  char *text = (char *)data;
#pragma omp target data map(text[0 : 13])
  {
#pragma omp target
    text[12] = 'a';
    NEXT_LINE("error overrun text[0:13]");
#pragma omp target
    text[13] = 0;
  }
}

CASE(bad_overrun_of_a_member) {
  struct grid grid = {N, data, {0}, {0}};
#pragma omp target data map(grid, grid.cells[0 : N])
  {
    NEXT_LINE("error overrun grid.cells[0:N]");
#pragma omp target
    grid.cells[grid.count] = 1;
  }
}

CASE(bad_overrun_of_an_allocation) {
  double *memory = omp_target_alloc(N * sizeof(double), 0);
  NEXT_LINE("error overrun omp_target_alloc");
#pragma omp target is_device_ptr(memory)
  memory[N] = 1;
  omp_target_free(memory, 0);
}

CASE(bad_last_element_never_written) {
  int *numbers = (int *)data;
  NEXT_LINE("error never-written numbers[0:N]");
#pragma omp target map(from : numbers[0 : N])
  for (int i = 0; i < N - 1; i++)
    numbers[i] = i;
}

CASE(bad_holes_that_may_be_padding) {
  struct __attribute__((aligned(32))) {
    double x, y, z;
  } points[20];
  struct {
    double value;
    int index;
  } best[2];
  int count = 1 + (int)data[0];
  NEXT_LINE("warning never-written points");
#pragma omp target map(from : points)
  for (int i = 0; i < 20; i++)
    points[i].x = points[i].y = points[i].z = i;
  NEXT_LINE("warning never-written best[0:count]");
#pragma omp target map(from : best[0 : count])
  best[0].value = best[0].index = count;
}

CASE(bad_holes_that_are_no_padding) {
  NEXT_LINE("error never-written data[0:8]");
#pragma omp target map(from : data[0 : 8])
  for (int i = 0; i < 8; i += 2)
    data[i] = i;
  NEXT_LINE("error never-written data[0:10]");
#pragma omp target map(from : data[0 : 10])
  for (int i = 0; i < 9; i++)
    data[i] = i;
}

CASE(bad_sum_into_garbage) {
  NEXT_LINE("error never-written data[0:N]");
#pragma omp target map(from : data[0 : N])
  for (int i = 0; i < N; i++)
    data[i] += 1;
}

CASE(bad_member_never_written) {
  struct grid grid = {0, NULL, {0}, {0}};
#pragma omp target data map(alloc : grid)
  {
#pragma omp target
    for (int i = 0; i < 8; i++)
      grid.edge[i] = i;
#pragma omp target update from(grid.edge)
    NEXT_LINE("error never-written grid.rest");
#pragma omp target update from(grid.rest)
  }
}

CASE(bad_data_left_mapped) {
  for (int i = 0; i < 5; i++) {
    NEXT_LINE("note never-unmapped data[10 * i:5]");
#pragma omp target enter data map(to : data[10 * i : 5])
  }
}

static double *kept;

__attribute__((destructor)) static void update_at_the_very_end(void) {
  if (!kept)
    return;
  NEXT_LINE("error update-unmapped kept[0:N]");
#pragma omp target update to(kept[0 : N])
}

CASE(late_mistake) {
#pragma omp target map(data[0 : N])
  data[0] = 1;
  kept = data;
}
