/* Starts, watches and kills the self-test's child processes. */
#include "cli/selftest/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/common/util.h"

enum { MOST_OUTPUT_MIB = 16, MOST_SECONDS_TO_FINISH = 5 };

static double origin, deadline;
static sigset_t awaited;
static const char *reason_to_stop;

double selftest_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - origin;
}

static void give_up(int number) {
  (void)number;
  _exit(CLI_FAILED);
}

void selftest_children_begin(double seconds) {
  origin = selftest_clock();
  /* The last part of the time is for ending the children and saving the results. */
  deadline =
      seconds - (seconds > 2 * MOST_SECONDS_TO_FINISH ? MOST_SECONDS_TO_FINISH : seconds / 2);

  static const int requests_to_stop[] = {SIGINT, SIGTERM, SIGHUP};
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  for (size_t i = 0; i < LT_COUNT(requests_to_stop); i++) {
    struct sigaction action;
    sigaction(requests_to_stop[i], NULL, &action);
    if (action.sa_handler != SIG_IGN) /* as nohup leaves SIGHUP */
      sigaddset(&awaited, requests_to_stop[i]);
  }
  sigprocmask(SIG_SETMASK, &awaited, NULL);
  signal(SIGCHLD, SIG_DFL);
  signal(SIGPIPE, SIG_IGN); /* the results are saved even if nobody reads the progress */
  signal(SIGALRM, give_up);
  long microseconds = 1 + (long)(seconds * 1e6);
  setitimer(ITIMER_REAL,
            &(struct itimerval){.it_value = {microseconds / 1000000, microseconds % 1000000}},
            NULL);
}

const char *selftest_reason_to_stop(void) {
  if (!reason_to_stop && selftest_clock() > deadline)
    reason_to_stop = "the self-test ran out of time";
  return reason_to_stop;
}

void selftest_children_wait(void) {
  int number = sigtimedwait(&awaited, NULL, &(struct timespec){.tv_nsec = 100000000});
  if (number > 0 && number != SIGCHLD && !reason_to_stop)
    reason_to_stop = "the self-test was interrupted";
}

static void enter_child(int output_file) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  signal(SIGPIPE, SIG_DFL);
  signal(SIGALRM, SIG_DFL);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* some tests crash on purpose */
  int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing < 0 || dup2(output_file, STDOUT_FILENO) < 0 || dup2(output_file, STDERR_FILENO) < 0 ||
      dup2(nothing, STDIN_FILENO) < 0)
    _exit(CLI_CANNOT_RUN);
}

static size_t output_size(const struct selftest_child *child) {
  off_t size = child->output_file < 0 ? 0 : lseek(child->output_file, 0, SEEK_END);
  return size > 0 ? (size_t)size : 0;
}

static void collect(struct selftest_child *child) {
  size_t size = lt_min(output_size(child), (size_t)MOST_OUTPUT_MIB << 20);
  child->output = cli_allocated(calloc(size + 1, 1));
  if (child->output_file >= 0) {
    ssize_t length = pread(child->output_file, child->output, size, 0);
    for (ssize_t i = 0; i < length; i++)
      if (!child->output[i]) /* which would hide all that follows */
        child->output[i] = '?';
    close(child->output_file);
  }
  child->process = 0;
  child->seconds = selftest_clock() - child->started;
}

void selftest_child_start(struct selftest_child *child, double seconds, void (*body)(const void *),
                          const void *argument) {
  *child = (struct selftest_child){.started = selftest_clock(), .seconds_allowed = seconds};
  fflush(NULL);
  child->output_file = memfd_create("output", MFD_CLOEXEC);
  bool has_file = child->output_file >= 0 && fcntl(child->output_file, F_SETFL, O_APPEND) == 0;
  child->process = has_file ? fork() : -1;
  if (child->process == 0) {
    enter_child(child->output_file);
    body(argument);
    abort();
  }
  if (child->process > 0) {
    setpgid(child->process, child->process); /* whichever of the two comes first */
    return;
  }
  child->failure = cli_format("it could not be started: %s", strerror(errno));
  collect(child);
}

static char *reason_to_kill(const struct selftest_child *child) {
  if (selftest_reason_to_stop())
    return cli_format("%s", selftest_reason_to_stop());
  if (selftest_clock() - child->started > child->seconds_allowed)
    return cli_format("it had not ended after %g s", child->seconds_allowed);
  if (output_size(child) > (size_t)MOST_OUTPUT_MIB << 20)
    return cli_format("it printed more than %d MiB", MOST_OUTPUT_MIB);
  return NULL;
}

bool selftest_child_poll(struct selftest_child *child) {
  if (!child->process)
    return true;
  /* Until it is reaped, no other process can get the number of its group. */
  siginfo_t ending = {0};
  waitid(P_PID, (id_t)child->process, &ending, WEXITED | WNOHANG | WNOWAIT);
  if (!ending.si_pid) {
    child->failure = reason_to_kill(child);
    if (!child->failure)
      return false;
  } else if (ending.si_code == CLD_EXITED) {
    child->status = ending.si_status;
  } else {
    child->failure =
        cli_format("it died of signal %d (%s)", ending.si_status, strsignal(ending.si_status));
  }
  kill(-child->process, SIGKILL);
  waitpid(child->process, NULL, WNOHANG); /* one that is stuck in a driver may never end */
  collect(child);
  return true;
}
