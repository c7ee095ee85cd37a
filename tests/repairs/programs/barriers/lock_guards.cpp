// Locks are taken in constructors, in virtual functions and at different depths of a recursion.
// on: sm_90 gfx90a
#include <omp.h>

#include <atomic>

#include "../parts/expect.h"

enum { THREADS = 70 };

#pragma omp begin declare target
struct Mutex {
  virtual void lock() = 0;
  virtual void unlock() = 0;
};

struct OpenMPMutex : Mutex {
  omp_lock_t word;
  OpenMPMutex() { omp_init_lock(&word); }
  void lock() override { omp_set_lock(&word); }
  void unlock() override { omp_unset_lock(&word); }
};

struct SpinMutex : Mutex {
  std::atomic<int> word{0};
  void lock() override {
    for (int expected = 0; !word.compare_exchange_weak(expected, 1);)
      expected = 0;
  }
  void unlock() override { word = 0; }
};

struct Guard {
  Mutex &mutex;
  explicit Guard(Mutex &held) : mutex(held) { mutex.lock(); }
  ~Guard() { mutex.unlock(); }
};

struct Path {
  int steps[6];
};

static Path descend_further(Mutex &mutex, int &count, int depth, Path path);

// Each call has variables of its own, which its callees reach by address.
static int descend(Mutex &mutex, int &count, int depth, int *above) {
  int own[2] = {depth, 0};
  if (depth == 0) {
    Guard guard(mutex);
    count++;
    return ++*above;
  }
  Path path = descend_further(mutex, count, depth, Path{{0, 0, 0, 0, 0, depth}});
  int below = descend(mutex, count, depth - 1, &own[1]);
  return below + own[0] + own[1] + path.steps[0];
}

static Path descend_further(Mutex &mutex, int &count, int depth, Path path) {
  if (depth == 2)
    descend(mutex, count, 0, &path.steps[5]);
  path.steps[0] = 100 * path.steps[5];
  return path;
}
#pragma omp end declare target

int main() {
  int counts[2] = {0}, results[THREADS];
#pragma omp target map(counts) map(from : results)
  {
    OpenMPMutex first;
    SpinMutex second;
    Mutex *mutexes[] = {&first, &second};
#pragma omp parallel num_threads(THREADS)
    {
      int self = omp_get_thread_num(), unused = 0;
      results[self] = descend(*mutexes[self % 2], counts[self % 2], self % 3, &unused);
    }
  }
  int expected[2] = {0};
  for (int self = 0; self < THREADS; self++) {
    OpenMPMutex mutex;
    int unused = 0;
    EXPECT(results[self], descend(mutex, expected[self % 2], self % 3, &unused));
  }
  EXPECT(counts[0], expected[0]);
  EXPECT(counts[1], expected[1]);
  return failures;
}
