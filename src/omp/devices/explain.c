/* Builds the message that lists each device or platform, with the reason why it cannot be used. */
#include "omp/devices/explain.h"

#include <string.h>

#include "omp/devices/registry.h"

/* Appends an item unless the list has it, since a program's libraries mostly have the
 * same targets. */
static void add_once(struct lt_text *list, const char *separator, const char *item) {
  if (*item && !strstr(lt_text_get(list), item))
    lt_text_add(list, "%s%s", list->length ? separator : "", item);
}

struct survey {
  struct lt_text names, unreadable;
  unsigned families;
  bool any_image;
};

static void survey_library(struct omp_library *library, void *data) {
  struct survey *survey = data;
  for (size_t i = 0; i < library->bundle.count; i++)
    add_once(&survey->names, ", ", lt_image_name(&library->bundle.images[i]).text);
  add_once(&survey->unreadable, "", lt_text_get(&library->unreadable));
  survey->families |= lt_bundle_families(&library->bundle);
  survey->any_image |= library->bundle.count || library->unreadable.length;
}

struct refusals {
  const struct lt_device *device;
  struct lt_text reasons;
};

static void add_refusal(struct omp_library *library, void *data) {
  struct refusals *refusals = data;
  struct lt_text why = {0};
  lt_omp_library_image(library, refusals->device, &why);
  add_once(&refusals->reasons, "; ", lt_text_get(&why));
  lt_text_free(&why);
}

static void name_device(const struct lt_device *device, struct lt_text *text) {
  lt_text_add(text, "\n  %s (%s, %s): ", device->label, device->info.name,
              lt_target_name(&device->info.target).text);
}

static bool explain_device(struct lt_device *device, void *text) {
  struct refusals refusals = {.device = device};
  lt_omp_registry_visit(add_refusal, &refusals);
  name_device(device, text);
  lt_text_add(text, "%s", lt_text_get(&refusals.reasons));
  lt_text_free(&refusals.reasons);
  return true;
}

static void explain_platform(struct lt_platform *platform, unsigned families,
                             struct lt_text *text) {
  const struct lt_backend *backend = platform->backend;
  unsigned family = 1u << platform->vendor->family;
  if (!(families & family) && !platform->vendor->is_host) { /* the CPU needs no driver */
    lt_text_add(text, "\n  %s: not started, since no image is for %s GPUs", backend->name,
                backend->vendor);
    return;
  }
  lt_devices_visit(family, explain_device, text);
  bool any_defect = false;
  for (unsigned i = 0; !lt_platform_start(platform) && i < platform->device_count; i++)
    if (platform->devices[i].defect) {
      lt_text_add(text, "\n  %s", platform->devices[i].defect->text);
      any_defect = true;
    }
  lt_status empty = lt_platform_why_empty(platform);
  if (empty && !any_defect)
    lt_text_add(text, "\n  %s: %s", backend->name, empty->text);
}

bool lt_omp_explain_no_device(struct lt_text *text) {
  struct survey survey = {0};
  lt_omp_registry_visit(survey_library, &survey);
  if (survey.any_image) {
    lt_text_add(text, "no device fits this program's images (%s)%s",
                survey.names.length ? lt_text_get(&survey.names) : "none is readable",
                lt_text_get(&survey.unreadable));
    struct lt_platform *platform;
    for (size_t i = 0; (platform = lt_platform_at(i)); i++)
      explain_platform(platform, survey.families, text);
  }
  lt_text_free(&survey.names);
  lt_text_free(&survey.unreadable);
  return survey.any_image;
}

void lt_omp_explain_no_image(const struct omp_library *library, const struct lt_device *device,
                             struct lt_text *text) {
  lt_text_add(text, "no image of the library that holds this region fits its device%s",
              lt_text_get(&library->unreadable));
  name_device(device, text);
  lt_omp_library_image(library, device, text);
}
