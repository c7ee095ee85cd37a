/* Opens a GPU in the background, so that its driver starts while the program sets itself up. */
#pragma once
#include "image/image.h"

/* Among the devices that some image of the bundle fits, or all GPUs if it is null, opens the one at
 * `position` in the user's order. Only the first call that could mean a GPU does anything. Returns
 * at once, and keeps no pointer. A failure is left for the device's first use to report. */
LT_API void lt_warm_up(const struct lt_bundle *bundle, unsigned position);
