/* A scenario in which a static object on the host uses one on the device from its destructor. */
#include <omp.h>
#include <stdio.h>

namespace {
#pragma omp begin declare target
struct Counter {
  int uses = 0;
  ~Counter() {
    if (!omp_is_initial_device())
      printf("the device's destructor saw %d\n", uses);
    uses = -100;
  }
} counter;

/* There are two destructors, because clang 19's NVIDIA code skips a table with only one entry. */
volatile int other;
__attribute__((destructor(200))) void clear_other() { other = 0; }
#pragma omp end declare target

int use() {
  int uses = 0;
#pragma omp target map(from : uses)
  uses = omp_is_initial_device() ? -1 : ++counter.uses;
  return uses;
}

struct User {
  ~User() { printf("the host's destructor saw %d\n", use()); }
} user;
} // namespace

extern "C" void scenario_use_objects(char **) { use(); }
