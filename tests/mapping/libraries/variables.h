// Variables that the program and each library define, and the functions that a library offers.
#pragma once

#pragma omp begin declare target
// Counts, in memory that outlives every image, how often an object is destroyed.
struct Owner {
  int *destructions = nullptr;
  ~Owner() {
    if (destructions)
      ++*destructions;
  }
};

inline int setting = 1;
inline const int primes[3] = {2, 3, 5};

inline int next_ticket() {
  static int last = 100;
  return ++last;
}
#pragma omp end declare target

__attribute__((weak)) int linked[2];
#pragma omp declare target link(linked)

struct Holder {
  int *pointer;
};

struct Library {
  int (*add_to_setting)(int amount); // these return the new value
  int (*add_through)(Holder *holder, int *device_address);
  int (*add_to_linked)(int prime);
  void (*own)(int *destructions);
  int (*take_ticket)();
};
