/* Scenarios that call OpenMP routines whose outcome depends on the environment, or that print
 * errors. They contain no target region. */
#include <dlfcn.h>
#include <omp.h>

#include "subject.h"

int __tgt_activate_record_replay(long device, unsigned long size, void *address, bool is_record,
                                 bool saves_output, unsigned long *offset);
int __tgt_target_kernel_replay(void *where, long device, void *region, void *memory, long size,
                               void **arguments, long *offsets, int count, int teams, int threads,
                               unsigned long trips);

void *llvm_omp_target_alloc_host(size_t size, int device);

SCENARIO(allocate) {
  void *memory = omp_target_alloc(8, number_in(*arguments));
  puts(memory ? "ok" : "null");
  if (memory)
    omp_target_free(memory, number_in(*arguments));
}

/* Makes a call that has no work to do, on an invalid device. The arguments are the call's number
 * and the device's. LLVM 19's library lacks omp_target_is_accessible. */
SCENARIO(use_invalid_device) {
  int invalid = number_in(arguments[1]);
  int (*is_accessible)(const void *, size_t, int) =
      (int (*)(const void *, size_t, int))dlsym(RTLD_DEFAULT, "omp_target_is_accessible");
  int host = omp_get_initial_device();
  switch (number_in(*arguments)) {
  case 0:
    omp_target_alloc(0, invalid);
    break;
  case 1:
    omp_target_free(NULL, invalid);
    break;
  case 2:
    omp_target_is_present(NULL, invalid);
    break;
  case 3:
    CHECK(!is_accessible(&host, sizeof host, invalid));
    break;
  case 4:
    CHECK(!omp_get_mapped_ptr(&host, invalid));
    break;
  case 5:
    omp_target_associate_ptr(NULL, NULL, 0, 0, invalid);
    break;
  case 6:
    omp_target_memcpy(&host, &host, 0, 0, 0, host, invalid);
    break;
  case 7:
    omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, invalid, host);
    break;
  default:
    omp_target_memset(&host, 0, 0, invalid);
  }
}

SCENARIO(record_and_replay) {
  unsigned long offset = 0;
  CHECK(__tgt_activate_record_replay(0, 4096, NULL, true, false, &offset) != 0);
  CHECK(__tgt_target_kernel_replay(NULL, 0, NULL, NULL, 0, NULL, NULL, 0, 1, 1, 0) != 0);
}

/* Each invalid call here is refused with a message, and changes nothing. */
SCENARIO(misuse) {
  int host = omp_get_initial_device();
  char bytes[32] = {0};
  omp_target_free(bytes, 0); /* before the device has been opened */
  char *buffer = omp_target_alloc(16, 0), *pinned = llvm_omp_target_alloc_host(16, 0);
  CHECK(omp_target_memcpy(pinned, bytes, 17, 0, 0, host, host) != 0);
  CHECK(omp_target_memcpy(buffer, bytes, 2, (size_t)-1, 0, 0, host) != 0);
  CHECK(omp_target_memcpy(buffer, bytes, 16, 8, 0, 0, host) != 0);
  CHECK(omp_target_memcpy(buffer, NULL, 16, 0, 0, 0, host) != 0);
  CHECK(omp_target_associate_ptr(bytes, buffer, 16, 1, 0) != 0);
  CHECK(omp_target_associate_ptr(bytes, buffer, 4, -(size_t)buffer, 0) != 0);
  CHECK(omp_target_disassociate_ptr(bytes, 0) != 0);
  omp_target_free(buffer + 1, 0);
  CHECK(omp_target_memcpy(buffer, bytes, 16, 0, 0, 0, host) == 0);
  omp_target_free(buffer, 0);
  omp_target_free(buffer, 0);
}
