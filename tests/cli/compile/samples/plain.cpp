// This program calls no libm function, and needs the C++ library on the host.
#include <iostream>

#include "place.h"

int main() {
  enum place where = HOST;
#pragma omp target map(from : where)
  where = place();
  std::cout << (where == HOST ? "not offloaded" : "offloaded") << '\n';
}
