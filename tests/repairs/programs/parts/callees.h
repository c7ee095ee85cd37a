/* Device functions whose bodies the optimiser sees only at the link. */
#pragma once

#pragma omp begin declare target
void add_bins(int *into, const int *from);
void count_key(int *counts, int key);
void deposit(float *into, double amount);
long update_in_every_way(long *number, double *real);
#pragma omp end declare target
