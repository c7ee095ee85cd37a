/* This program maps too little of an array and writes just past that, which only --check finds. */
int main(void) {
  int values[8] = {0};
#pragma omp target map(values[0 : 7])
  values[7] = 1;
  return 0;
}
