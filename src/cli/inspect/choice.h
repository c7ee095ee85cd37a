/* What a device would do with a file's images. */
#pragma once
#include "core/device/device.h"
#include "image/contents/contents.h"

/* Either the images that it would load, or why it cannot run the file. */
struct cli_verdict {
  size_t *images; /* one for each part of the file */
  size_t count;
  struct lt_text reason;
};

/* Code that has yet to be linked is judged by what it will become. */
struct cli_verdict cli_judge(const struct lt_contents *contents, const struct lt_device *device);
void cli_verdict_free(struct cli_verdict *verdict);
