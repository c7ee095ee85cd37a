/* What provider.c and importer.c define for each other. */
#pragma once

#pragma omp begin declare target
extern int total, table[4], in_program;
int add_to_total(int amount); /* returns the new total */
int runs_on_host(void);
void sum_in_teams(int *sum); /* adds the nesting level of each of two threads */
#pragma omp end declare target

int total_in_own_region(void);
