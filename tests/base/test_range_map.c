/* Tests the range map by comparing its answers with a linear search of an array, which has one
 * element for each possible range. */
#include "support/random.h"
#include "support/test.h"

#include "base/range_map.h"

enum { PLACES = 6000, SPACING = 16 };

static struct lt_range ranges[PLACES]; /* empty if absent */
static struct lt_range_map map;

static void toggle(size_t place, uint64_t *seed) {
  struct lt_range *range = &ranges[place];
  if (range->end) {
    lt_range_map_remove(&map, range);
    *range = (struct lt_range){0};
  } else {
    range->begin = place * SPACING + test_random(seed, SPACING / 2);
    range->end = range->begin + 1 + test_random(seed, SPACING / 2);
    struct lt_range *before = lt_range_map_floor(&map, range->begin);
    struct lt_range *after = lt_range_map_from(&map, range->begin);
    struct lt_range_neighbours neighbours = {range, range};
    assert_null(lt_range_map_insert_between(&map, range, &neighbours));
    assert_ptr_equal(neighbours.before, before);
    assert_ptr_equal(neighbours.after, after);
  }
}

static void check(uintptr_t begin, uintptr_t end) {
  struct lt_range *floor = NULL, *from = NULL, *overlap = NULL;
  size_t count = 0;
  for (struct lt_range *range = ranges; range < ranges + PLACES; range++) {
    if (!range->end)
      continue;
    count++;
    floor = range->begin <= begin ? range : floor;
    from = !from && range->end > begin ? range : from;
    overlap = range->begin < end && range->end > begin ? range : overlap;
  }
  assert_int_equal(map.count, count);
  assert_ptr_equal(lt_range_map_floor(&map, begin), floor);
  assert_ptr_equal(lt_range_map_from(&map, begin), from);
  assert_ptr_equal(lt_range_map_find(&map, begin), floor == from ? floor : NULL);
  assert_ptr_equal(lt_range_map_overlap(&map, begin, end), overlap);
}

static void check_somewhere(uint64_t *seed) {
  uintptr_t begin = test_random(seed, (PLACES + 2) * SPACING);
  check(begin, begin + 1 + test_random(seed, 3 * SPACING));
}

static void random_changes(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int i = 0; i < 20000; i++) {
    toggle(test_random(&seed, PLACES), &seed);
    check_somewhere(&seed);
  }
  for (size_t place = 0; place < PLACES; place++)
    if (ranges[place].end) {
      toggle(place, &seed);
      check_somewhere(&seed);
    }
  assert_null(map.root);
}

static void filled_and_emptied_from_either_end(void **state) {
  (void)state;
  uint64_t seed = 2;
  for (int pass = 0; pass < 4; pass++)
    for (size_t i = 0; i < PLACES; i++) {
      toggle(pass == 0 || pass == 3 ? i : PLACES - 1 - i, &seed);
      check_somewhere(&seed);
    }
  assert_null(map.root);
  check(0, UINTPTR_MAX);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_changes),
      cmocka_unit_test(filled_and_emptied_from_either_end),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
