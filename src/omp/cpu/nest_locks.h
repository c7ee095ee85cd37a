/* Nestable locks on the CPU device. An image gets these in place of libomp's, which belong to a
 * thread, although OpenMP says that they belong to a task. */
#pragma once

/* This also serves for omp_init_nest_lock_with_hint. */
void lt_omp_init_nest_lock(void *lock);

/* Blocks until the lock is free. Stops the program if that can never be. */
void lt_omp_set_nest_lock(void *lock);

int lt_omp_test_nest_lock(void *lock);
void lt_omp_unset_nest_lock(void *lock);
