/* This library is preloaded into a program that runs on LLVM's runtime, to make its waits spin.
 * That runtime asks for blocking waits only if it is the first to use the context, so opening the
 * context here separates that one choice from the rest of its overhead. */
#include "driver.h"

__attribute__((constructor)) static void open_context_first(void) { open_gpu(); }
