/* Opens a GPU in the background (LIGHTER_WARMUP), so that its driver starts while the program sets
 * itself up. Any thread may call. */
#pragma once
#include "image/image.h"

/* Opens the device at `position`, counting in the user's order among those that an image of the
 * bundle fits. A null bundle means all GPUs. Only the first call whose bundle has a GPU's image, or
 * is null, has any effect. Does not block, and keeps no pointer. If opening fails, the device's
 * first use reports the error. */
LT_API void lt_warm_up(const struct lt_bundle *bundle, unsigned position);
