/* Finds the devices to test. The tool itself starts no driver, since a faulty one can hang or
 * crash. */
#pragma once
#include "base/settings.h"
#include "core/device/device.h"

struct selftest_device {
  char label[24], platform[16];
  const struct lt_vendor *vendor;
  unsigned index; /* in its platform */
  struct lt_device_info info;
  struct lt_name driver;
  bool is_simulated; /* set when its probe test says so */
};

/* A device or a platform that should be there, and is not. */
struct selftest_missing_device {
  char label[24], reason[1024], remedy[256];
};

struct selftest_machine {
  struct selftest_device devices[LT_MAX_DEVICES];
  struct selftest_missing_device missing[LT_MAX_DEVICES];
  size_t device_count, missing_count;

  /* A GPU's driver may need a newer C++ library than the kit's. So the kit's own, in lib/spare, is
   * used only if the loader finds none on the machine. */
  bool needs_spare_library;
};

/* Lists the devices that LIGHTER_DEVICES admits; the caller has checked its syntax. A device or
 * platform is missing if the variable names it and it is not there. If the variable names none to
 * include, a platform is missing if its kernel driver is loaded and it has no devices.
 *
 * Call selftest_children_begin first. This blocks until the child ends, and reports a failure as a
 * missing entry. `spare_library` is a soname or null. The result lasts as long as the process. */
struct selftest_machine *selftest_machine_find(const char *spare_library);
