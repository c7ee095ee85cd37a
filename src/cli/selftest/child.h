/* Runs child processes that cannot hang the self-test: each has a time limit, and a process group
 * that is killed when the child ends. The calling process must have only one thread. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

struct selftest_child {
  pid_t process; /* 0 once the child has ended */
  int output_file;
  double started, seconds_allowed;

  /* These are set when the child has ended. The caller frees both strings. */
  double seconds;
  char *output;  /* standard output and error together */
  char *failure; /* why it did not exit by itself, or null */
  int status;    /* its exit status, if `failure` is null */
};

/* Starts the clock, and takes over the signals that ask the tool to stop. If the tool is still
 * running after `seconds`, even blocked in a write, it exits with status 1. Call this first. */
void selftest_children_begin(double seconds);

/* Returns the seconds since selftest_children_begin. */
double selftest_clock(void);

/* Returns null until time runs out or a signal asks the tool to stop, and then always
 * the reason. */
const char *selftest_reason_to_stop(void);

/* Forks, and runs `body` in the child, which must exit or exec. If the fork fails, `child` is
 * marked as ended, with a `failure`. */
void selftest_child_start(struct selftest_child *child, double seconds, void (*body)(const void *),
                          const void *argument);

/* Returns whether the child has ended, without blocking. Kills it if it is out of time, if it has
 * printed too much, or if there is a reason to stop. */
bool selftest_child_poll(struct selftest_child *child);

/* Sleeps until a child ends or a signal comes, but for a tenth of a second at most. */
void selftest_children_wait(void);
