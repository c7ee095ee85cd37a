/* Pins (page-locks) an application's own memory, so that devices can copy it without the host's
 * help. Ranges need not be aligned, and are reference-counted for each platform. Any thread may
 * call. A platform's `pinned.lock` is held while its driver pins or unpins, so calls may block. */
#pragma once
#include "core/memory/pinned_pages.h"

/* Opens the device and pins the range. A range inside a pinned one adds a user to that one, and a
 * partial overlap fails with LT_ERR_INVALID_ARGUMENT. `owner` is a front end's tag, for
 * lt_memory_unpin_all. After a failure, nothing more is pinned than before. */
LT_API lt_status lt_memory_pin(struct lt_device *device, void *address, size_t size,
                               const void *owner);

/* Removes one user of the pinned range that contains `address`, which may be an alias. For the last
 * user, drains every queue and then unpins. Fails, changing nothing, if no range contains it. */
LT_API lt_status lt_memory_unpin(struct lt_device *device, void *address, const void *owner);

/* For bytes that the application names as the device's: fails with LT_ERR_INVALID_SIZE if they
 * start in a pinned range, or in its alias, and run out of what is pinned. `name` is for the
 * message. Does not wait for a pin that is under way. */
LT_API lt_status lt_pinned_check_bounds(struct lt_device *device, const void *address, size_t size,
                                        const char *name);

/* Drains every queue, and removes all the owner's uses. Ranges with other users stay pinned. */
LT_API void lt_memory_unpin_all(const void *owner);
