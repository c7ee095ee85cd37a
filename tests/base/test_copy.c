/* Checks the host copies of base/copy.h against memmove and memcpy. */
#include "base/copy.h"
#include "support/test.h"

enum { PAGE = 4096, ROOM = 16 * PAGE, SOURCE = 6 * PAGE };

static void every_distance_and_size_moves_as_memmove_does(void **state) {
  (void)state;
  static unsigned char got[ROOM], wanted[ROOM];
  static const size_t sizes[] = {0, 1, 2048, 2049, 4096, 4097, 20000};
  static const int distances[] = {
      0, 1, 16, -1, -16, PAGE + 1, 16 - PAGE, 5 * PAGE + 31, 5 * PAGE + 32, 16 - 5 * PAGE};
  for (size_t s = 0; s < LT_COUNT(sizes); s++)
    for (size_t d = 0; d < LT_COUNT(distances); d++) {
      for (size_t i = 0; i < ROOM; i++)
        got[i] = wanted[i] = (unsigned char)(i % 251);
      lt_copy_bytes(got + SOURCE + distances[d], got + SOURCE, sizes[s]);
      memmove(wanted + SOURCE + distances[d], wanted + SOURCE, sizes[s]);
      assert_memory_equal(got, wanted, ROOM);
    }
}

static void a_non_temporal_copy_takes_any_alignment_and_length(void **state) {
  (void)state;
  unsigned char source[300], got[400], wanted[400];
  for (size_t i = 0; i < sizeof source; i++)
    source[i] = (unsigned char)(1 + i % 251);
  for (size_t offset = 0; offset < 70; offset++)
    for (size_t size = 0; size < 290; size++) {
      memset(got, 0, sizeof got);
      memset(wanted, 0, sizeof wanted);
      lt_copy_non_temporal(got + offset, source + size % 7, size);
      memcpy(wanted + offset, source + size % 7, size);
      assert_memory_equal(got, wanted, sizeof got);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_distance_and_size_moves_as_memmove_does),
      cmocka_unit_test(a_non_temporal_copy_takes_any_alignment_and_length),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
