/* Runs the test groups of one of the device runtime's suites, and implements device.h. */
#include "device.h"

#pragma omp begin declare target
static void ignore(const void *address) {
  if (address == (const void *)&opaque) {
#pragma omp parallel
    opaque(NULL);
  }
}
void (*volatile opaque)(const void *address) = ignore;
void store_elsewhere(int *to, int value) { *to = value; }
#pragma omp end declare target

static void run_body(uintptr_t body, struct team_data *team) {
  ((region_body *)body)(team);
#pragma omp atomic
  team->finishers++;
}

static void run_in_region(uintptr_t body, bool is_generic, int limit, int threads) {
  struct team_data data[TEAMS] = {{.threads = threads}, {.threads = threads}};
  if (is_generic) {
#pragma omp target teams num_teams(TEAMS) thread_limit(limit) map(data)
    {
      opaque(NULL);
#pragma omp parallel num_threads(threads)
      run_body(body, &data[omp_get_team_num()]);
    }
  } else {
#pragma omp target teams num_teams(TEAMS) thread_limit(limit) map(data)
#pragma omp parallel num_threads(threads)
    run_body(body, &data[omp_get_team_num()]);
  }
  for (const struct team_data *team = data; team < data + TEAMS; team++)
    if (team->failed_line || team->finishers != threads)
      fail_msg("%s, %d of %d threads: %d finished; line %d failed", is_generic ? "generic" : "SPMD",
               threads, limit, team->finishers, team->failed_line);
}

/* Each shape is a thread limit and a region's size. The region takes its whole team, some whole
 * warps, a partial warp, or one thread. */
void run_in_regions(region_body *body) {
  static const int shapes[][2] = {{128, 128}, {70, 70}, {128, 64}, {128, 75}, {64, 5}, {64, 1}};
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
    run_in_region((uintptr_t)body, false, shapes[i][0], shapes[i][1]);
    run_in_region((uintptr_t)body, true, shapes[i][0], shapes[i][1]);
  }
}

int main(int argc, char **argv) {
  if (argc > 1)
    cmocka_set_test_filter(argv[1]);
  int failures = 0;
#define RUN_GROUP(name) failures += run_##name();
  DEVICE_GROUPS(RUN_GROUP)
  return failures != 0;
}
