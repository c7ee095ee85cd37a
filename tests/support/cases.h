/* Defines a cmocka case that does not use its state. */
#pragma once
#include "support/test.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
