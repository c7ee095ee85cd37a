/* Says why a program's images found no device. */
#pragma once
#include "omp/program/library.h"

/* Names the images, then each device or platform with its reason, a line each. Starts no driver
 * that the images do not call for. False if the program has no images at all. */
bool lt_omp_explain_no_device(struct lt_text *text);

/* The same for one library and one device. */
void lt_omp_explain_no_image(const struct omp_library *library, const struct lt_device *device,
                             struct lt_text *text);
