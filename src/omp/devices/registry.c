/* Keeps the list of registered libraries, and pairs each with the devices that its images fit.
 *
 * A library unregisters both when it is closed and when the process exits, and in the second case
 * destructors may still offload afterwards. Nothing tells the two apart at the time. So
 * unregistering only marks the library, and a later refresh drops it once the dynamic loader no
 * longer has it. Until then, no thread but the one that is closing it may read its memory. */
#include "omp/devices/registry.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/process/loader.h"
#include "base/settings.h"
#include "core/diagnostics.h"
#include "mapping/permanent.h"
#include "omp/common/exiting.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/devices/zero_copy.h"
#include "omp/libomp/exit.h"
#include "omp/libomp/helpers.h"
#include "omp/program/globals.h"
#include "omp/program/module.h"
#include "omp/program/regions.h"
#include "omp/tools/events.h"

atomic_uint lt_omp_registry_changes, lt_omp_registry_changes_seen;

static struct {
  struct lt_fork_lock lock;
  struct lt_list libraries; /* in the order of their serial numbers */
  uint64_t last_serial;
} registry = {.libraries = LT_LIST_INIT(registry.libraries)};

static struct omp_library *library_at(struct lt_list *link) {
  return LT_CONTAINER(link, struct omp_library, link);
}

static bool is_readable(const struct omp_library *library) {
  return library->is_read && !library->is_gone;
}

static void require(lt_status error) {
  if (error)
    lt_omp_stop(NULL, "cannot register the program's device code: %s", error->text);
}

void lt_omp_register_lib(const struct tgt_descriptor *descriptor) {
  struct omp_library *library = calloc(1, sizeof *library);
  if (!library)
    require(&lt_no_host_memory);
  library->object = lt_object_at(descriptor);
  lt_fork_lock_acquire(&registry.lock);
  LT_LIST_EACH (link, &registry.libraries) {
    struct omp_library *earlier = library_at(link);
    earlier->is_gone |= earlier->descriptor == descriptor; /* opened again at the same place */
  }
  library->descriptor = descriptor;
  library->serial = ++registry.last_serial;
  lt_list_append(&registry.libraries, &library->link);
  lt_omp_registry_changes++;
  lt_fork_lock_release(&registry.lock);
  lt_libomp_helpers_check_settings();
  lt_omp_exit_add_first_handler();
  if (lt_settings_want_warmup())
    lt_omp_library_warm_up(descriptor);
}

/* The first unregistered library whose serial number is above *serial, which is updated. */
static const struct tgt_descriptor *next_unregistered(uint64_t *serial, uint64_t *identity) {
  const struct tgt_descriptor *descriptor = NULL;
  lt_fork_lock_acquire(&registry.lock);
  LT_LIST_EACH (link, &registry.libraries) {
    struct omp_library *library = library_at(link);
    if (library->is_unregistered && library->serial > *serial) {
      *serial = library->serial;
      *identity = library->object.identity;
      descriptor = library->descriptor;
      break;
    }
  }
  lt_fork_lock_release(&registry.lock);
  return descriptor;
}

static void read_library(struct omp_library *library) {
  lt_omp_globals_init(library);
  require(lt_omp_library_read(library));
  require(lt_omp_regions_add(library));
  library->is_read = true;
}

/* Asks the dynamic loader about each unregistered library. Returns whether any is still loaded. */
static bool check_unregistered(bool read_survivors) {
  bool any = false;
  const struct tgt_descriptor *descriptor;
  for (uint64_t serial = 0, identity = 0; (descriptor = next_unregistered(&serial, &identity));) {
    lt_loader_will_use();
    bool remains = lt_object_remains(descriptor, identity);
    lt_fork_lock_acquire(&registry.lock);
    LT_LIST_EACH (link, &registry.libraries) {
      struct omp_library *library = library_at(link);
      if (library->serial != serial)
        continue;
      library->is_gone |= !remains;
      any |= !library->is_gone;
      if (!library->is_gone && lt_map_library_is_vanishing(&library->map))
        library->map.closer = 0; /* that thread has let go of the loader, and may need this one */
      if (read_survivors && !library->is_gone && !library->is_read)
        read_library(library);
    }
    lt_fork_lock_release(&registry.lock);
  }
  return any;
}

static bool any_is_vanishing(void) {
  LT_LIST_EACH (link, &registry.libraries) {
    const struct omp_library *library = library_at(link);
    if (library->is_unregistered && !library->is_gone && lt_map_library_is_vanishing(&library->map))
      return true;
  }
  return false;
}

/* Takes the lock at a moment when the memory of every library that is not gone can be read. */
static void lock_for_reading(void) {
  lt_fork_lock_acquire(&registry.lock);
  while (any_is_vanishing()) {
    lt_fork_lock_release(&registry.lock);
    check_unregistered(false);
    lt_fork_lock_acquire(&registry.lock);
  }
}

/* If two libraries had the same region or global, it may have been removed with the one
 * that went. */
static void list_again(struct omp_library *library) {
  require(lt_omp_regions_add(library));
  for (unsigned i = 0; i < library->devices_considered; i++)
    if (library->modules[i])
      require(lt_omp_globals_declare(library, lt_omp_device_at(i)));
}

/* The lock is held. Moves the libraries that are gone to `dropped`. */
static void unlink_gone(struct lt_list *dropped) {
  for (struct lt_list *link = registry.libraries.next, *next; link != &registry.libraries;
       link = next) {
    struct omp_library *library = library_at(link);
    next = link->next;
    if (!library->is_gone)
      continue;
    lt_omp_regions_remove(library);
    for (unsigned i = 0; i < library->devices_considered; i++)
      lt_map_withdraw_library(&lt_omp_device_at(i)->map, &library->map);
    lt_list_remove(link);
    lt_list_append(dropped, link);
  }
  if (lt_list_is_empty(dropped))
    return;
  LT_LIST_EACH (link, &registry.libraries)
    list_again(library_at(link));
  for (unsigned i = 0; i < lt_omp_device_count(); i++)
    lt_map_withdraw_orphans(&lt_omp_device_at(i)->map);
}

/* Goes from the newest, whose device destructors may use the images of older ones. */
static void destroy_all(struct lt_list *dropped) {
  for (struct lt_list *link = dropped->previous, *next; link != dropped; link = next) {
    struct omp_library *library = library_at(link);
    next = link->previous;
    for (unsigned i = 0; i < library->devices_considered; i++)
      if (library->modules[i])
        lt_omp_module_destroy(library->modules[i]);
    lt_omp_library_free(library);
  }
}

static void drop_closed(void) {
  struct lt_list dropped = LT_LIST_INIT(dropped);
  check_unregistered(false);
  lock_for_reading();
  unlink_gone(&dropped);
  lt_fork_lock_release(&registry.lock);
  destroy_all(&dropped);
}

static void await_close(void) {
  sched_yield(); /* the closing thread may not have marked the library yet */
  drop_closed();
}

/* The lock is held. */
static struct omp_library *find_registered(const struct tgt_descriptor *descriptor) {
  LT_LIST_EACH (link, &registry.libraries) {
    struct omp_library *library = library_at(link);
    if (library->descriptor == descriptor && !library->is_unregistered && !library->is_gone)
      return library;
  }
  return NULL;
}

/* Finishes whatever needs the library's memory, which dlclose is about to unmap. */
static void prepare_to_close(const struct tgt_descriptor *descriptor) {
  lt_fork_lock_acquire(&registry.lock);
  struct omp_library *library = find_registered(descriptor);
  bool leaves_values = library && lt_omp_globals_may_outlive(library);
  lt_fork_lock_release(&registry.lock);
  if (leaves_values && !lt_omp_this_thread_is_exiting()) {
    lt_omp_registry_update(); /* a library that declares them too may not have been read yet */
    lt_omp_globals_keep_values(library);
  }
  if (!library || !lt_loader_is_held()) /* at exit it is not */
    return;
  library->map.closer = gettid();
  for (unsigned i = 0; i < lt_omp_device_count(); i++)
    lt_map_await_finders(&lt_omp_device_at(i)->map, &library->map);
}

static void find_reported_image(struct omp_library *library, void *found) {
  for (unsigned i = 0; i < library->devices_considered; i++) {
    struct omp_module *module = library->modules[i];
    if (module && module->report.is_reported)
      *(struct omp_image_report **)found = &module->report;
  }
}

/* When the last library unregisters, libomp is about to finalise an OMPT tool, so the tool is told
 * that all images and devices are gone. If the program offloads again, they are reported anew. */
static void report_last_library(void) {
  lt_diagnostics_start(); /* so that even a program that used no device gets a report */
  if (!lt_omp_has_ompt_tool())
    return;
  for (;;) { /* one at a time, since the tool is called without the lock */
    struct omp_image_report *image = NULL;
    lt_omp_registry_visit(find_reported_image, (void *)&image);
    if (!image)
      break;
    lt_omp_report_image_unloaded(image);
  }
  for (unsigned i = 0; i < lt_omp_device_count(); i++)
    lt_omp_report_device_finalized(lt_omp_device_at(i));
}

void lt_omp_unregister_lib(const struct tgt_descriptor *descriptor) {
  if (lt_call_is_reentrant()) /* a signal handler has called `exit` */
    return;
  lt_omp_exit_finish_tasks();
  /* Drop earlier ones now, or a process that opens and closes libraries but never offloads would
   * keep them all. */
  drop_closed();
  prepare_to_close(descriptor);

  bool any_left = false;
  lt_fork_lock_acquire(&registry.lock);
  LT_LIST_EACH (link, &registry.libraries) {
    struct omp_library *library = library_at(link);
    library->is_unregistered |= library->descriptor == descriptor;
    any_left |= !library->is_unregistered;
  }
  lt_omp_registry_changes++;
  lt_fork_lock_release(&registry.lock);
  if (!any_left)
    report_last_library();
}

/* Reads new libraries and drops those that are gone. Returns the families that the rest have code
 * for. */
static unsigned select_families(void) {
  struct lt_list dropped = LT_LIST_INIT(dropped);
  unsigned families = 0;
  lock_for_reading();
  unlink_gone(&dropped);
  LT_LIST_EACH (link, &registry.libraries) {
    struct omp_library *library = library_at(link);
    if (!library->is_read && !library->is_unregistered)
      read_library(library);
    families |= lt_bundle_families(&library->bundle);
  }
  lt_fork_lock_release(&registry.lock);
  destroy_all(&dropped);
  return families;
}

static bool number_if_it_fits(struct lt_device *device, void *unused) {
  (void)unused;
  lock_for_reading();
  LT_LIST_EACH (link, &registry.libraries)
    if (is_readable(library_at(link)) && lt_omp_library_image(library_at(link), device, NULL)) {
      require(lt_omp_device_add(device, await_close));
      break;
    }
  lt_fork_lock_release(&registry.lock);
  return true;
}

/* If no image fits, the error names the damaged ones. If another does, the program would move from
 * the GPU to the CPU without a word, but for this warning. */
static void warn_of_damage(struct omp_library *library) {
  if (library->unreadable.length && !library->has_warned)
    lt_log(LT_LOG_WARN, "some of this program's device code is damaged%s\n  The rest is used.",
           lt_text_get(&library->unreadable));
  library->has_warned = true;
}

/* The lock is held. */
static void pair_with_new_devices(struct omp_library *library) {
  for (; library->devices_considered < lt_omp_device_count(); library->devices_considered++) {
    struct omp_device *device = lt_omp_device_at(library->devices_considered);
    const struct lt_image *image = lt_omp_library_image(library, device->core, NULL);
    if (!image)
      continue;
    warn_of_damage(library);
    struct omp_module *module;
    require(lt_omp_module_create(library, device, image, &module));
    library->modules[device->number] = module;
    require(lt_omp_globals_declare(library, device));
    if (library->requirements & TGT_REQUIRES_SHARED_MEMORY)
      device->map.shares_host_memory = true;
  }
}

/* Threads that race here each do all of it, with the same result. A once-guard would deadlock,
 * since libomp calls back in while it starts. */
void lt_omp_registry_refresh(void) {
  lt_omp_refuse_reentry(NULL);
  unsigned changes = lt_omp_registry_changes;
  bool undecided = check_unregistered(true);
  lt_devices_visit(select_families(), number_if_it_fits, NULL);

  lock_for_reading();
  lt_omp_choose_zero_copy();
  LT_LIST_EACH (link, &registry.libraries)
    if (is_readable(library_at(link)))
      pair_with_new_devices(library_at(link));
  if (!undecided && changes == lt_omp_registry_changes)
    lt_omp_registry_changes_seen = changes;
  lt_fork_lock_release(&registry.lock);
}

void lt_omp_registry_visit(void (*visit)(struct omp_library *, void *), void *data) {
  lock_for_reading();
  LT_LIST_EACH (link, &registry.libraries)
    if (is_readable(library_at(link)))
      visit(library_at(link), data);
  lt_fork_lock_release(&registry.lock);
}
