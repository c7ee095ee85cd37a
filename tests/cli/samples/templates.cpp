// This file has a target region in a function whose name is mangled.
namespace grid {
template <class Real> Real twice(Real value) {
#pragma omp target map(value)
  value *= 2;
  return value;
}
} // namespace grid

int main() { return grid::twice(1.0F) != 2; }
