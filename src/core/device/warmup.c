#include "core/device/warmup.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/fork.h"
#include "base/thread.h"
#include "core/program/program.h"

enum { UNUSED, WAITING, RUNNING, OVER };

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

static bool advance(unsigned from, unsigned to) {
  return atomic_compare_exchange_strong(&warmup.state, &from, to);
}

static void *run(void *unused) {
  /* If registration is part of a dlopen, this waits for its end. A constructor there that offloads
   * would otherwise wait for the driver that this thread is waiting to load. */
  dlclose(dlopen(NULL, RTLD_LAZY));
  if (advance(WAITING, RUNNING))
    lt_devices_visit(warmup.families, open_if_chosen, NULL);
  lt_bundle_free(&warmup.bundle);
  warmup.state = OVER;
  lt_futex_wake_all(&warmup.state);
  return unused;
}

/* A driver must not shut down while it is starting. */
static void finish(void) {
  if (advance(WAITING, OVER) || warmup.fork_generation != lt_fork_generation())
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
  if (!(families & gpu_families()) || !advance(UNUSED, WAITING))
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
  /* The driver's exit handler will be registered later than any of ours. */
  lt_thread_at_end(finish);
  if (atexit(finish) || lt_thread_start("lighter-warmup", run, NULL))
    lt_bundle_free(&warmup.bundle);
}
