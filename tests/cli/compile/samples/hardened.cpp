// This kernel uses the C++ library's assertions. One of them fails if the program has an argument.
#include <array>

#include "place.h"

int main(int argc, char ** /*argv*/) {
  int got = 0;
  enum place where = HOST;
#pragma omp target map(from : got, where)
  {
    const std::array<int, 2> pair{3, 4};
    got = pair[argc];
    where = place();
  }
  return report(got == 4, where);
}
