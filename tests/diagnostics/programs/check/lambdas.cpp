/* Cases for the check with C++ lambdas, which hold pointers that no clause names. */
#include "../cases.h"

CASE(good_lambda_that_captures_by_reference) {
  double cells[8];
  int factor = 3;
  auto fill = [&](int i) { cells[i] = factor * i; };
#pragma omp target map(from : cells)
  for (int i = 0; i < 8; i++)
    fill(i);
  REQUIRE(cells[7] == 21);
}

CASE(bad_lambda_that_captures_an_unmapped_pointer) {
  auto fill = [=](int i) { data[i] = 1; };
  NEXT_LINE("error forgotten-map fill");
#pragma omp target
  fill(1);
}
