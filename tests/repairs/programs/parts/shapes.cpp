// Defines the classes of shapes.h, and so holds their virtual tables.
#include "shapes.h"

#pragma omp begin declare target
int scale = 1;

Shape::~Shape() { scale++; }
int Named::name() const { return scale; }
int Square::area() const { return side * side * scale; }
int Square::name() const { return (tag + side) * scale; }
int area_of(const Shape *shape) { return shape->area(); }

namespace {
struct Hidden : Shape {
  ~Hidden() override { scale += 2; }
  int area() const override { return 5 * scale; }
};
} // namespace
#pragma omp end declare target

int HostOnly::get() const { return data; }

Shape *make_hidden_shape() {
  auto *hidden = new Hidden;
#pragma omp target enter data map(to : hidden[ : 1])
  return hidden;
}
