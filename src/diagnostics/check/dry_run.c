/* Tells whether a kernel on the CPU device goes through some pointers, and leaves no trace. Giving
 * the real kernel other values would break a correct program that only compares or stores them. */
#include "diagnostics/check/pointers.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRAP_BYTES (4 * LT_GIB)
enum { PATIENCE_SECONDS = 5 };

struct outcome {
  bool has_finished, is_used[LT_MOST_STRAYS];
};

/* The child's alone. */
static struct outcome *shared;
static char *traps;
static size_t trap_count;

/* The kernel goes on with zeros, to show which other pointers it uses. */
static void on_fault(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)context;
  size_t index = ((uintptr_t)info->si_addr - (uintptr_t)traps) / TRAP_BYTES;
  if (index >= trap_count)
    _exit(0);
  shared->is_used[index] = true;
  if (!memchr(shared->is_used, false, trap_count) ||
      mprotect(traps + index * TRAP_BYTES, TRAP_BYTES, PROT_READ | PROT_WRITE) != 0)
    _exit(0);
}

static void leave(int signal) {
  (void)signal;
  _exit(0);
}

static void isolate(void) {
  if (syscall(SYS_close_range, 0, ~0u, 0) != 0)
    for (int file = 0; file < 1024; file++)
      close(file);
  for (int signal = 1; signal < SIGSYS; signal++)
    sigaction(signal, &(struct sigaction){.sa_handler = leave}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  alarm(PATIENCE_SECONDS);
}

static void redirect(const struct lt_stray *stray, char *trap, char **values, size_t count) {
  trap += TRAP_BYTES / 2 + (uintptr_t)stray->value % LT_ALIGNMENT;
  if (stray->home && !memcmp(stray->home, (const void *)&stray->value, sizeof(void *)))
    memcpy(stray->home, (void *)&trap, sizeof trap);
  for (size_t i = 0; i < count && !stray->home; i++) {
    if (values[i] == stray->value) {
      values[i] = trap;
      return;
    }
  }
}

static void perform(const struct lt_construct *construct, struct lt_symbol *kernel,
                    bool arguments_by_address, const struct lt_launch *launch,
                    const struct lt_strays *strays) {
  trap_count = strays->count;
  traps = mmap(NULL, trap_count * TRAP_BYTES, PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (traps == MAP_FAILED)
    return;
  char **values = (char **)launch->arguments;
  size_t count = launch->arguments_size / sizeof *values;
  if (arguments_by_address) {
    count = 0;
    LT_EACH_ITEM (item, construct)
      count += item->flags & LT_MAP_KERNEL_ARGUMENT && item->argument >= 0;
    values = count ? **(char ****)launch->arguments : NULL;
  }
  for (size_t i = 0; i < trap_count; i++)
    redirect(&strays->list[i], traps + i * TRAP_BYTES, values, count);
  isolate();
  const struct lt_device *device = construct->device->core;
  shared->has_finished = !device->backend->launch(device->context, NULL, &kernel->kernel, launch);
}

void lt_rehearse(const struct lt_construct *construct, struct lt_symbol *kernel,
                 bool arguments_by_address, const struct lt_launch *launch,
                 struct lt_strays *strays) {
  struct outcome *outcome =
      mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (outcome == MAP_FAILED)
    return;
  pid_t child = fork();
  if (child == 0) {
    shared = outcome;
    perform(construct, kernel, arguments_by_address, launch, strays);
    _exit(0);
  }
  while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
  }
  for (size_t i = 0; i < strays->count; i++)
    strays->list[i].verdict = outcome->is_used[i]     ? LT_USED
                              : outcome->has_finished ? LT_UNUSED
                                                      : LT_UNTRIED;
  munmap(outcome, sizeof *outcome);
}
