/* Builds an HSA runtime that has only the first function that Lighter looks up. */
#include <stdlib.h>

__attribute__((visibility("default"))) unsigned hsa_init(void) { abort(); }
