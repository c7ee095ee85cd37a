// The functions that team_code.cpp calls in another file.
#include "team_helpers.h"

void add_to(int *total, int amount) { *total += amount; }
// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): as std::min does
const int &smaller(const int &a, const int &b) { return b < a ? b : a; }
void point_at(Handle *handle, int *target) { handle->target = target; }
Triple make_triple(int first) { return {{first, first + 1, first + 2, 0, 0, 0, 0, 0, 0}}; }
int sum_of(Triple triple) { return triple.values[0] + triple.values[1] + triple.values[2]; }
Buffer make_buffer(int value) { return Buffer(value); }

void fill_in_parallel(int *cells, int count, const int &value) {
#pragma omp parallel for
  for (int i = 0; i < count; i++)
    cells[i] = value + i;
}
