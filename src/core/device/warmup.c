/* Opens one GPU on a background thread, and makes exit wait for that thread if it is in the
 * driver. */
#include "core/device/warmup.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/fork.h"
#include "base/thread.h"
#include "core/program/program.h"

enum { UNUSED, WAITING, RUNNING, DONE };

static struct {
  atomic_uint state;
  unsigned fork_generation, families, position;
  struct lt_bundle bundle; /* only its targets are read, since its bytes may have been unmapped */
} warmup;

static bool open_if_chosen(struct lt_device *device, void *unused) {
  (void)unused;
  if (warmup.bundle.count && !lt_image_choose(&warmup.bundle, device, NULL))
    return true;
  if (warmup.position--)
    return true;
  lt_device_open(device);
  return false;
}

static bool change_state(unsigned from, unsigned to) {
  return atomic_compare_exchange_strong(&warmup.state, &from, to);
}

static void *thread_main(void *unused) {
  /* If the warm-up was requested during a dlopen, this waits for that dlopen to end. Otherwise a
   * constructor in that library could offload and wait for the driver, while this thread waited for
   * the loader's lock to load the driver. */
  dlclose(dlopen(NULL, RTLD_LAZY));
  if (change_state(WAITING, RUNNING))
    lt_devices_visit(warmup.families, open_if_chosen, NULL);
  lt_bundle_free(&warmup.bundle);
  warmup.state = DONE;
  lt_futex_wake_all(&warmup.state);
  return unused;
}

/* Runs at exit, because a driver must not shut down while it is starting. */
static void cancel_or_wait(void) {
  if (change_state(WAITING, DONE) || warmup.fork_generation != lt_fork_generation())
    return;
  while (warmup.state == RUNNING)
    lt_futex_wait(&warmup.state, RUNNING);
}

static unsigned gpu_families(void) {
  unsigned families = 0;
  for (size_t i = 0; lt_vendor_at(i); i++)
    if (!lt_vendor_at(i)->is_host)
      families |= 1U << lt_vendor_at(i)->family;
  return families;
}

void lt_warm_up(const struct lt_bundle *bundle, unsigned position) {
  unsigned families = bundle ? lt_bundle_families(bundle) : gpu_families();
  if (!(families & gpu_families()) || !change_state(UNUSED, WAITING))
    return;
  warmup.fork_generation = lt_fork_generation();
  warmup.families = families;
  warmup.position = position;
  if (bundle) {
    size_t size = bundle->count * sizeof *bundle->images;
    struct lt_image *images = malloc(size);
    if (!images)
      return;
    warmup.bundle = (struct lt_bundle){memcpy(images, bundle->images, size), bundle->count};
  }
  /* The driver's exit handler will be registered after ours, so it would run first. A thread's
   * destructor runs before both. */
  lt_thread_at_end(cancel_or_wait);
  if (atexit(cancel_or_wait) || lt_thread_start("lighter-warmup", thread_main, NULL))
    lt_bundle_free(&warmup.bundle);
}
