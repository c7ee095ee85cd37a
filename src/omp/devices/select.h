/* Finds the device that a number means, or decides that the host does the work. Any thread may
 * call, with no lock held. The first call may block while drivers start. `where` is for messages,
 * and is null in a routine. */
#pragma once
#include "omp/common/abi.h"
#include "omp/common/device.h"

/* Stops the program on omp_invalid_device, or if offloading is mandatory and there is no such
 * device. Even a routine that has nothing else to do must check that. */
void lt_omp_device_check(const struct tgt_ident *where, int64_t number);

/* Returns the device with that number, without opening it, or null for the host. If there is no
 * such device it warns once and returns null, or stops the program if offloading is mandatory. */
struct omp_device *lt_omp_device_find(const struct tgt_ident *where, int64_t number);

/* The same, but also opens the device. One that cannot be opened is treated as absent. */
struct omp_device *lt_omp_device_use(const struct tgt_ident *where, int64_t number);

/* The same for the number that a construct passes, which may stand for the default device. With no
 * device at all, 0 is the host's number but is hardly meant so, and mandatory offloading stops. */
struct omp_device *lt_omp_device_for_construct(const struct tgt_ident *where, int64_t number);

/* Warns that the host does the work, unless *has_warned. If offloading is mandatory, stops the
 * program with the same reason instead. */
LT_COLD void lt_omp_fall_back(const struct tgt_ident *where, atomic_bool *has_warned,
                              const char *why);
