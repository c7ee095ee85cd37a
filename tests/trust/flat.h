/* Checks that the resources that Lighter holds do not grow with use. */
#pragma once
#include <stdbool.h>

struct cycles {
  void (*run)(int number);
  int warm_up;
  bool has_driver; /* a driver's caches rule out checking the process's heap and mappings */
  bool is_slow;
};

/* Fails the test if Lighter's resources grow over 10,000 cycles after the warm-up. It runs only 500
 * if they are slow or under a sanitizer, unless TEST_ALL_CYCLES is set. Call intercept_start
 * first. */
void check_flat(struct cycles cycles);
