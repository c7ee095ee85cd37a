/* Predicts which images a device would load, by asking the runtime's own lt_image_choose. */
#include "cli/inspect/choice.h"

#include <stdlib.h>

#include "cli/common/util.h"
#include "core/program/program.h"

/* Adds the best of the images from `first` to before `end`. If none fits, adds the reason instead
 * and returns false. */
static bool choose(const struct lt_contents *contents, size_t first, size_t end,
                   const struct lt_device *device, struct inspect_choice *choice) {
  struct lt_bundle bundle = {cli_check_alloc(calloc(end - first, sizeof *bundle.images)), 0};
  size_t *origins = cli_check_alloc(calloc(end - first, sizeof *origins));
  for (size_t i = first; i < end; i++) {
    const struct lt_listed_image *listed = &contents->images[i];
    if (listed->defect)
      continue;
    struct lt_image image = listed->image;
    if (listed->needs_linking && image.format == LT_FORMAT_BITCODE && image.target.processor)
      image.format = LT_FORMAT_ELF;
    origins[bundle.count] = i;
    bundle.images[bundle.count++] = image;
  }
  struct lt_text why = {0};
  const struct lt_image *best = lt_image_choose(&bundle, device, &why);
  const char *member = contents->images[first].member;
  if (best)
    choice->images[choice->count++] = origins[best - bundle.images];
  else
    lt_text_add(&choice->reason, "%s%s%s", member ? member : "", member ? ": " : "",
                bundle.count ? lt_text_get(&why) : "the code is damaged");
  lt_text_free(&why);
  free(origins);
  free(bundle.images);
  return best != NULL;
}

static const char *unmet_requirement(const struct lt_contents *contents,
                                     const struct lt_device *device) {
  if (contents->requires_reverse_offload)
    return "reverse_offload, which Lighter does not provide";
  if (contents->requires_shared_memory && !device->info.reaches_host_memory)
    return "unified_shared_memory, which this device lacks";
  return NULL;
}

struct inspect_choice inspect_choice_make(const struct lt_contents *contents,
                                          const struct lt_device *device) {
  struct inspect_choice choice = {.images =
                                      cli_check_alloc(calloc(contents->count, sizeof(size_t)))};
  bool runs = true;
  for (size_t first = 0, end = 0; runs && first < contents->count; first = end) {
    while (end < contents->count && contents->images[end].part == contents->images[first].part)
      end++;
    runs = choose(contents, first, end, device, &choice);
  }
  const char *unmet = runs ? unmet_requirement(contents, device) : NULL;
  if (unmet)
    lt_text_add(&choice.reason, "the file requires %s", unmet);
  if (!runs || unmet)
    choice.count = 0;
  return choice;
}

void inspect_choice_free(struct inspect_choice *choice) {
  free(choice->images);
  lt_text_free(&choice->reason);
}
