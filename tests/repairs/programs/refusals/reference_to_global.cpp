// clang does not capture a reference to a global for a plain `target`.
// on: cpu
// refused: name 'count' itself here
int main() {
  static int count;
  int &name = count;
#pragma omp target map(count)
  name++; // refused
  return count;
}
