/* Checks that the public headers compile as strict C11 and as C++, with nothing included first. */
#include <offload/OffloadExt.h>

static bool count(ol_platform_handle_t platform, void *total) {
  *(int *)total += platform != NULL;
  return true;
}

int main(void) {
  int platforms = 0;
  return olInit() != OL_SUCCESS || olxIteratePlatforms(count, &platforms) || olShutDown() ||
         platforms < 2;
}
