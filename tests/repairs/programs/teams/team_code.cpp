// A team's code outside parallel regions runs once, and its variables have one value for all the
// team's threads, however the kernel's threads share that code.
// with: team_helpers.cpp
#include <cstdio>
#include <omp.h>

#include "../parts/team_helpers.h"

enum { TEAMS = 2, THREADS = 96, CELLS = 100 };

static int failures;

static void expect(const char *what, bool is_generic, const int *got, int want) {
  for (int team = 0; team < TEAMS; team++)
    if (got[team] != want) {
      std::printf("%s%s: team %d has %d, not %d\n", what, is_generic ? " (generic)" : "", team,
                  got[team], want);
      failures++;
    }
}

// Runs the body as each team's code. Changing a per-thread setting there keeps a kernel generic.
template <bool is_generic, class Body> static void run_in(const char *what, int want, Body body) {
  int got[TEAMS] = {}, cells[TEAMS][CELLS] = {};
#pragma omp target teams distribute num_teams(TEAMS) thread_limit(THREADS) map(got, cells)
  for (int team = 0; team < TEAMS; team++) {
    if constexpr (is_generic)
      omp_set_num_threads(THREADS);
    got[team] = omp_is_initial_device() ? -1 : body(cells[team]);
  }
  expect(what, is_generic, got, want);
}

template <class Body> static void run(const char *what, int want, Body body) {
  run_in<false>(what, want, body);
  run_in<true>(what, want, body);
}

static void effects_happen_once() {
  run("update between regions", 15 + 15 * CELLS, [](int *cells) {
    int base = 5, total = 0;
#pragma omp parallel for
    for (int i = 0; i < CELLS; i++)
      cells[i] = 2 * base;
    base += cells[CELLS - 1];
#pragma omp parallel for firstprivate(base) reduction(+ : total)
    for (int i = 0; i < CELLS; i++)
      total += base;
    return base + total;
  });
  run("running sum", CELLS, [](int *cells) {
#pragma omp parallel for
    for (int i = 0; i < CELLS; i++)
      cells[i] = 1;
    for (int i = 1; i < CELLS; i++)
      cells[i] += cells[i - 1];
    return cells[CELLS - 1];
  });
  run("atomics choose the path", 3 * 10 + 4, [](int *cells) {
    for (int ticket = 0; ticket < 3;) {
#pragma omp atomic capture
      ticket = cells[0]++;
#pragma omp critical
      cells[2]++;
#pragma omp parallel if (ticket < 3) num_threads(5)
#pragma omp masked
      cells[1] += ticket < 3 ? 10 : 0;
    }
    return cells[1] + cells[2];
  });
}

static void addresses_reach_regions() {
  run("callee in another file", 7 + CELLS - 1, [](int *cells) {
    int value = 3, limit = 9;
    add_to(&value, 4);
    fill_in_parallel(cells, CELLS, smaller(value, limit));
    return cells[CELLS - 1];
  });
  run("temporary", 20 + CELLS - 1, [](int *cells) {
    fill_in_parallel(cells, CELLS, cells[0] + 20);
    return cells[CELLS - 1];
  });
  run("through a struct", CELLS, [](int *) {
    int count = 0;
    Handle handle;
    point_at(&handle, &count);
#pragma omp parallel for firstprivate(handle)
    for (int i = 0; i < CELLS; i++)
#pragma omp atomic
      *handle.target += 1;
    return count;
  });
  run("one of two", 1 + 2 * 9, [](int *cells) {
    int first = 1, second = 2, *chosen = cells[0] ? &first : &second;
    auto set = [&](int value) { *chosen = value; };
#pragma omp parallel for
    for (int i = 0; i < CELLS; i++)
      if (i == CELLS - 7)
        set(9);
    return first + 2 * second;
  });
  run("structs by value", 4 + 5 + 6 + 30 + 8, [](int *) {
    Triple triple = make_triple(4);
    Buffer buffer = make_buffer(7);
#pragma omp parallel for
    for (int i = 0; i < CELLS; i++)
      if (i > CELLS - 4)
        triple.values[CELLS - 1 - i] += 10;
      else if (i == 40)
        buffer.data[0]++;
    return sum_of(triple) + buffer.storage[0];
  });
}

// The compiler calls these kernels SPMD, and gives each thread a copy of the team's variables.
static void combined_constructs_share_too() {
  int got[TEAMS] = {}, count = 0, total = 0, last = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) firstprivate(count) map(got)
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < CELLS; i++)
#pragma omp atomic
      count++;
#pragma omp masked
    got[omp_get_team_num()] = count;
  }
  expect("firstprivate on teams", false, got, CELLS);

#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) reduction(+ : total)
#pragma omp distribute parallel for
  for (int i = 0; i < 500; i++)
#pragma omp atomic
    total++;
#pragma omp target teams distribute parallel for num_teams(3) lastprivate(last) map(last)
  for (int i = 0; i < 500; i++)
    last = i + 1;
  int both[] = {total, last};
  expect("reduction on teams alone, and lastprivate", false, both, 500);
}

// Only a generic kernel keeps a warp for its main thread.
static void guarded_kernels_use_every_thread() {
  run_in<false>("threads", THREADS, [](int *cells) {
    int threads = 0;
    add_to(cells, 1);
    std::printf("%s", "");
#pragma omp parallel
#pragma omp masked
    threads = omp_get_num_threads();
#if defined __NVPTX__ || defined __AMDGPU__
    return threads * cells[0];
#else
    return THREADS * cells[0] * (threads > 0);
#endif
  });
}

int main() {
  effects_happen_once();
  addresses_reach_regions();
  combined_constructs_share_too();
  guarded_kernels_use_every_thread();
  return failures != 0;
}
