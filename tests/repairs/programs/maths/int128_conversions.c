// __int128 converts to and from floating-point types.
#include "../parts/expect.h"

int main(void) {
  __int128 negative = -((__int128)3 << 100), back = 0;
  unsigned __int128 large = (unsigned __int128)1 << 127, large_back = 0;
  double wide = 0;
  float narrow = 0;
#pragma omp target map(negative, large, wide, narrow)
  {
    wide = (double)negative;
    narrow = (float)large;
  }
  EXPECT(wide, -0x3p100);
  EXPECT(narrow, 0x1p127F);
#pragma omp target map(back, large_back)
  {
    back = (__int128)wide;
    large_back = (unsigned __int128)narrow;
  }
  EXPECT(back, negative);
  EXPECT(large_back, large);
  return failures;
}
