// `*this` is mapped and updated like any other object.
#include <omp.h>

#include "../parts/expect.h"

struct Counter {
  int before = 1, count = 2, after = 3;

  void add_on_device() {
#pragma omp target map(tofrom : *this)
    count += before + after;
    EXPECT(count, 6);
#pragma omp target map((*this).count)
    count++;
    EXPECT(count, 7);
  }

  void keep_on_device() {
#pragma omp target enter data map(to : *this)
    EXPECT(omp_target_is_present(&after, omp_get_default_device()), true);
    after = 10;
#pragma omp target update to(*this)
#pragma omp target
    count += after;
    EXPECT(count, 7);
#pragma omp target update from(*this)
    EXPECT(count, 17);
#pragma omp target exit data map(release : *this)
    EXPECT(omp_target_is_present(this, omp_get_default_device()), false);
  }
};

int main() {
  Counter counter;
  counter.add_on_device();
  counter.keep_on_device();
  return failures;
}
