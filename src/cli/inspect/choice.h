/* Predicts which of a file's images a device would load, without opening the device. */
#pragma once
#include "core/device/device.h"
#include "image/contents/contents.h"

/* The images that a device would load. If `count` is 0, `reason` says why it cannot run
 * the file. */
struct inspect_choice {
  size_t *images; /* indexes into contents->images, one for each part of the file */
  size_t count;
  struct lt_text reason;
};

/* Bitcode that is not linked yet counts as the machine code that it will become. The caller frees
 * the result with inspect_choice_free. */
struct inspect_choice inspect_choice_make(const struct lt_contents *contents,
                                          const struct lt_device *device);
void inspect_choice_free(struct inspect_choice *choice);
