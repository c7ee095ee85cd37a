// A collapsed nest that is not rectangular runs its iterations, even if there are none.
#include "../parts/expect.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

// Counts the iterations of a nest on the device, on the host's threads, and alone.
#define COMPARE(...)                                                                         \
  do {                                                                                       \
    int device = 0, host = 0, serial = 0;                                                    \
    PRAGMA(omp target teams distribute parallel for collapse(2) num_teams(2) thread_limit(8) \
               reduction(+ : device))                                                        \
    __VA_ARGS__ device++;                                                                    \
    PRAGMA(omp parallel for collapse(2) num_threads(2) reduction(+ : host))                  \
    __VA_ARGS__ host++;                                                                      \
    __VA_ARGS__ serial++;                                                                    \
    EXPECT(device, serial);                                                                  \
    EXPECT(host, serial);                                                                    \
  } while (0)

template <class Index> static void check(Index first) {
  for (Index end = first + 4, limit = 1; limit < 11; limit += 2) {
    COMPARE(for (Index i = first; i < end; i++) for (Index j = i; j < limit; j++));
    COMPARE(for (Index i = first; i < end; i++) for (Index j = limit; j <= i; j++));
    COMPARE(for (Index i = first; i < end; i++) for (Index j = limit; j > i; j--));
  }
}

int main() {
  check<int>(-2);
  check<int>(3);
  check<unsigned>(3);
  check<unsigned long>(3);
  return failures;
}
