/* OpenMP's numbered devices, and the decision between one of them and the host. Any thread may
 * call. */
#pragma once
#include "mapping/table.h"

enum { OMP_BERTHS = 32 };

/* Lives as long as the process, and never changes its number. */
struct omp_device {
  struct lt_device *core;
  unsigned number;
  struct lt_name type; /* "sm_90" */
  unsigned fork_generation;
  struct lt_once opened;
  atomic_bool shares_host_memory; /* so data that is not mapped is used in place */
  atomic_bool maps_in_place;      /* new mappings are counted as ever, but have no copy */
  bool has_mapping_policy;        /* under the registry's lock */
  atomic_bool has_warned, has_warned_of_pointer, is_known_to_tool;
  struct omp_table table;

  /* Idle lanes wait in berths, a cache line apart, and in the list if their berth is taken. */
  struct lt_fork_lock lanes_lock;
  struct omp_lane *spare_lanes;
  struct {
    char padding[64 - sizeof(void *)];
    _Atomic(struct omp_lane *) lane;
  } berths[OMP_BERTHS];
};

/* These two do not catch up with the registry. */
unsigned lt_omp_device_count(void);
struct omp_device *lt_omp_device_at(unsigned number);

/* Gives the device the next number unless it has one. The registry's lock is held. */
lt_status lt_omp_device_add(struct lt_device *core);

/* Decides, once for each device, whether it leaves mapped data in place without being required to.
 * The registry's lock is held, and every device that fits has its number. */
void lt_omp_devices_choose_mapping(void);

/* Stops the program on omp_invalid_device, or under a mandatory policy on a number that is no
 * device's, as even a routine that has nothing to do must. */
void lt_omp_device_check(const struct tgt_ident *where, int64_t number);

/* The device with that number, not opened, or null for the host. If there is no such device, warns
 * once and gives the host, or stops the program where the specification forbids that. */
struct omp_device *lt_omp_device_find(const struct tgt_ident *where, int64_t number);

/* The same, but opens the device, and gives the host in the same way if that fails. */
struct omp_device *lt_omp_device_use(const struct tgt_ident *where, int64_t number);

/* The same for the number that a construct passes. With no device, 0 is the host's number but is
 * hardly meant so, and a mandatory policy stops the program. */
struct omp_device *lt_omp_device_for_construct(const struct tgt_ident *where, int64_t number);

/* Warns that work goes to the host, unless *has_warned; or, if offloading is mandatory, stops the
 * program with the same text. */
LT_COLD void lt_omp_fall_back(const struct tgt_ident *where, atomic_bool *has_warned,
                              const char *why);
