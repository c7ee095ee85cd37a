/* Tests what C++ needs of the device runtime: new, delete, virtual calls and destructors. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern "C" {
#include "device/device.h"
}

namespace {

struct counted {
  int *alive;
  explicit counted(int *count) : alive(count) { ++*alive; }
  counted(const counted &other) : alive(other.alive) { ++*alive; }
  virtual ~counted() { --*alive; }
  virtual int count() const { return *alive; }
};

} // namespace

TEST(objects_are_made_and_destroyed) {
  int alive = 0, seen[2] = {0};
#pragma omp target map(alive, seen)
  {
    counted *object = new counted(&alive);
    opaque(object);
    seen[0] = object->count();
    {
      counted copy(*object);
#pragma omp task firstprivate(copy) shared(seen)
      seen[1] = copy.count();
    }
    delete object;
  }
  assert_int_equal(seen[0], 1);
  assert_int_equal(seen[1], 3);
  assert_int_equal(alive, 0);
}

int run_classes(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(objects_are_made_and_destroyed),
  };
  return cmocka_run_group_tests_name("classes", tests, prove_device, nullptr);
}
