/* Scenarios that count devices and run regions on them. */
#include <link.h>
#include <omp.h>
#include <pthread.h>

#include "subject.h"

int __tgt_print_device_info(long device);

const char *place_of_region(int device) {
  int is_host = -1;
#pragma omp target device(device) map(from : is_host)
  is_host = omp_is_initial_device();
  CHECK(is_host == 0 || is_host == 1);
  return is_host ? "host" : "device";
}

SCENARIO(idle) {}

SCENARIO(count) { printf("%d\n", omp_get_num_devices()); }

SCENARIO(list) {
  for (int device = 0; device < omp_get_num_devices(); device++)
    CHECK(__tgt_print_device_info(device));
}

/* On each device named, or twice on the default device, which shows that nothing is said twice. */
SCENARIO(run) {
  for (int i = 0; !*arguments && i < 2; i++)
    puts(place_of_region(omp_get_default_device()));
  for (; *arguments; arguments++)
    puts(place_of_region(number_in(*arguments)));
}

SCENARIO(run_on_each) {
  for (int device = 0; device < omp_get_num_devices(); device++)
    puts(place_of_region(device));
}

static int print_object(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  puts(object->dlpi_name);
  return 0;
}

SCENARIO(run_and_list_libraries) {
  puts(place_of_region(0));
  dl_iterate_phdr(print_object, NULL);
}

enum { CROWD = 16 };
static pthread_barrier_t start;

static void *join_in(void *device) {
  pthread_barrier_wait(&start);
  puts(place_of_region((int)(intptr_t)device));
  return NULL;
}

/* Many threads make the process's first use of the runtime at once, on devices 0 and 1. */
SCENARIO(crowd) {
  pthread_t threads[CROWD];
  pthread_barrier_init(&start, NULL, CROWD);
  for (intptr_t i = 0; i < CROWD; i++)
    CHECK(!pthread_create(&threads[i], NULL, join_in, (void *)(i % 2)));
  for (int i = 0; i < CROWD; i++)
    pthread_join(threads[i], NULL);
}

SCENARIO(count_and_run) { printf("%d devices, %s\n", omp_get_num_devices(), place_of_region(0)); }
