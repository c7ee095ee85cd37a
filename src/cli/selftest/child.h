/* Child processes that cannot hold up the self-test: each has a time limit, and a process group
 * that ends with it. For a process with one thread. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

struct selftest_child {
  pid_t process; /* 0 once it has ended */
  int output_file;
  double started, seconds_allowed;

  /* Once it has ended. The caller frees both strings. */
  double seconds;
  char *output;  /* standard output and error together */
  char *failure; /* why it did not exit by itself, or null */
  int status;    /* with which it exited otherwise */
};

/* Starts the clock, and takes over the signals that ask the tool to stop. The tool has to be done
 * within `seconds`; if it is stuck then, even in a write, it ends with status 1. */
void selftest_children_begin(double seconds);

/* Seconds since then. */
double selftest_clock(void);

/* Null while there is time to go on, and otherwise the reason to stop, for good. */
const char *selftest_reason_to_stop(void);

/* Forks, and runs `body`, which must exit. If that cannot be done, the child has ended at once. */
void selftest_child_start(struct selftest_child *child, double seconds, void (*body)(const void *),
                          const void *argument);

/* Whether it has ended. Kills one that is out of time, or any if there is a reason to stop. */
bool selftest_child_poll(struct selftest_child *child);

/* Sleeps until a child ends or a signal comes, but for a tenth of a second at most. */
void selftest_children_wait(void);
