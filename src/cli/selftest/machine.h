/* The devices to test. A child process looks for them, since a sick driver can hang or crash. */
#pragma once
#include "base/settings.h"
#include "core/device/device.h"

struct selftest_device {
  char label[24], platform[16];
  unsigned index; /* in its platform */
  struct lt_device_info info;
  struct lt_name driver;
  bool is_simulated; /* as its probe finds */
};

/* A device or a platform that should be there, and is not. */
struct selftest_absence {
  char label[24], reason[1024], remedy[256];
};

enum { SELFTEST_MOST_DEVICES = LT_MAX_DEVICES };

struct selftest_machine {
  struct selftest_device devices[SELFTEST_MOST_DEVICES];
  struct selftest_absence absences[SELFTEST_MOST_DEVICES];
  size_t device_count, absence_count;

  /* A GPU's driver may need a newer C++ library than the kit's. So the kit's own, in lib/spare, is
   * only for a machine on which the loader finds none. */
  bool lacks_spare_library;
};

/* Finds what LIGHTER_DEVICES admits, which must be valid. Whatever that names has to be there. If
 * it names nothing, a platform has to have devices if its kernel driver is loaded.
 * `spare_library` may be null. The result lasts as long as the process. */
struct selftest_machine *selftest_machine_find(const char *spare_library);
