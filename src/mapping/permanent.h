/* Mappings that no construct makes or ends: a library's `declare target` globals, and memory that
 * the program has associated with a buffer of its own. Any thread may call, with the table's lock
 * not held. A call that fails changes nothing. */
#pragma once
#include "mapping/device.h"

/* Tells the device's table of the library's read-only memory. Doing it again is harmless. */
lt_status lt_map_declare_library(struct lt_map_device *device, struct lt_map_library *library);

/* Maps one of the library's globals, without asking for its device address. If the memory is mapped
 * already, that mapping stays. Sets *first to the `global` of another library that has declared the
 * same variable, as with a weak definition, or to null. Kernels of both libraries then need an
 * LT_ROLE_GLOBAL item for it. */
lt_status lt_map_declare_global(struct lt_map_device *device, const struct lt_map_library *library,
                                void *global, const void *host, size_t size, void **first);

/* Under unified shared memory, marks a global that is used in place as present. Compilers give only
 * its first byte. */
lt_status lt_map_declare_in_place(struct lt_map_device *device, const void *host);

/* Finds the address of a global that the library was the first to declare. Only then does
 * lt_map_withdraw_library keep what the library's kernels have written there. */
lt_status lt_map_locate_global(struct lt_map_device *device, const struct lt_map_library *library,
                               const void *host);

/* For a library whose `closer` is set: waits until no thread is finding one of its globals. */
void lt_map_await_finders(struct lt_map_device *device, const struct lt_map_library *library);

/* For a library that has been closed, and whose image is still loaded: unmaps whatever of its
 * memory is mapped, and forgets its source records. Other libraries must then declare their globals
 * again, which keep their values, and lt_map_withdraw_orphans unmaps those that none has declared.
 */
void lt_map_withdraw_library(struct lt_map_device *device, const struct lt_map_library *library);
void lt_map_withdraw_orphans(struct lt_map_device *device);

/* Maps host memory to a buffer that stays the caller's. Associating the same two addresses again
 * does nothing, whatever the size, and any other overlap is an error. It may wait for a construct
 * that is using the memory. */
lt_status lt_map_associate(struct lt_map_device *device, const void *host, char *address,
                           size_t size);

/* Undoes that, and sets *address to the buffer. Fails if no association begins at `host`, or while
 * `ompx_hold` holds it. */
lt_status lt_map_disassociate(struct lt_map_device *device, const void *host, void **address);

/* Whether a host byte is mapped in any way. It never waits. */
bool lt_map_is_present(struct lt_map_device *device, const void *host);

/* Sets *out to the device address of a host byte that is mapped in any way, and otherwise to null.
 * It may wait for the mapping to be filled, or for an image to be loaded. */
lt_status lt_map_find_address(struct lt_map_device *device, const void *host, char **out);
