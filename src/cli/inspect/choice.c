#include "cli/inspect/choice.h"

#include <stdlib.h>

#include "cli/common/util.h"
#include "core/program/program.h"

/* Chooses among the images from `first` up to `end`. */
static bool choose(const struct lt_contents *contents, size_t first, size_t end,
                   const struct lt_device *device, struct cli_verdict *verdict) {
  struct lt_bundle bundle = {cli_allocated(calloc(end - first, sizeof *bundle.images)), 0};
  size_t *origins = cli_allocated(calloc(end - first, sizeof *origins));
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
    verdict->images[verdict->count++] = origins[best - bundle.images];
  else
    lt_text_add(&verdict->reason, "%s%s%s", member ? member : "", member ? ": " : "",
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

struct cli_verdict cli_judge(const struct lt_contents *contents, const struct lt_device *device) {
  struct cli_verdict verdict = {.images = cli_allocated(calloc(contents->count, sizeof(size_t)))};
  bool runs = true;
  for (size_t first = 0, end = 0; runs && first < contents->count; first = end) {
    while (end < contents->count && contents->images[end].part == contents->images[first].part)
      end++;
    runs = choose(contents, first, end, device, &verdict);
  }
  const char *unmet = runs ? unmet_requirement(contents, device) : NULL;
  if (unmet)
    lt_text_add(&verdict.reason, "the file requires %s", unmet);
  if (!runs || unmet)
    verdict.count = 0;
  return verdict;
}

void cli_verdict_free(struct cli_verdict *verdict) {
  free(verdict->images);
  lt_text_free(&verdict->reason);
}
