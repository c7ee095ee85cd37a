/* Runs a kernel in a forked child, with each unmapped pointer redirected to a trap: a region of
 * inaccessible memory. The child's writes vanish with it. Redirecting the pointers of the real
 * launch would break a correct program that only compares or stores them. */
#include "diagnostics/check/dry_run.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRAP_BYTES (4 * LT_GIB)
enum { TIMEOUT_SECONDS = 5 };

/* The child writes this in memory that it shares with the parent. */
struct outcome {
  bool has_finished, is_used[LT_MAX_UNMAPPED_POINTERS];
};

/* Only the child sets these, for its signal handler. */
static struct outcome *shared;
static char *traps;
static size_t trap_count;

/* Notes which trap was hit, and makes it accessible. The kernel then goes on, reading zeros, and
 * shows which other pointers it uses. */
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

static void exit_child(int signal) {
  (void)signal;
  _exit(0);
}

/* Keeps the child from writing to the program's files, running its signal handlers, dumping core or
 * running for ever. */
static void isolate(void) {
  if (syscall(SYS_close_range, 0, ~0u, 0) != 0)
    for (int file = 0; file < 1024; file++)
      close(file);
  for (int signal = 1; signal < SIGSYS; signal++)
    sigaction(signal, &(struct sigaction){.sa_handler = exit_child}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  alarm(TIMEOUT_SECONDS);
}

/* Points the pointer at the middle of the trap, keeping its alignment. `values` are the kernel's
 * arguments. */
static void redirect(const struct lt_unmapped_pointer *pointer, char *trap, char **values,
                     size_t count) {
  trap += TRAP_BYTES / 2 + (uintptr_t)pointer->value % LT_ALIGNMENT;
  if (pointer->device_address &&
      !memcmp(pointer->device_address, (const void *)&pointer->value, sizeof(void *)))
    memcpy(pointer->device_address, (void *)&trap, sizeof trap);
  for (size_t i = 0; i < count && !pointer->device_address; i++) {
    if (values[i] == pointer->value) {
      values[i] = trap;
      return;
    }
  }
}

static void run_in_child(const struct lt_construct *construct, struct lt_symbol *kernel,
                         bool arguments_by_address, const struct lt_launch *launch,
                         const struct lt_unmapped_pointers *pointers) {
  trap_count = pointers->count;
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
    redirect(&pointers->list[i], traps + i * TRAP_BYTES, values, count);
  isolate();
  const struct lt_device *device = construct->device->core;
  shared->has_finished = !device->backend->launch(device->context, NULL, &kernel->kernel, launch);
}

void lt_kernel_dry_run(const struct lt_construct *construct, struct lt_symbol *kernel,
                       bool arguments_by_address, const struct lt_launch *launch,
                       struct lt_unmapped_pointers *pointers) {
  struct outcome *outcome =
      mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (outcome == MAP_FAILED)
    return;
  pid_t child = fork();
  if (child == 0) {
    shared = outcome;
    run_in_child(construct, kernel, arguments_by_address, launch, pointers);
    _exit(0);
  }
  while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
  }
  for (size_t i = 0; i < pointers->count; i++)
    pointers->list[i].use = outcome->is_used[i]     ? LT_POINTER_USED
                            : outcome->has_finished ? LT_POINTER_UNUSED
                                                    : LT_POINTER_USE_UNKNOWN;
  munmap(outcome, sizeof *outcome);
}
