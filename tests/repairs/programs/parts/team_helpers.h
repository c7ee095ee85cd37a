// The functions of team_helpers.cpp.
#pragma once

#pragma omp begin declare target
struct Handle {
  int *target;
};

struct Triple {
  int values[9]; // too many for registers
};

// Points into itself, so a copy of its bytes would not do.
struct Buffer {
  int storage[4];
  int *data;
  explicit Buffer(int value) : storage{value}, data(storage) {}
  Buffer(const Buffer &other) : storage{other.data[0]}, data(storage) {}
};

void add_to(int *total, int amount);
const int &smaller(const int &a, const int &b);
void point_at(Handle *handle, int *target);
Triple make_triple(int first);
int sum_of(Triple triple);
Buffer make_buffer(int value);
void fill_in_parallel(int *cells, int count, const int &value);
#pragma omp end declare target
