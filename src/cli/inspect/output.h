/* The two output formats of `lighter inspect`. Each prints the report on one file to standard
 * output, and borrows its arguments. `contents` must have at least one image. */
#pragma once
#include "cli/common/devices.h"
#include "image/contents/contents.h"

void inspect_print_text(const char *path, const struct lt_contents *contents,
                        const struct cli_devices *devices);
void inspect_print_json(const char *path, const struct lt_contents *contents,
                        const struct cli_devices *devices);
