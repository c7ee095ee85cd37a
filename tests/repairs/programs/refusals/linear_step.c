// A `linear` step is refused if only the clause names its variable, which clang does not capture.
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
