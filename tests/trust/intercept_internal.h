/* Declares what the files that implement intercept.h share. */
#pragma once
#include "trust/intercept.h"

struct wrapper {
  const char *name;
  void (*function)(void);
};
#define WRAPPER(name) {#name, (void (*)(void))wrapper_##name}

/* Each list ends with a null name. */
extern const struct wrapper host_wrappers[], driver_wrappers[];

/* Each counts a call, and returns whether the call must fail. */
bool host_call_fails(const char *call);
bool driver_call_fails(const char *call, bool *is_full);

void count_resource(enum resource what, int64_t change);

/* Finds the call of malloc that allocates errors, so that errors can be counted separately. */
void find_error_allocator(void);
