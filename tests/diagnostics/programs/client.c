/* A client of the Offload API, whose counts and bytes test_client.py knows. Usage:
 * diagnostics_client IMAGE CASE */
#include <pthread.h>
#include <string.h>

#include "setup.h"

enum { COUNT = 256, BYTES = COUNT * sizeof(int) };

/* Prints this line for the test, and yields it as a code location. */
#define HERE(what)                                      \
  (printf("line %s:%d %s\n", __FILE__, __LINE__, what), \
   &(ol_code_location_t){__func__, __FILE__, __LINE__, 0})

static struct setup setup;
static ol_device_handle_t host;
static ol_queue_handle_t queues[2];
static int *memory;

static ol_result_t put(ol_queue_handle_t queue, size_t index, int value,
                       ol_code_location_t *where) {
  struct {
    int *to;
    size_t index;
    int value;
  } arguments = {memory, index, value};
  ol_kernel_launch_size_args_t shape = {1, {1, 1, 1}, {1, 1, 1}, 0};
  return olLaunchKernelWithCodeLoc(queue, setup.device, find_kernel(&setup, "put"), &arguments,
                                   sizeof arguments, &shape, where);
}

static bool find_host(ol_device_handle_t device, void *unused) {
  (void)unused;
  ol_device_type_t type;
  check(olGetDeviceInfo(device, OL_DEVICE_INFO_TYPE, sizeof type, &type));
  host = type == OL_DEVICE_TYPE_HOST ? device : host;
  return !host;
}

static void *use_both_queues(void *first) {
  for (size_t i = 0; i < 100; i++)
    check(put(queues[i % 2], (size_t)first + i % 2, 1, NULL));
  return NULL;
}

static void do_nothing(void *unused) { (void)unused; }

static void share_queues(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, use_both_queues, (void *)2);
  use_both_queues(NULL);
  pthread_join(thread, NULL);
  check(olLaunchHostFunction(queues[0], do_nothing, NULL));
  check(olSyncQueue(queues[0]));
  check(olDestroyQueue(queues[1]));
}

static void copy(void) {
  static int values[COUNT];
  ol_queue_handle_t queue = queues[0];
  ol_device_handle_t device = setup.device;
  check(olMemFill(queue, memory, sizeof(int), values, BYTES));
  for (int i = 0; i < 3; i++)
    check(olMemcpyWithCodeLoc(queue, memory, device, values, host, BYTES, HERE("up")));
  check(olMemcpyWithCodeLoc(queue, values, host, memory, device, BYTES, HERE("same")));
  check(put(queue, 0, 5, HERE("kernel")));
  check(olMemcpyWithCodeLoc(queue, values, host, memory, device, BYTES, HERE("changed")));
  check(olSyncQueue(queue));
  if (values[0] != 5 || !olMemcpy(queue, memory, device, values, host, BYTES + 1))
    puts("wrong: the copies");
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  setup = set_up(argv[1]);
  check(olIterateDevices(find_host, NULL));
  for (size_t i = 0; i < 2; i++)
    check(olCreateQueue(setup.device, &queues[i]));
  check(olMemAllocWithCodeLoc(setup.device, OL_ALLOC_TYPE_DEVICE, BYTES, (void **)&memory,
                              HERE("allocation")));
  if (!strcmp(argv[2], "queues"))
    share_queues();
  if (!strcmp(argv[2], "copies"))
    copy();
  if (!strcmp(argv[2], "overrun")) {
    check(put(queues[0], COUNT - 1, 1, HERE("in bounds")));
    check(put(queues[0], COUNT, 1, HERE("out of bounds")));
    check(olMemFree(memory));
  }
  if (!strcmp(argv[2], "abandoned")) {
    for (size_t i = 0; i < 10; i++)
      check(put(queues[0], i, 1, NULL));
    return 0;
  }
  check(olShutDown());
  return 0;
}
