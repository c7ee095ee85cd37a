// Whatever waits for a task with `detach` also waits for its event, whoever fulfils that.
// on: sm_90 gfx90a
// flags: -fopenmp-version=52
#include <omp.h>
#include <stdint.h>

#include "../parts/expect.h"

enum { THREADS = 70 };

static void by_the_same_thread(void) {
  int steps = 0, settings = 0;
#pragma omp target map(steps, settings)
  {
    omp_event_handle_t first, second, third;
    int a, b;
    omp_set_num_threads(3);
#pragma omp task detach(first) depend(out : a) shared(steps)
    steps = 1;
#pragma omp task depend(in : a) shared(steps, settings) untied
    {
      steps = steps * 10 + 4;
#pragma omp taskyield
      settings = omp_get_max_threads();
    }
    omp_set_num_threads(5);
#pragma omp taskwait depend(in : a) depend(out : b) nowait
#pragma omp task depend(in : b) shared(steps)
    steps = steps * 10 + 5;
    steps = steps * 10 + 2;
#pragma omp task shared(steps)
    {
      steps = steps * 10 + 3;
      omp_fulfill_event(first);
    }
#pragma omp taskwait
#pragma omp task detach(second) depend(out : a) if (0)
    {
    }
#pragma omp task detach(third) depend(inout : omp_all_memory) shared(steps)
    {
      omp_fulfill_event(third);
      steps = steps * 10 + 7;
    }
    steps = steps * 10 + 6;
    omp_fulfill_event(second);
  }
  EXPECT(steps, 1234567);
  EXPECT(settings, 3);
}

static void unordered_dependences(void) {
  int steps = 0;
#pragma omp target map(steps)
  {
    omp_event_handle_t event;
    int a, b, c;
#pragma omp task detach(event) depend(out : a) depend(inoutset : c)
    {
    }
#pragma omp task depend(in : a) depend(mutexinoutset : b) shared(steps)
    steps = steps * 10 + 2;
#pragma omp task depend(mutexinoutset : b) depend(inoutset : c) shared(steps)
    {
      omp_fulfill_event(event);
      steps = steps * 10 + 1;
    }
  }
  EXPECT(steps, 12);
}

#pragma omp begin declare target
static void publish(uintptr_t *slot, omp_event_handle_t event) {
#pragma omp atomic write seq_cst
  *slot = event;
}

/* Takes long enough that a thread which did not wait would get ahead. */
static void fulfil(uintptr_t *slot, int *is_fulfilled) {
  uintptr_t event = 0;
  for (int polls = 0; !event || polls < 20; polls++) {
#pragma omp atomic read seq_cst
    event = *slot;
  }
  *is_fulfilled = 1;
  omp_fulfill_event((omp_event_handle_t)event);
}
#pragma omp end declare target

enum wait { TASKWAIT, TASKGROUP, DEPEND, UNDEFERRED, INCLUDED, IN_TASK, TASKLOOP, BARRIER, WAITS };

/* Each even thread waits for its neighbour, which is in the same warp. */
static void by_another_thread(enum wait wait) {
  uintptr_t slots[THREADS] = {0};
  int is_fulfilled[THREADS] = {0}, seen = 0;
#pragma omp target parallel num_threads(THREADS) map(slots, is_fulfilled) reduction(+ : seen)
  {
    int self = omp_get_thread_num(), *flag = &is_fulfilled[self & ~1], value = 0;
    uintptr_t *slot = &slots[self & ~1];
    omp_event_handle_t event;
    if (self % 2) {
      fulfil(slot, flag);
    } else if (wait == TASKGROUP) {
#pragma omp taskgroup
#pragma omp task
#pragma omp task detach(event)
      publish(slot, event);
      value = *flag;
    } else if (wait == TASKLOOP) {
#pragma omp taskloop
      for (int i = 0; i < 1; i++) {
#pragma omp task detach(event)
        publish(slot, event);
      }
      value = *flag;
    } else if (wait == IN_TASK || wait == INCLUDED) {
#pragma omp task shared(value) final(wait == INCLUDED)
      {
#pragma omp task detach(event) depend(out : *flag)
        publish(slot, event);
#pragma omp task depend(in : *flag) shared(value)
        value = *flag;
        if (wait == IN_TASK) {
#pragma omp taskwait
        }
        value *= *flag;
      }
#pragma omp taskwait
    } else {
#pragma omp task detach(event) depend(out : *flag)
      publish(slot, event);
      if (wait == TASKWAIT) {
#pragma omp taskwait
        value = *flag;
      } else if (wait == DEPEND) {
#pragma omp taskwait depend(in : *flag)
        value = *flag;
      } else {
#pragma omp task depend(in : *flag) shared(value) if (wait == BARRIER)
        value = *flag;
      }
    }
    if (wait == BARRIER) {
#pragma omp barrier
    }
    seen += value;
  }
  int pairs = THREADS / 2;
  EXPECT(seen * WAITS + wait, pairs * WAITS + wait);
}

/* Thread 1 needs a task that thread 0 can run only while it waits to reduce. */
static void at_the_end_of_a_region(void) {
  int results[2] = {0};
#pragma omp target teams num_teams(2) thread_limit(128) map(results)
  {
    uintptr_t slots[3] = {0};
    int flags[3] = {0}, seen = 0, threads = 0;
    omp_set_num_threads(2);
#pragma omp parallel reduction(+ : threads)
    {
      omp_event_handle_t event;
      int self = omp_get_thread_num();
#pragma omp task detach(event) depend(out : flags[self])
      publish(&slots[self], event);
      if (self == 0) {
#pragma omp task depend(in : flags[0])
        fulfil(&slots[1], &flags[1]);
#pragma omp task detach(event) depend(out : flags[2])
        publish(&slots[2], event);
#pragma omp task depend(in : flags[2])
        seen = flags[2];
      } else {
        fulfil(&slots[0], &flags[0]);
#pragma omp taskwait
        fulfil(&slots[2], &flags[2]);
      }
      threads++;
    }
    results[omp_get_team_num()] = seen + threads;
  }
  EXPECT(results[0], 3);
  EXPECT(results[1], 3);
}

int main(void) {
  by_the_same_thread();
  unordered_dependences();
  for (enum wait wait = 0; wait < WAITS; wait++)
    by_another_thread(wait);
  at_the_end_of_a_region();
  return failures;
}
