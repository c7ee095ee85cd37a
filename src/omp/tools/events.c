/* Routes events to the tool and the observer, and prints those that LIBOMPTARGET_INFO asks for. */
#include "omp/tools/events.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/settings.h"
#include "core/diagnostics.h"
#include "omp/common/exports.h"
#include "omp/devices/registry.h"
#include "omp/common/report.h"
#include "omp/tools/ompt.h"

enum {
  INFO_ARGUMENTS = 0x1,
  INFO_FOUND = 0x2,
  INFO_TABLE = 0x4,
  INFO_CHANGED = 0x8,
  INFO_LAUNCHES = 0x10,
  INFO_COPIES = 0x20,
  INFO_ABSENT = 0x40,
};

_Atomic uint64_t lt_omp_watchers;
static atomic_bool info_is_set;

static bool wants(uint64_t watcher) { return lt_omp_watchers & watcher; }

#define OBSERVE(hook, ...) \
  (wants(OMP_WATCHED_BY_OBSERVER) ? lt_diagnostics->openmp->hook(__VA_ARGS__) : (void)0)

void lt_omp_set_info_flag(uint32_t bits) {
  info_is_set = true;
  lt_omp_watchers &= OMP_WATCHED_BY_TOOL | OMP_WATCHED_BY_OBSERVER;
  lt_omp_watchers |= bits;
}

void lt_omp_watch_start(void) {
  static atomic_bool has_started;
  if (has_started)
    return;
  if (!info_is_set)
    lt_omp_watchers |= lt_setting_or(lt_settings()->omp_info, 0);
  if (lt_omp_tool_connect())
    lt_omp_watchers |= OMP_WATCHED_BY_TOOL;
  lt_diagnostics_start();
  if (lt_diagnostics_are_on())
    lt_omp_watchers |= OMP_WATCHED_BY_OBSERVER;
  has_started = true;
}

/* The user asked for these lines by name, so LIGHTER_LOG does not hold them back. */
LT_PRINTF(3, 4)
static void say(const struct omp_device *device, const struct omp_construct *construct,
                const char *format, ...) {
  char line[768];
  va_list args;
  va_start(args, format);
  vsnprintf(line, sizeof line, format, args);
  va_end(args);
  struct omp_label place = lt_omp_place(construct ? construct->where : NULL);
  fprintf(stderr, "lighter: device %u: %s%s%s\n", device->number, place.text,
          *place.text ? ": " : "", line);
}

/* The table's lock is held. */
static void say_mapping(const struct omp_device *device, const struct omp_construct *construct,
                        const char *verb, const struct omp_mapping *mapping) {
  char counts[48] = "permanent";
  if (!mapping->is_permanent)
    snprintf(counts, sizeof counts, "references %u, holds %u", mapping->references, mapping->holds);
  say(device, construct, "%s %s; %s", verb, lt_omp_mapping_label(mapping).text, counts);
}

static void say_table(struct omp_device *device) {
  lt_omp_table_lock(&device->table);
  say(device, NULL, "the mapping table has %zu entries", device->table.mappings.count);
  struct lt_range *range;
  for (uintptr_t next = 0; (range = lt_range_map_from(&device->table.mappings, next));
       next = range->end)
    say_mapping(device, NULL, " ", lt_omp_mapping_of(range));
  lt_omp_table_unlock(&device->table);
}

void lt_omp_dump_mapping_tables(void) {
  for (int device = 0; device < lt_omp_get_num_devices(); device++)
    say_table(lt_omp_device_at((unsigned)device));
}

void lt_omp_watch_failure(struct omp_device *device) {
  if (wants(INFO_TABLE))
    say_table(device);
}

void lt_omp_watch_device(struct omp_device *device) {
  if (wants(OMP_WATCHED_BY_TOOL))
    lt_omp_tool_announce_device(device);
  else
    device->is_known_to_tool = true;
}

void lt_omp_watch_load(struct omp_module *module) {
  if (wants(OMP_WATCHED_BY_TOOL))
    lt_omp_tool_announce_module(module);
}

void lt_omp_watch_unload(struct omp_module *module) {
  if (atomic_exchange(&module->is_known_to_tool, false))
    lt_omp_tool_retire_module(module);
}

static void find_announced(struct omp_library *library, void *found) {
  for (unsigned i = 0; i < library->devices_considered; i++) {
    struct omp_module *module = library->modules[i];
    if (module && module->is_known_to_tool)
      *(struct omp_module **)found = module;
  }
}

/* This is the last moment before libomp finalises the tool. If the program goes on to offload, the
 * device is announced again. */
void lt_omp_watch_ending(void) {
  lt_diagnostics_start(); /* so that a program that never used a device gets a report that says so
                           */
  if (!wants(OMP_WATCHED_BY_TOOL))
    return;
  for (;;) {
    struct omp_module *module = NULL;
    lt_omp_registry_visit(find_announced, (void *)&module);
    if (!module)
      break;
    lt_omp_watch_unload(module);
  }
  for (unsigned i = 0; i < lt_omp_device_count(); i++)
    if (atomic_exchange(&lt_omp_device_at(i)->is_known_to_tool, false))
      lt_omp_tool_retire_device(lt_omp_device_at(i));
}

static const char *clause_of(const struct omp_item *item) {
  static const char *const directions[] = {"alloc", "to", "from", "tofrom"};
  switch ((enum omp_role)item->role) {
  case OMP_ROLE_LITERAL:
  case OMP_ROLE_PRIVATE:
    return "firstprivate";
  case OMP_ROLE_ATTACH:
  case OMP_ROLE_CAPTURE:
    return "attach";
  default:
    return item->type & TGT_MAP_DELETE ? "delete"
                                       : directions[item->type & (TGT_MAP_TO | TGT_MAP_FROM)];
  }
}

void lt_omp_watch_construct_begin(struct omp_construct *construct) {
  static const char *const kinds[] = {"", "target", "enter data", "exit data", "update"};
  if (wants(OMP_WATCHED_BY_TOOL))
    lt_omp_tool_construct(construct, OMP_BEGIN);
  OBSERVE(construct_begin, construct);
  if (!wants(INFO_ARGUMENTS))
    return;
  say(construct->device, construct, "%s with %td item%s", kinds[construct->kind],
      construct->end - construct->items, construct->end - construct->items == 1 ? "" : "s");
  OMP_EACH_ITEM (item, construct)
    say(construct->device, construct, "  %s: %s%s", clause_of(item),
        lt_omp_data_label(item->name, (uintptr_t)item->begin, item->size).text,
        item->type & TGT_MAP_IMPLICIT ? ", implicitly" : "");
}

void lt_omp_watch_construct_end(struct omp_construct *construct) {
  OBSERVE(construct_end, construct);
  if (wants(INFO_TABLE) && construct->kind != OMP_UPDATE)
    say_table(construct->device);
  if (wants(OMP_WATCHED_BY_TOOL))
    lt_omp_tool_construct(construct, OMP_END);
}

void lt_omp_watch_attachment(const struct omp_item *item) { OBSERVE(attachment, item); }
void lt_omp_watch_forget(struct omp_mapping *mapping) { OBSERVE(forget, mapping); }

void lt_omp_watch_counts(const struct omp_construct *construct) {
  OBSERVE(counts, construct);
  OMP_EACH_ITEM (item, construct) {
    const struct omp_mapping *mapping = item->mapping;
    if (item->role != OMP_ROLE_DATA)
      continue;
    if (!mapping && item->begin && wants(INFO_ABSENT))
      say(construct->device, construct, "not mapped: %s",
          lt_omp_data_label(item->name, (uintptr_t)item->begin, item->size).text);
    bool changes = mapping && mapping->owner == construct;
    if (mapping && wants(changes ? INFO_CHANGED : INFO_FOUND))
      say_mapping(construct->device, construct,
                  !changes                                ? "found"
                  : mapping->references || mapping->holds ? "mapping"
                                                          : "unmapping",
                  mapping);
  }
}

static void say_copy(const struct omp_data_event *event) {
  if (event->kind == OMP_DATA_TO_DEVICE && event->from)
    say(event->to_device, event->construct, "copying %s to the device at %p",
        lt_omp_data_label(event->name, (uintptr_t)event->from, event->size).text, event->to);
  if (event->kind == OMP_DATA_FROM_DEVICE)
    say(event->from_device, event->construct, "copying %s from the device at %p",
        lt_omp_data_label(event->name, (uintptr_t)event->to, event->size).text, event->from);
}

void lt_omp_watch_data_begin_now(struct omp_data_event *event) {
  event->has_begun = true;
  if (wants(OMP_WATCHED_BY_TOOL))
    lt_omp_tool_data(event, OMP_BEGIN);
  if (wants(INFO_COPIES))
    say_copy(event);
  OBSERVE(data_begin, event, lt_omp_caller);
}

void lt_omp_watch_data_end_now(struct omp_data_event *event) {
  OBSERVE(data_end, event);
  if (wants(OMP_WATCHED_BY_TOOL))
    lt_omp_tool_data(event, OMP_END);
}

void lt_omp_watch_deletions(struct omp_construct *construct, const struct omp_mapping *mappings) {
  for (; mappings; mappings = mappings->next) {
    if (lt_omp_mapping_is_in_place(mappings))
      continue;
    struct omp_data_event event = {.kind = OMP_DATA_DELETE,
                                   .from = mappings->device,
                                   .from_device = construct->device,
                                   .construct = construct,
                                   .mapping = (struct omp_mapping *)mappings};
    lt_omp_watch_data_begin(&event);
    lt_omp_watch_data_end(&event);
  }
}

static unsigned teams_asked_for(const struct tgt_kernel_args *args) {
  return (int32_t)args->teams[0] == TGT_NO_TEAMS ? 1 : args->teams[0];
}

uint64_t lt_omp_watch_launch_begin(struct omp_construct *construct, const struct omp_kernel *kernel,
                                   const struct tgt_kernel_args *args,
                                   const struct lt_launch *launch) {
  uint64_t operation = 0;
  if (wants(OMP_WATCHED_BY_TOOL))
    lt_omp_tool_launch(construct, teams_asked_for(args), &operation, OMP_BEGIN);
  if (wants(INFO_LAUNCHES) && lt_device_is_cpu(construct->device->core))
    say(construct->device, construct, "launching %s", kernel->symbol->name);
  else if (wants(INFO_LAUNCHES))
    say(construct->device, construct, "launching %s with %ux%ux%u teams of %ux%ux%u threads",
        kernel->symbol->name, launch->groups[0], launch->groups[1], launch->groups[2],
        launch->items[0], launch->items[1], launch->items[2]);
  OBSERVE(launch_begin, construct, kernel->symbol, args->version, launch);
  return operation;
}

void lt_omp_watch_launch_end(struct omp_construct *construct, const struct tgt_kernel_args *args,
                             uint64_t operation) {
  OBSERVE(launch_end, construct);
  if (wants(OMP_WATCHED_BY_TOOL))
    lt_omp_tool_launch(construct, teams_asked_for(args), &operation, OMP_END);
}
