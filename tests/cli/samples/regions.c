/* This program has two regions and two variables for inspect to find. It lists the libraries in its
 * process, and fails unless it was offloaded. */
#include <omp.h>
#include <stdio.h>

#ifdef SHARED_MEMORY
#pragma omp requires unified_shared_memory
#endif

#pragma omp declare target
int counter = 3;
double table[10];
#pragma omp end declare target

int sum_l2(void) {
  int sum = 0;
#pragma omp target parallel for reduction(+ : sum)
  for (int i = 0; i < 10; i++)
    sum += counter + (int)table[i];
  return sum;
}

int main(void) {
  int offloaded = 0;
#pragma omp target map(from : offloaded)
  offloaded = !omp_is_initial_device();

  char line[4096];
  FILE *maps = fopen("/proc/self/maps", "r");
  while (maps && fgets(line, sizeof line, maps))
    fputs(line, stdout);
  if (maps)
    fclose(maps);
  return !offloaded || sum_l2() != 30;
}
