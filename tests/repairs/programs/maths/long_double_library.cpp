// <random>, which computes in long double on the way, draws the host's numbers in a kernel.
#include <random>

#include "../parts/expect.h"

template <class Real, class Engine> static double draw(int seed) {
  Engine engine(seed + 1);
  std::uniform_real_distribution<Real> unit(0, 1);
  unit(engine);
  return unit(engine);
}

// The device may fuse a product with a sum, so the last bits of a double are left out.
static void draw_all(int seed, double *out) {
  out[0] = static_cast<float>(draw<double, std::minstd_rand>(seed));
  out[1] = draw<float, std::ranlux24_base>(seed);
  out[2] = static_cast<float>(draw<double, std::ranlux48_base>(seed));
}

int main() {
  double got[2][3], want[3];
#pragma omp target teams distribute parallel for map(from : got)
  for (int i = 0; i < 2; i++)
    draw_all(i, got[i]);
  for (int i = 0; i < 2; i++) {
    draw_all(i, want);
    for (int k = 0; k < 3; k++)
      EXPECT(got[i][k], want[k]);
  }
  return failures;
}
