/* Runs a function on racing threads or in a forked child. cmocka's assertions do not work there, so
 * the function returns whether it succeeded. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

enum { TEST_THREADS = 8 };

struct test_race {
  pthread_barrier_t start;
  bool (*run)(void *data);
  void *data;
};

static inline void *test_racer(void *argument) {
  struct test_race *race = argument;
  pthread_barrier_wait(&race->start);
  return race->run(race->data) ? race : NULL;
}

/* Fails unless `run` returns true on each of TEST_THREADS threads that start together. */
static inline void test_race(bool (*run)(void *data), void *data) {
  struct test_race race = {.run = run, .data = data};
  pthread_t threads[TEST_THREADS];
  pthread_barrier_init(&race.start, NULL, TEST_THREADS);
  for (int i = 0; i < TEST_THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, test_racer, &race), 0);
  int passed = 0;
  for (int i = 0; i < TEST_THREADS; i++) {
    void *outcome;
    pthread_join(threads[i], &outcome);
    passed += outcome != NULL;
  }
  pthread_barrier_destroy(&race.start);
  assert_int_equal(passed, TEST_THREADS);
}

/* Fails unless `run` returns true in a forked child, without hanging. */
static inline void test_in_child(bool (*run)(void)) {
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0) {
    alarm(60);
    _exit(!run());
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
}
