/* Times several ways of doing the same work, in turns within one process. */
#pragma once
#include <stddef.h>

struct rival {
  void (*run)(const void *argument);
  const void *argument;
  double median, low, high; /* nanoseconds for a run; `low` and `high` are the quartiles */
};

/* Samples each rival in turn for many rounds, and fills in its times. Before each sample it waits
 * until the previous rival's threads have stopped spinning, and then warms the next rival up. */
void measure(struct rival *rivals, size_t count);
