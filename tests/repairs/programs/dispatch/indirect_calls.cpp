// Calls through the host's pointers to functions and to virtual tables run the device's code.
// with: shapes.cpp
// flags: -fopenmp-version=52 -Wno-openmp-mapping
#include "../parts/expect.h"
#include "../parts/shapes.h"

static int times(int x) { return x * scale; }
static int plus(int x) { return x + scale; }
#pragma omp declare target enter(times, plus) indirect

#pragma omp begin declare target
struct Base {
  int value = 2;
  virtual int get() const { return value * scale; }
};
struct Left : virtual Base {
  int left = 100;
};
struct Right : virtual Base {
  int right = 4;
  int get() const override { return (value + right) * scale; }
};
struct Diamond : Left, Right {};
#pragma omp end declare target

static void function_pointers() {
  struct {
    int (*first)(int);
    int (*all[2])(int);
  } table = {times, {plus, times}};
  int (*single)(int) = plus, (**list)(int) = table.all;
  int got[4];
#pragma omp target map(to : table) firstprivate(single) map(from : got)
#pragma omp parallel for
  for (int i = 0; i < 2; i++) {
    int (*own)(int) = i ? times : plus;
    got[i] = table.all[i](4) + list[i](4) + own(4);
    got[2 + i] = i ? table.first(3) : single(3);
  }
  EXPECT(got[0], 42);
  EXPECT(got[1], 120);
  EXPECT(got[2], 13);
  EXPECT(got[3], 30);
}

static void objects_from_host() {
  Square square;
  Diamond diamond;
  Shape *shape = &square, *hidden = make_hidden_shape();
  Named *named = &square;
  Left *left = &diamond;
  int (Named::*method)() const = &Named::name;
  int got[6];
#pragma omp target data map(to : square, diamond)
#pragma omp target map(from : got) map(to : method)
  {
    got[0] = area_of(shape);
    got[1] = named->name();
    got[2] = (named->*method)();
    got[3] = left->value;
    got[4] = left->get();
    got[5] = hidden->area();
  }
  EXPECT(got[0], 90);
  EXPECT(got[1], 100);
  EXPECT(got[2], 100);
  EXPECT(got[3], 2);
  EXPECT(got[4], 60);
  EXPECT(got[5], 50);

  int after;
  HostOnly plain;
#pragma omp target map(from : after) map(plain)
  {
    plain.data++;
    hidden->~Shape();
    after = scale;
  }
  EXPECT(after, 13);
  EXPECT(plain.data, 9);
}

static void objects_from_device() {
  int area, after;
#pragma omp target map(from : area, after)
  {
    Shape *shape = new Square;
    area = area_of(shape);
    delete shape;
    after = scale;
  }
  EXPECT(area, 90);
  EXPECT(after, 11);
}

int main() {
#pragma omp target
  scale = 10;
  function_pointers();
  objects_from_device();
#pragma omp target
  scale = 10;
  objects_from_host();
  return failures;
}
