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

/* Runs a region on each device in the arguments. With none, runs two on the default device, which
 * shows that no message is printed twice. */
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

enum { THREADS = 16 };
static pthread_barrier_t start;

static void *run_after_barrier(void *device) {
  pthread_barrier_wait(&start);
  puts(place_of_region((int)(intptr_t)device));
  return NULL;
}

/* Many threads make the process's first use of the runtime at once, on devices 0 and 1. */
SCENARIO(concurrent_first_use) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&start, NULL, THREADS);
  for (intptr_t i = 0; i < THREADS; i++)
    CHECK(!pthread_create(&threads[i], NULL, run_after_barrier, (void *)(i % 2)));
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}

SCENARIO(count_and_run) { printf("%d devices, %s\n", omp_get_num_devices(), place_of_region(0)); }
