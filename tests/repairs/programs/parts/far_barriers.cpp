// Functions with barriers, which divergent_barriers.cpp calls from another file.
#pragma omp begin declare target
void wait_in_other_file() {
#pragma omp barrier
}

// Returns 45 times the term, and leaves that in `sum`.
int sum_in_other_file(int *sum, int term) {
#pragma omp barrier
#pragma omp single
  *sum = 0;
#pragma omp for reduction(+ : sum[ : 1])
  for (int i = 0; i < 10; i++)
    sum[0] += i * term;
  int result = *sum;
#pragma omp barrier
  return result;
}
#pragma omp end declare target
