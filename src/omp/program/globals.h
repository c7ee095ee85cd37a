/* Tells the mapping engine of a library's `declare target` variables and indirect functions. The
 * caller holds the registry's lock. */
#pragma once
#include "omp/common/device.h"
#include "omp/program/module.h"

/* Fills in `library->map`. */
void lt_omp_globals_init(struct omp_library *library);

/* Maps the globals on a device for which the library has a module. It loads no image, and doing it
 * again is harmless. After a failure, those that came before stay mapped. */
lt_status lt_omp_globals_declare(struct omp_library *library, struct omp_device *device);

/* Whether the library's kernels may have written a variable that will outlive it. */
bool lt_omp_globals_may_outlive(const struct omp_library *library);

/* Before the library is closed: sees to it that other libraries get the values of the variables
 * that they declare too. The caller holds no lock. */
void lt_omp_globals_keep_values(const struct omp_library *library);

/* Adds an item to a kernel's construct for each variable that other libraries define too, in its
 * module and in those that the module is linked with. The module is loaded, and the caller holds no
 * lock. */
lt_status lt_omp_globals_add_duplicates(struct omp_module *module, struct lt_construct *construct);
