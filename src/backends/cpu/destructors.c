/* Keeps the exit handlers of CPU images, which include the destructors of their C++ static objects.
 *
 * An image is loaded at its first use. In libc's list its handlers would therefore run before those
 * that the program registered earlier, which may still use its objects. Here they run when the
 * loader finalises the image: at dlclose, or at exit after the program's own destructors. */
#include "backends/cpu/internal.h"

#include <stdlib.h>

#include "base/fork.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __cxa_atexit(void (*function)(void *), void *argument, void *owner);
void __cxa_finalize(void *owner);
/* NOLINTEND(bugprone-reserved-identifier) */

struct handler {
  struct handler *older;
  void (*function)(void *);
  void *argument, *owner;
};

static struct lt_fork_lock lock;
static struct handler *_Atomic newest;
static atomic_bool has_run_all;

static int add(void (*function)(void *), void *argument, void *owner) {
  if (has_run_all)
    return __cxa_atexit(function, argument, owner);
  struct handler *handler = malloc(sizeof *handler);
  if (!handler)
    return -1;
  lt_fork_lock_acquire(&lock);
  *handler = (struct handler){newest, function, argument, owner};
  newest = handler;
  lt_fork_lock_release(&lock);
  return 0;
}

/* A null owner stands for any. The caller frees the handler. */
static struct handler *take_newest(const void *owner) {
  lt_fork_lock_acquire(&lock);
  struct handler *handler = newest, *newer = NULL;
  for (; handler && owner && handler->owner != owner; handler = handler->older)
    newer = handler;
  if (handler && newer)
    newer->older = handler->older;
  else if (handler)
    newest = handler->older;
  lt_fork_lock_release(&lock);
  return handler;
}

static void run(const void *owner) {
  for (struct handler *handler; newest && (handler = take_newest(owner));) {
    handler->function(handler->argument);
    free(handler);
  }
}

static void finalize(void *owner) {
  run(owner);
  __cxa_finalize(owner); /* which also forgets the image's fork handlers */
}

/* The loader does not finalise an image that was loaded by a destructor. */
__attribute__((destructor)) static void run_all(void) {
  run(NULL);
  has_run_all = true;
}

lt_status lt_cpu_keep_destructors(const struct lt_image *image) {
  static const struct lt_import imports[] = {{"__cxa_atexit", (void (*)(void))add},
                                             {"__cxa_finalize", (void (*)(void))finalize}};
  for (size_t i = 0; i < LT_COUNT(imports); i++)
    LT_TRY(lt_image_bind_import(image, &imports[i]));
  return NULL;
}
