/* Says why a program's images fit no device. Both append to `text`. Any thread may call, with no
 * lock held. */
#pragma once
#include "omp/program/library.h"

/* Names the images, then each device or platform with its reason, a line each. It starts no driver
 * that the images do not call for. Returns false if the program has no images at all. */
bool lt_omp_explain_no_device(struct lt_text *text);

/* The same for one library and one device. */
void lt_omp_explain_no_image(const struct omp_library *library, const struct lt_device *device,
                             struct lt_text *text);
