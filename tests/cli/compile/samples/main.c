/* Checks library.c's answer against the host's, and prints where it ran. It has no device code. */
#include "place.h"

int main(void) {
  enum place where = HOST;
  double error = sum_waves(300, &where);
  for (int i = 0; i < 300; i++)
    error -= wave(i);
  return report(error * error < 1e-6, where);
}
