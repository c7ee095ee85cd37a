// Clauses that clang parses and then drops stop the build, with the line, even without -g.
// on: cpu
// levels: -O1
// flags: -fopenmp-version=60
// refused: clang 22
// clang-format off
struct vector { int length; double *data; };
#pragma omp declare mapper(struct vector v) map(iterator(i = 0 : v.length), tofrom : v.data[i]) // refused

int m[8][8];

void updates(int *p, int n, int step, int v[n][n]) {
#pragma omp target update from(p[0:4:step]) // refused
#pragma omp target update to(m[1 : 3][step : n]) nowait // refused
#pragma omp target update from(p[0:n], /* a column */ v[0:n][0:1]) // refused
#pragma omp target update from(v[0:n][0:n], m[1:n][0:8], p[n ? 1 : 2 : n : 1])
}

void clauses(struct vector vector, int n) {
#pragma omp target map(vector)
  vector.length++;
#pragma omp target nowait(n > 1) // refused
  m[0][0]++;
#pragma omp target nowait depend(iterator(i = 0 : n), in : m[i])
  m[0][0]++;
#pragma omp metadirective when(target_device = {kind(any)} : target map(m)) otherwise(target map(to : m)) // refused
  m[0][0]++;
}
