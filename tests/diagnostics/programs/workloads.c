/* Cases for the profile and the trace, whose counts and bytes the tests know. */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"

static void launch(int times) {
  for (int i = 0; i < times; i++) {
#pragma omp target
    {
    }
  }
}

CASE(one) { launch(1); }

CASE(nothing) {}

CASE(wasteful) {
  double *result = data + N, *input = data - N;
#pragma omp target data map(to : input[0 : N / 2])
  for (int step = 0; step < 10; step++) {
    NEXT_LINE("update");
#pragma omp target update to(input[0 : N / 2])
  }
  for (int step = 0; step < 10; step++) {
    NEXT_LINE("kernel");
#pragma omp target map(tofrom : data[0 : N]) map(from : result[0 : N / 4])
    for (int i = 0; i < N / 4; i++)
      result[i] = data[i] + step;
  }
}

CASE(efficient) {
  double sum = 0;
#pragma omp target data map(data[0 : N])
  for (int step = 1; step <= 10; step++) {
    data[0] = step;
#pragma omp target update to(data[0 : N / 2])
#pragma omp target map(sum)
    sum = 0, data[N - 1] = data[1] = step;
#pragma omp target update from(data[0 : N / 2])
  }
}

CASE(taking_turns) {
  for (int step = 0; step < 5; step++) {
#pragma omp target map(data[0 : N])
    data[0]++;
#pragma omp target map(data[0 : N / 2])
    data[1]++;
  }
}

CASE(chunks) {
  for (int i = 0; i < 10; i++) {
#pragma omp target map(data[100 * i : 100])
    data[100 * i] = 1;
  }
}

CASE(many_variables) {
  int a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
#pragma omp target map(a, b, c, d, e, f, g, h)
  a = b = c = d = e = f = g = h = 1;
}

CASE(prints_much) {
  launch(1);
  for (int line = 0; line < 1000; line++) {
    puts("to standard output");
    fputs("to standard error\n", stderr);
  }
  launch(1);
}

CASE(routines) {
  int host = omp_get_initial_device();
  void *first = omp_target_alloc(800, 0), *second = omp_target_alloc(800, 0);
  omp_target_memcpy(second, data, 800, 0, 0, 0, host);
  for (int i = 0; i < 4; i++)
    omp_target_memcpy(first, data, 800, 0, 0, 0, host);
  omp_target_memcpy(second, first, 400, 0, 0, 0, 0);
  omp_target_free(first, 0);
  omp_target_free(second, 0);
}

static void *launch_fifty(void *unused) {
  launch(50);
  return unused;
}

CASE(threads) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], NULL, launch_fifty, NULL);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
  for (int i = 0; i < 30; i++) {
#pragma omp target nowait
    {
    }
  }
#pragma omp taskwait
}

static long peak_kib(void) {
  char line[256];
  long peak = -1;
  FILE *status = fopen("/proc/self/status", "r");
  while (status && fgets(line, sizeof line, status))
    if (!strncmp(line, "VmHWM:", 6))
      peak = strtol(line + 6, NULL, 10);
  REQUIRE(status && fclose(status) == 0 && peak > 0);
  return peak;
}

CASE(long_run) {
  launch(3000);
  long before = peak_kib();
  launch(30000);
  printf("grew %ld\n", peak_kib() - before);
}

CASE(stopped) {
  launch(3);
#pragma omp target update to(present : data[0 : N])
}

CASE(faulting) {
  launch(3);
  volatile int *nowhere = (int *)16;
#pragma omp target is_device_ptr(nowhere)
  *nowhere = 1;
}

CASE(killed) {
  launch(3000);
  raise(SIGKILL);
}

CASE(forking) {
  launch(1);
  for (int launches = 0; launches < 3; launches += 2) {
    if (fork() == 0) {
      launch(launches);
      exit(0);
    }
    wait(NULL);
  }
  launch(4);
}

CASE(changes_folder_and_closes_files) {
  launch(1);
  REQUIRE(chdir("/") == 0);
  for (int file = 3; file < 64; file++)
    close(file);
  for (int file = 3; file < 8; file++)
    REQUIRE(dup(STDOUT_FILENO) == file);
  launch(1);
}

CASE(libraries) {
  launch(1);
  char line[1024];
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps))
    if (strstr(line, "liblighter"))
      fputs(strchr(line, '/'), stdout);
  fclose(maps);
}

#line 7 "odd na\\me\t\377.c"
CASE(oddly_named) {
#pragma omp target map(data[0 : '"'])
  data[0] = 1;
}
