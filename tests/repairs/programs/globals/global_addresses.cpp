// A pointer or reference that is initialised from a global points to the region's copy of it.
#include <initializer_list>

#include "../parts/expect.h"

namespace {

struct View {
  int *data;
  int count;
};

constexpr View view_of(int *data) { return {data, 4}; }

int scalar, row[4], other[4];
struct {
  int first, second;
} pair;

int linked[4];
#pragma omp declare target link(linked)

int sum_of_linked() {
  int sum = 0;
  for (int value : linked)
    sum += value;
  return sum;
}

void references() {
  static int local[2];
  int sum = 0;
  scalar = 1, row[1] = 2, local[1] = 4, pair.second = 8, linked[3] = 16;
#pragma omp target map(sum, scalar, row, local, pair, linked)
  {
    int &name = scalar;
    [[maybe_unused]] const int &unused = scalar;
    auto &[first, second] = pair;
    const auto &whole = local;
    const auto &again = whole;
    sum = name + first + second + again[1] + sum_of_linked();
    for (int &value : row)
      sum += value++;
    name = 7;
  }
  EXPECT(sum, 31);
  EXPECT(scalar, 7);
  EXPECT(row[1], 3);
}

void pointers() {
  int sum = 0;
  int *const outside = row;
  row[1] = 1, other[1] = 10;
#pragma omp target map(sum, row, other)
  {
    int *const fixed = row;
    constexpr int *known = other;
    int *table[] = {row, other};
    View plain = {row, 4}, made = view_of(other);
    constexpr View constant = {row, 4};
    static_assert(constant.count == 4);
    sum = outside[1] + fixed[1] + known[1] + table[row[1]][1] + plain.data[1] + made.data[1] +
          constant.data[1];
    for (const int *each : {row, other, row})
      sum += each[1];
  }
  EXPECT(sum, 46);
}

void loop_bound() {
  int sum = 0;
  scalar = 5;
#pragma omp target parallel num_threads(2) map(sum, scalar)
  {
    const int &count = scalar;
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < count; i++)
      sum += i;
  }
  EXPECT(sum, 10);
}

void private_on_host() {
  row[0] = 3;
#pragma omp parallel num_threads(2) firstprivate(row)
  {
    for (int &value : row)
      value++;
    EXPECT(row[0], 4);
  }
  EXPECT(row[0], 3);
}

void reduced_in_lambda() {
  scalar = 0, row[0] = 0, row[1] = 0;
#pragma omp target parallel for num_threads(2) map(scalar, row) reduction(+ : scalar, row)
  for (int i = 0; i < 4; i++)
    [&] {
#pragma omp simd reduction(+ : scalar, row)
      for (int k = 0; k < 3; k++)
        scalar++, row[i % 2] += i;
    }();
  EXPECT(scalar, 12);
  EXPECT(row[0], 6);
  EXPECT(row[1], 12);
}

void shared_by_task() {
  static int count;
  count = 2;
#pragma omp target map(count)
  {
#pragma omp task shared(count)
    count++;
#pragma omp taskwait
  }
  EXPECT(count, 3);
}

} // namespace

int main() {
  references();
  pointers();
  loop_bound();
  private_on_host();
  reduced_in_lambda();
  shared_by_task();
  return failures;
}
