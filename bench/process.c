/* Times a whole process. Usage: process NAME RUNS PROGRAM [ARGUMENT...]
 *
 * This is a small C program because a child's peak memory includes its parent's at the spawn. */
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timing.h"

int main(int argc, char **argv) {
  long runs = argc > 3 ? scaled(strtol(argv[2], NULL, 10)) : 0;
  require(runs > 0, "usage: process NAME RUNS PROGRAM [ARGUMENT...]");
  double *times = allocate(runs, sizeof *times), *peaks = allocate(runs, sizeof *peaks);
  for (long run = 0; run < runs; run++) {
    pid_t child;
    int status;
    struct rusage usage;
    double start = now();
    require(!posix_spawn(&child, argv[3], NULL, NULL, argv + 3, environ), "cannot start it");
    require(wait4(child, &status, 0, &usage) == child && !status, "the program failed");
    times[run] = now() - start;
    peaks[run] = (double)usage.ru_maxrss * 1024;
  }
  report(argv[1], median(times, runs) * 1e3, "ms");
  report_for(argv[1], "memory", median(peaks, runs) * 1e-6, "MB");
  free(times), free(peaks);
}
