/* The OpenMP workloads that main.c runs under injected failures. They are a shared library, so that
 * registering their images is part of each run. */
#include "omp/suite.h"
#include "trust/sweep.h"

enum { MAX_ROWS = 17, LARGE = 40000 };

int offset;
#pragma omp declare target(offset)

struct row {
  int length, *values;
};
#pragma omp declare mapper(struct row row) map(row, row.values[0 : row.length])

static enum place place_of_region(void) {
  enum place place = ON_HOST;
#pragma omp target map(from : place)
  place = current_place();
  return place;
}

/* The rows stay on the device while regions add to them, so the sums reveal a region that ran on
 * the host or ran twice. */
static void work_on_resident_data(enum place place, int length) {
  int values[MAX_ROWS], steps[2] = {1, 2}, misplaced = 0, sum = 0;
  struct row rows[MAX_ROWS];
  for (int i = 0; i < length; i++) {
    values[i] = i;
    rows[i] = (struct row){1, &values[i]};
  }
  offset = 100;
#pragma omp target update to(offset)
#pragma omp target enter data map(to : rows[0 : length])
#pragma omp target map(misplaced) map(alloc : rows[0 : length]) firstprivate(steps)
  {
    misplaced += current_place() != place;
    for (int i = 0; i < length; i++)
      rows[i].values[0] += offset + steps[1];
    if (misplaced)
      printf("a region ran in the wrong place\n");
  }
#pragma omp target teams distribute map(alloc : rows[0 : length]) reduction(+ : sum) num_teams(1) \
    thread_limit(1)
  for (int i = 0; i < length; i++)
    sum += rows[i].values[0]++;
#pragma omp target exit data map(from : rows[0 : length])
  SWEEP_CHECK(!misplaced && sum == length * (length - 1) / 2 + 102 * length);
  for (int i = 0; i < length; i++)
    SWEEP_CHECK(values[i] == i + 103);
}

static void work_deferred(enum place place) {
  static int large[LARGE];
  large[0] = large[LARGE - 1] = 1;
#pragma omp target nowait map(large)
  large[0] += large[LARGE - 1] + (current_place() != place);
#pragma omp taskwait
  SWEEP_CHECK(large[0] == 2);
}

/* A routine that fails prints why, and the program goes on. */
static bool check_routine(bool has_succeeded) {
  if (!has_succeeded)
    sweep_accept(NULL);
  return has_succeeded;
}

static void use_buffer(int *buffer, enum place place) {
  int host = omp_get_initial_device(), value = 20;
  if (!check_routine(omp_target_memset(buffer, 0, 2 * sizeof value, 0)) ||
      !check_routine(!omp_target_memcpy(buffer, &value, sizeof value, 0, 0, 0, host)))
    return;
#pragma omp target is_device_ptr(buffer)
  buffer[1] += buffer[0] + 1;
  if (check_routine(!omp_target_memcpy(&value, buffer, sizeof value, 0, sizeof value, host, 0)))
    SWEEP_CHECK(value == 21);
  if (place == ON_HOST ||
      !check_routine(!omp_target_associate_ptr(&value, buffer, sizeof value, 0, 0)))
    return;
#pragma omp target update from(value)
  SWEEP_CHECK(value == 20 && !omp_target_disassociate_ptr(&value, 0));
}

void omp_work(void) {
  enum place place = place_of_region();
  if (place != expected_place()) /* the device could not be started, and a warning says why */
    SWEEP_CHECK(!check_routine(false) && place == ON_HOST);
  /* Many rows overflow a construct's inline array of items. On a GPU they would only repeat the
   * same driver calls. */
  work_on_resident_data(place, expected_place() == ON_GPU ? 2 : MAX_ROWS);
  work_deferred(place);
  int *buffer = omp_target_alloc(2 * sizeof *buffer, 0);
  if (buffer)
    use_buffer(buffer, place);
  else
    SWEEP_CHECK(intercept_failed_call());
  omp_target_free(buffer, 0);
}

/* Runs one cycle of the leak test. Each cycle maps a different element of `values`. */
void omp_cycle(int number) {
  static int values[1 << 14];
  struct row row = {1, &values[number]};
  int *buffer = omp_target_alloc((size_t)(1 + number % 50) * sizeof *buffer, 0);
#pragma omp target enter data map(to : row)
#pragma omp target is_device_ptr(buffer)
  row.values[0] = buffer[0] = current_place();
#pragma omp target exit data map(from : row)
  omp_target_free(buffer, 0);
  SWEEP_CHECK(values[number] == (int)expected_place() && !omp_target_is_present(row.values, 0));
}
