// A reference to a scalar, which a region gets by value, has that value in the constructs inside,
// and a private copy has room of its own.
// levels: -g -O0 -O2
#include <algorithm>

#include "../parts/expect.h"

static void use(const int &count, double &scale, int *&out, bool &flag) {
#pragma omp target data map(from : out[ : 6])
  {
#pragma omp target map(out[ : 6])
#pragma omp teams num_teams(1)
    out[0] = count + static_cast<int>(scale) + flag;
#pragma omp target map(out[ : 6])
    {
      scale += 1;
#pragma omp parallel for num_threads(2)
      for (int i = 1; i < 3; i++)
        out[i] = count * static_cast<int>(scale);
    }
#pragma omp target teams distribute firstprivate(count) map(out[ : 6])
    for (int team = 0; team < 1; team++) {
#pragma omp parallel for num_threads(3)
      for (int i = 3; i < 6; i++)
        out[i] = count + i;
    }
  }
}

struct Row {
  double of[9];
};

static void keep_last(Row &last, int (&sums)[40]) {
#pragma omp target teams distribute parallel for lastprivate(last) map(last)
  for (int i = 0; i < 70; i++)
    for (double &element : last.of)
      element = i;
#pragma omp target teams distribute num_teams(3) reduction(+ : sums)
  for (int i = 0; i < 4; i++) {
#pragma omp parallel for reduction(+ : sums)
    for (int j = 0; j < 40; j++)
      sums[j] += i;
  }
}

static void raise(float *values) {
#pragma omp simd reduction(max : values[ : 3])
  for (int i = 0; i < 3; i++)
    values[i] = std::max(values[i], 3.0F);
}

static void task_loop_in_lambda(int count, int grain) {
  int squares[5] = {};
#pragma omp target map(squares)
  {
    auto fill = [&](auto offset) {
      if (count > 0)
#pragma omp taskloop shared(squares) grainsize(grain)
        for (int i = 0; i < count; i++)
          squares[i] += i * i + offset;
    };
    fill(1);
    [=, &squares] {
#pragma omp taskloop simd shared(squares)
      for (int i = 0; i < count; i++)
        squares[i] += grain;
    }();
  }
  EXPECT(squares[3], 12);
  EXPECT(squares[4], 0);
}

int main() {
  task_loop_in_lambda(4, 2);
  float values[3] = {1, 5, 2};
#pragma omp target map(values)
  raise(values);
  EXPECT(values[0] + values[1], 8);

  Row last = {};
  int sums[40] = {};
  keep_last(last, sums);
  EXPECT(last.of[8], 69);
  EXPECT(sums[0] + sums[39], 12);

  int results[6] = {}, *out = results;
  double scale = 20;
  bool flag = true;
  use(5, scale, out, flag);
  EXPECT(results[0], 26);
  EXPECT(results[2], 105);
  EXPECT(results[5], 10);
  EXPECT(scale, 20);
  return failures;
}
