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

enum { MAX_OUTPUT_MIB = 16, SHUTDOWN_SECONDS = 5 };

static double start_time, deadline;
static sigset_t awaited_signals;
static const char *reason_to_stop;

double selftest_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - start_time;
}

static void exit_on_alarm(int number) {
  (void)number;
  _exit(CLI_FAILED);
}

void selftest_children_begin(double seconds) {
  start_time = selftest_clock();
  /* The last part of the time is for exit_info the children and saving the results. */
  deadline = seconds - (seconds > 2 * SHUTDOWN_SECONDS ? SHUTDOWN_SECONDS : seconds / 2);

  static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
  sigemptyset(&awaited_signals);
  sigaddset(&awaited_signals, SIGCHLD);
  for (size_t i = 0; i < LT_COUNT(stop_signals); i++) {
    struct sigaction action;
    sigaction(stop_signals[i], NULL, &action);
    if (action.sa_handler != SIG_IGN) /* an ignored signal stays ignored, as under nohup */
      sigaddset(&awaited_signals, stop_signals[i]);
  }
  sigprocmask(SIG_SETMASK, &awaited_signals, NULL);
  signal(SIGCHLD, SIG_DFL);
  signal(SIGPIPE, SIG_IGN); /* the results are saved even if nobody reads the progress */
  signal(SIGALRM, exit_on_alarm);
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
  int number = sigtimedwait(&awaited_signals, NULL, &(struct timespec){.tv_nsec = 100000000});
  if (number > 0 && number != SIGCHLD && !reason_to_stop)
    reason_to_stop = "the self-test was interrupted";
}

static void set_up_child(int output_file) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  signal(SIGPIPE, SIG_DFL);
  signal(SIGALRM, SIG_DFL);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* some tests crash on purpose */
  int null_device = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (null_device < 0 || dup2(output_file, STDOUT_FILENO) < 0 ||
      dup2(output_file, STDERR_FILENO) < 0 || dup2(null_device, STDIN_FILENO) < 0)
    _exit(CLI_CANNOT_RUN);
}

static size_t output_size(const struct selftest_child *child) {
  off_t size = child->output_file < 0 ? 0 : lseek(child->output_file, 0, SEEK_END);
  return size > 0 ? (size_t)size : 0;
}

static void collect_output(struct selftest_child *child) {
  size_t size = lt_min(output_size(child), (size_t)MAX_OUTPUT_MIB << 20);
  child->output = cli_check_alloc(calloc(size + 1, 1));
  if (child->output_file >= 0) {
    ssize_t length = pread(child->output_file, child->output, size, 0);
    for (ssize_t i = 0; i < length; i++)
      if (!child->output[i]) /* a NUL would hide the rest of the output */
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
    set_up_child(child->output_file);
    body(argument);
    abort();
  }
  if (child->process > 0) {
    setpgid(child->process, child->process); /* the child does this too, as either may run first */
    return;
  }
  child->failure = cli_format("it could not be started: %s", strerror(errno));
  collect_output(child);
}

static char *reason_to_kill(const struct selftest_child *child) {
  if (selftest_reason_to_stop())
    return cli_format("%s", selftest_reason_to_stop());
  if (selftest_clock() - child->started > child->seconds_allowed)
    return cli_format("it had not ended after %g s", child->seconds_allowed);
  if (output_size(child) > (size_t)MAX_OUTPUT_MIB << 20)
    return cli_format("it printed more than %d MiB", MAX_OUTPUT_MIB);
  return NULL;
}

bool selftest_child_poll(struct selftest_child *child) {
  if (!child->process)
    return true;
  /* WNOWAIT leaves the child unreaped, so its group's ID cannot be reused before the kill below. */
  siginfo_t exit_info = {0};
  waitid(P_PID, (id_t)child->process, &exit_info, WEXITED | WNOHANG | WNOWAIT);
  if (!exit_info.si_pid) {
    child->failure = reason_to_kill(child);
    if (!child->failure)
      return false;
  } else if (exit_info.si_code == CLD_EXITED) {
    child->status = exit_info.si_status;
  } else {
    child->failure = cli_format("it died of signal %d (%s)", exit_info.si_status,
                                strsignal(exit_info.si_status));
  }
  kill(-child->process, SIGKILL);
  waitpid(child->process, NULL, WNOHANG); /* a child that is stuck in a driver may never end */
  collect_output(child);
  return true;
}
