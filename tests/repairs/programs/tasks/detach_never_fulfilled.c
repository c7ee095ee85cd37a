// A wait for an event that nothing fulfils is an error, also while other threads are at a barrier.
// on: sm_90 gfx90a
// levels: -O2
// stops: no thread is left that could fulfil the event
#include <omp.h>

int main(void) {
#pragma omp target parallel num_threads(3)
#pragma omp single
  {
    omp_event_handle_t event;
#pragma omp task detach(event)
    {
    }
  }
}
