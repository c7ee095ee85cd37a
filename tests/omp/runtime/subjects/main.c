/* The entry point of every subject. It finds the scenario that its first argument names, and runs
 * it. */
#include <dlfcn.h>

#include "subject.h"

int main(int argc, char **argv) {
  char name[64];
  CHECK(argc > 1);
  snprintf(name, sizeof name, "scenario_%s", argv[1]);
  void (*scenario)(char **) = (void (*)(char **))dlsym(RTLD_DEFAULT, name);
  CHECK(scenario);
  setvbuf(stdout, NULL, _IOLBF, 0); /* or a forked child would print its parent's lines again */
  scenario(argv + 2);
  return 0;
}
