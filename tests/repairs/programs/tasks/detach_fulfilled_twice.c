// An event may be fulfilled only once.
// on: sm_90 gfx90a
// levels: -O2
// stops: an event that is already fulfilled
#include <omp.h>

int main(void) {
#pragma omp target
  {
    omp_event_handle_t event;
#pragma omp task detach(event)
    omp_fulfill_event(event);
    omp_fulfill_event(event);
  }
}
