/* This Offload API client can be linked against LLVM's library. It prints the path of the library
 * that it has really loaded. */
#include <dlfcn.h>
#include <stdio.h>

const void *olInit(void);

int main(void) {
  Dl_info library;
  return olInit() || !dladdr((void *)olInit, &library) || puts(library.dli_fname) < 0;
}
