/* Classes whose virtual tables are in shapes.cpp. Each result shows whose `scale` it used. */
#pragma once

#pragma omp begin declare target
extern int scale;

struct Shape {
  virtual ~Shape();
  virtual int area() const = 0;
};

struct Named {
  int tag = 7;
  virtual int name() const;
};

struct Square : Shape, Named {
  int side = 3;
  int area() const override;
  int name() const override;
};

int area_of(const Shape *shape);
#pragma omp end declare target

/* Its virtual function is not built for the device. */
struct HostOnly {
  int data = 8;
  virtual int get() const;
};

Shape *make_hidden_shape();
