/* Declares the functions of lock_callees.c. */
#pragma once
#include <omp.h>

#pragma omp begin declare target
void take_elsewhere(omp_lock_t *lock);
void release_elsewhere(omp_lock_t *lock);

/* Tries once to take a lock that is 0 while it is free. */
int try_elsewhere(int *word);

/* Lets other threads run between the load and the store. */
void add_slowly(int *count);
#pragma omp end declare target
