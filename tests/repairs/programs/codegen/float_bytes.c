// The bytes of a computed floating-point value are stored in pieces.
#include <stdint.h>
#include <string.h>

#include "../parts/expect.h"

struct __attribute__((packed)) record {
  char tag;
  double wide;
  float narrow;
};

struct results {
  struct record stored, returned;
  unsigned char copied[1 + sizeof(double)];
  uint32_t low_word;
  uint16_t low_half;
  uint8_t low_byte;
};

__attribute__((noinline)) static struct record scale(double wide, float narrow) {
  return (struct record){'r', wide * 4, narrow * 4};
}

static struct record scale_in_tail_call(double wide, float narrow) {
  __attribute__((musttail)) return scale(wide, narrow);
}

static void fill(struct results *out, struct record *record, double wide, float narrow) {
  record->wide = wide + 1;
  record->narrow = narrow + 1;
  out->returned = scale_in_tail_call(wide, narrow);
  double twice = wide * 2, third = wide / 3;
  float less = narrow - 1;
  memcpy(out->copied + 1, &twice, sizeof twice);
  uint64_t wide_bits;
  uint32_t narrow_bits;
  memcpy(&wide_bits, &third, sizeof third);
  memcpy(&narrow_bits, &less, sizeof less);
  out->low_word = (uint32_t)wide_bits;
  out->low_half = (uint16_t)narrow_bits;
  out->low_byte = (uint8_t)narrow_bits;
}

int main(void) {
  static struct results device, host;
  double wide = 300.1;
  float narrow = 700.3F;
#pragma omp target map(device)
  fill(&device, &device.stored, wide, narrow);
  fill(&host, &host.stored, wide, narrow);
  for (size_t i = 0; i < sizeof host; i++)
    EXPECT(((unsigned char *)&device)[i], ((unsigned char *)&host)[i]);
  return failures;
}
