// Reference members and static `declare target` variables can be mapped, and a mapped struct can be
// passed and returned by value.
#include "../parts/expect.h"

struct Holder {
  int plain;
  int &number;
  double (&array)[2];

  void add() {
#pragma omp target map(plain, number)
    number += plain;
  }
};

struct Outer {
  long first;
  Holder inner;
};

struct Counted {
  int first;
  int &count;
};
#pragma omp declare mapper(Counted counted) map(counted.first, counted.count)

static void references() {
  int number = 1;
  double array[2] = {1, 2};
  Outer outer = {0, {2, number, array}};
  Holder &holder = outer.inner, *pointer = &holder;
#pragma omp target map(holder.plain, holder.number, holder.array)
  holder.array[1] = holder.number += holder.plain;
  EXPECT(array[1], 3);
#pragma omp target map(pointer->number) nowait
  pointer->number *= 2;
#pragma omp taskwait
  holder.add();
  EXPECT(number, 8);
#pragma omp target data map(to : outer.inner.number)
  {
#pragma omp target map(alloc : outer.inner.number)
    outer.inner.number++;
    EXPECT(number, 8);
#pragma omp target update from(outer.inner.number)
  }
  EXPECT(number, 9);
  Counted counted = {5, number};
#pragma omp target map(counted)
  counted.count += counted.first;
  EXPECT(number, 14);
}

#pragma omp begin declare target
static int offset = 1, table[4];
static int shifted(int index) { return table[index]++ + offset; }
#pragma omp end declare target

static void statics() {
  int got, *alias = table;
  offset = 20;
  table[2] = 3;
#pragma omp target map(always, to : offset) map(always, tofrom : alias[ : 4]) map(from : got)
  got = shifted(2);
  EXPECT(got, 23);
  EXPECT(table[2], 4);
}

struct Big {
  double values[12];
  int index;
};

static double pick(Big big, int shift) { return big.values[big.index + shift]; }

static Big doubled(Big big) {
  big.values[big.index] *= 2;
  return big;
}

__attribute__((noinline)) static Big doubled_apart(Big big) { return doubled(big); }

static void by_value(int shift) {
  Big big = {{1, 2, 3, 4, 5, 6}, 2};
  double picked[3], shared[2];
#pragma omp target teams distribute parallel for map(to : big) map(from : picked)
  for (int i = 0; i < 3; i++)
    picked[i] = pick(big, i) + pick(doubled(big), shift) + pick(doubled_apart(big), 0);
#pragma omp target map(to : big) map(from : shared)
  {
    Big own = doubled_apart(big);
    own.values[3] = pick(big, shift);
#pragma omp parallel for
    for (int i = 0; i < 2; i++)
      shared[i] = pick(doubled_apart(own), i);
  }
  EXPECT(picked[2], 5 + 4 + 6);
  EXPECT(shared[0], 12);
  EXPECT(shared[1], 4);
}

int main(int argc, char ** /*argv*/) {
  references();
  statics();
  by_value(argc);
  return failures;
}
