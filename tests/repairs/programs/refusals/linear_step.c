// clang does not capture a variable that only the clause names.
// refused: on a separate `for` or `simd`
int main(int argc, char **argv) {
  (void)argv;
  int position = 0;
// NOLINTNEXTLINE(readability-redundant-parentheses): the compiler's own
#pragma omp target parallel for linear(position : argc) // refused
  for (int i = 0; i < 20; i++)
    position++;
  return position;
}
