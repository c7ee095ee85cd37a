/* Runs a program and keeps what it printed. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

struct process {
  int status; /* the exit status, or 128 plus the number of a fatal signal */
  char out[1 << 16], err[1 << 16];
};

static inline void process_collect(int file, char *text, size_t size) {
  ssize_t length = pread(file, text, size - 1, 0);
  text[length > 0 ? length : 0] = '\0';
  close(file);
}

/* Returns the child's status, in the form of `struct process`. */
static inline int process_wait(pid_t child) {
  int status = 0;
  assert_int_equal(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Both lists end with null, and `settings` may be null. A setting is "NAME=value", or "NAME" to
 * unset it. A program that has not ended after two minutes dies of SIGALRM. The result is valid
 * until the next call. */
static inline const struct process *process_run(const char *const *arguments,
                                                const char *const *settings) {
  static struct process result;
  int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0) {
    for (; settings && *settings; settings++)
      putenv((char *)*settings);
    if (out < 0 || err < 0 || dup2(out, STDOUT_FILENO) < 0 || dup2(err, STDERR_FILENO) < 0)
      _exit(127);
    alarm(120);
    execvp(arguments[0], (char *const *)arguments);
    perror(arguments[0]);
    _exit(127);
  }
  result.status = process_wait(child);
  process_collect(out, result.out, sizeof result.out);
  process_collect(err, result.err, sizeof result.err);
  return &result;
}

/* Makes a list for process_run. */
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
