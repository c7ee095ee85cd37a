// Checks that a device's <cmath> and <complex> agree with the host's.
#include <cmath>
#include <complex>

#include "place.h"

template <class Real> static Real mix(Real x) {
  std::complex<Real> z(x, 1);
  return std::abs(std::exp(z) / z * std::sqrt(z)) + std::pow(x, 3) + std::erf(x) + std::cbrt(x);
}

int main() {
  double error = 0;
  enum place where = HOST;
#pragma omp target teams distribute parallel for reduction(+ : error) map(from : where)
  for (int i = 0; i < 40; i++) {
    error += mix(0.01 * i) + mix(0.02F * (float)i);
    if (i == 0)
      where = place();
  }
  for (int i = 0; i < 40; i++)
    error -= mix(0.01 * i) + mix(0.02F * (float)i);
  return report(std::abs(error) < 1e-4, where);
}
