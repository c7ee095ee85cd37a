/* Tests launches on an AMD GPU: hidden arguments, stacks, ordering and faults. These tests also run
 * on real hardware. */
#include "hsa/support.h"

static void check_launch_state(ol_kernel_launch_size_args_t shape) {
  struct launch_state *seen = allocate(OL_ALLOC_TYPE_HOST, sizeof *seen);
  OK(launch(NULL, "read_hidden_arguments", seen, shape));
  const uint32_t groups[] = {shape.NumGroups.x, shape.NumGroups.y, shape.NumGroups.z},
                 items[] = {shape.GroupSize.x, shape.GroupSize.y, shape.GroupSize.z};
  for (int axis = 0; axis < 3; axis++) {
    assert_int_equal(seen->groups[axis], groups[axis]);
    assert_int_equal(seen->items[axis], items[axis]);
    assert_int_equal(seen->grid[axis], groups[axis] * items[axis]);
    assert_int_equal(seen->remainders[axis], 0);
    assert_int_equal(seen->offsets[axis], 0);
  }
  assert_int_equal(seen->dimensions, shape.Dimensions);
  assert_int_equal(seen->group_memory, shape.DynSharedMemory);
  assert_int_not_equal(seen->queue, 0);
  assert_int_equal(seen->queue, seen->queue_register);
}

/* The upload first leaves other bytes in the part of the ring buffer that the arguments then use.
 */
TEST(hidden_arguments_describe_the_launch) {
  upload(allocate(OL_ALLOC_TYPE_DEVICE, KIB), memset((char[KIB]){0}, 0xff, KIB), KIB);
  check_launch_state((ol_kernel_launch_size_args_t){3, {2, 3, 4}, {5, 6, 7}, 1000});
  check_launch_state((ol_kernel_launch_size_args_t){2, {1, 2, 1}, {3, 1, 1}, 4});
  check_launch_state((ol_kernel_launch_size_args_t){1, {3, 1, 1}, {65, 1, 1}, 8});
}

TEST(a_grid_of_more_than_32_bits_is_refused) {
  FAILS(INVALID_SIZE, "4294967296 work items along x",
        launch(queue, "number_points", NULL, in_line(1 << 24, 256)));
  check_device_works();
}

/* Runs a kernel on an array in which each item has its own number modulo `below`, and returns that
 * array. */
enum { ITEMS = 2 * 70 };
static const uint32_t *run_on_numbers(const char *name, uint32_t below) {
  uint32_t *values = allocate(OL_ALLOC_TYPE_HOST, ITEMS * sizeof *values);
  for (uint32_t i = 0; i < ITEMS; i++)
    values[i] = i % below;
  OK(launch(NULL, name, values, in_line(2, ITEMS / 2)));
  return values;
}

TEST(each_item_has_its_own_private_memory) {
  const uint32_t *values = run_on_numbers("use_table", TABLE_WORDS);
  for (uint32_t i = 0; i < ITEMS; i++)
    assert_int_equal(values[i], i * i);
}

TEST(a_recursive_kernel_gets_a_stack) {
  enum { DEEPEST = 60 };
  const uint32_t *values = run_on_numbers("recurse", DEEPEST);
  for (uint32_t i = 0; i < ITEMS; i++)
    assert_int_equal(values[i], i % DEEPEST * (i % DEEPEST + 1) / 2);
}

/* There are more launches than a hardware queue has packets, and many times more than a stream has
 * steps. */
TEST(a_queue_wraps_around) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell), expected = 0;
  for (uint32_t i = 0; i < 5000; i++)
    expected = hash_step(queue, cell, expected, i);
  OK(olSyncQueue(queue));
  assert_int_equal(read_cell(cell), expected);
}

TEST(arguments_last_until_their_kernel_has_run) {
  struct {
    uint32_t *cell;
    struct large_argument large_argument;
  } arguments = {allocate(OL_ALLOC_TYPE_DEVICE, sizeof(uint32_t)), {{0}}};
  uint32_t expected = 0;
  if (simulator.hold)
    simulator.hold(50);
  for (uint32_t i = 0; i < 300; i++) {
    arguments.large_argument.words[0] = i;
    arguments.large_argument.words[LENGTH(arguments.large_argument.words) - 1] = i << 16;
    OK(olLaunchKernel(queue, device, kernel("take_large_argument"), &arguments, sizeof arguments,
                      &one_item));
    expected = 31 * expected + i + (i << 16);
  }
  OK(olSyncQueue(queue));
  assert_int_equal(read_cell(arguments.cell), expected);
}

/* Copies run on other engines than kernels, and there are more queues here than hardware ones. */
TEST(kernels_and_copies_of_many_queues_keep_their_order) {
  enum { QUEUES = 7, ROUNDS = 20 };
  ol_queue_handle_t queues[QUEUES];
  uint32_t *cells = allocate(OL_ALLOC_TYPE_DEVICE, sizeof(uint32_t[QUEUES][2]));
  uint32_t *pinned = allocate(OL_ALLOC_TYPE_HOST, sizeof(uint32_t[QUEUES]));
  uint32_t expected[QUEUES] = {0};
  for (size_t i = 0; i < QUEUES; i++)
    queues[i] = new_queue();
  for (uint32_t step = 0; step < QUEUES * ROUNDS; step++) {
    size_t i = step % QUEUES;
    uint32_t *first = cells + 2 * i, *second = first + 1;
    expected[i] = hash_step(queues[i], first, expected[i], step);
    OK(olMemcpy(queues[i], second, device, first, device, sizeof *first));
    expected[i] = hash_step(queues[i], second, expected[i], step + 1);
    OK(olMemcpy(queues[i], &pinned[i], host, second, device, sizeof *first));
    OK(olMemcpy(queues[i], first, device, &pinned[i], host, sizeof *first));
  }
  for (size_t i = 0; i < QUEUES; i++)
    OK(olSyncQueue(queues[i]));
  assert_memory_equal(pinned, expected, sizeof expected);
}

TEST(a_running_kernel_sees_the_host_and_holds_up_no_other_queue) {
  ol_queue_handle_t busy = new_queue();
  atomic_uint *finish = start_spinning_kernel(busy);
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  OK(append(queue, cell, 3));
  OK(olSyncQueue(queue));
  assert_int_equal(read_cell(cell), 3);
  assert_false(is_empty(busy));
  *finish = 1;
  OK(olSyncQueue(busy));
}

/* Only a lower bound is checked, which no load on the machine can break. */
TEST(the_time_between_events_covers_the_kernel_between_them) {
  ol_event_handle_t start, end;
  int64_t nanoseconds;
  OK(olxCreateTimedEvent(queue, &start));
  atomic_uint *finish = start_spinning_kernel(queue);
  OK(olxCreateTimedEvent(queue, &end));
  usleep(20000);
  *finish = 1;
  OK(olxGetElapsedTime(start, end, &nanoseconds));
  assert_true(nanoseconds > 10000000);
}

TEST(a_trap_is_an_error_that_names_the_kernel) {
  FAILS(BACKEND_FAILURE, "hsa:0: a trap, as from abort or a failed assertion",
        launch(NULL, "trap", NULL, one_item));
  FAILS(BACKEND_FAILURE, "in the kernel \"trap\"", launch(queue, "trap", NULL, one_item));
}

TEST(a_memory_fault_is_an_error_that_names_the_page_and_the_kernel) {
  atomic_int calls = 0;
  OK(append(queue, (uint32_t *)0x3010, 0));
  OK(olLaunchHostFunction(queue, count, &calls));
  FAILS(BACKEND_FAILURE, "hsa:0: memory fault on the page at 0x3000", olSyncQueue(queue));
  FAILS(BACKEND_FAILURE, "in the kernel \"append\"", olSyncQueue(queue));
  assert_int_equal(calls, 0);
}
