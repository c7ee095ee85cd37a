// A shared library whose kernels use the variables of variables.h. It is built twice.
#include "variables.h"

// The program does not define this one.
#pragma omp begin declare target
inline Owner owner;
#pragma omp end declare target

static int add_to_setting(int amount) {
  int result = 0;
#pragma omp target map(from : result)
#pragma omp atomic capture
  result = setting += amount;
  return result;
}

static int add_through(Holder *holder, int *device_address) {
  int result = 0;
#pragma omp target map(from : result) is_device_ptr(device_address)
  {
    ++*(device_address ? device_address : holder->pointer);
    result = *static_cast<volatile int *>(&setting);
  }
  return result;
}

static int add_to_linked(int prime) {
  int result = 0;
#pragma omp target map(linked) map(from : result)
  result = linked[1] += primes[prime];
  return result;
}

static void own(int *destructions) {
#pragma omp target is_device_ptr(destructions)
  if (destructions)
    owner.destructions = destructions;
}

static int take_ticket() {
  int result = 0;
#pragma omp target map(from : result)
  result = next_ticket();
  return result;
}

extern "C" const Library library;
const Library library = {add_to_setting, add_through, add_to_linked, own, take_ticket};
