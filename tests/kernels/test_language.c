/* test_language PLACE IMAGE: tests kernel.h on one kind of device. PLACE is gcc or clang for
 * the CPU device, double (the simulator) or cuda-any for CUDA, and hsa-simulator or hsa-any for
 * AMD. */
#include <stdio.h>
#include <stdlib.h>

#include "doubles/cuda/control.h"
#include "doubles/kfd/control.h"
#include "harness.h"
#include "images/language.h"

static const char *place;

static bool is_place(const char *name) { return strcmp(place, name) == 0; }
static bool is_on_cpu(void) { return is_place("gcc") || is_place("clang"); }
static bool is_on_hsa(void) { return strstr(place, "hsa-"); }

static bool is_simulated(void) {
  return !is_on_cpu() &&
         (is_on_hsa() ? kfd_double_open(&(kfd_double){0}) : cuda_double_open(&(cuda_double){0}));
}
static size_t volume(ol_dimensions_t size) { return (size_t)size.x * size.y * size.z; }
static size_t items_in(struct shape shape) { return volume(shape.groups) * volume(shape.items); }

static uint32_t along(ol_dimensions_t size, int axis) {
  return axis == 0 ? size.x : axis == 1 ? size.y : size.z;
}

static void runs_where_it_should(void **state) {
  (void)state;
  char label[32];
  OK(olxGetDeviceInfo(device, OLX_DEVICE_INFO_LABEL, sizeof label, label));
  assert_contains(label, is_on_cpu() ? "cpu:" : is_on_hsa() ? "hsa:" : "cuda:");
  uint32_t *target = allocate(sizeof *target);
  LAUNCH("where", line(1, 1), target);
  assert_int_equal(*target, is_on_cpu() ? place[0] : is_on_hsa() ? 'A' : 'N');
  if (is_on_cpu())
    return;
  kfd_double simulator = {0};
  assert_true(kfd_double_open(&simulator) || !is_place("hsa-simulator"));
  if (simulator.count && is_on_hsa())
    assert_int_equal(simulator.count(KFD_DOUBLE_DISPATCHES, KFD_DOUBLE_ALL_DEVICES), 1);
  if (is_on_hsa())
    return;
  cuda_double control = {0};
  assert_true(cuda_double_open(&control) || !is_place("double"));
  if (control.count)
    assert_int_equal(control.count(CUDA_DOUBLE_LAUNCHES, CUDA_DOUBLE_ALL_DEVICES), 1);
}

/* ---- Ids ---- */

static const struct shape shapes[] = {
    {{1, 1, 1}, {1, 1, 1}, 0},   {{7, 1, 1}, {13, 1, 1}, 0}, {{3, 5, 1}, {8, 7, 1}, 0},
    {{2, 3, 4}, {5, 4, 3}, 0},   {{1, 9, 2}, {1, 1, 6}, 0},  {{2, 1, 1}, {1024, 1, 1}, 0},
    {{11, 5, 3}, {16, 4, 2}, 0}, /* enough to be spread over threads */
};

enum { SHAPES = sizeof shapes / sizeof *shapes };

static void check_view(const struct view *view, const struct shape *shape, size_t place_in_grid) {
  for (int axis = 0; axis < 3; axis++) {
    size_t items = along(shape->items, axis), groups = along(shape->groups, axis);
    size_t global = place_in_grid % (groups * items);
    place_in_grid /= groups * items;
    assert_int_equal(view->local_id[axis], global % items);
    assert_int_equal(view->group_size[axis], items);
    assert_int_equal(view->group_id[axis], global / items);
    assert_int_equal(view->group_count[axis], groups);
    assert_int_equal(view->global_id[axis], global);
    assert_int_equal(view->global_size[axis], groups * items);
  }
}

static void ids_hold_with_and_without_a_barrier(void **state) {
  (void)state;
  for (int waits = 0; waits < 2; waits++)
    for (size_t s = 0; s < SHAPES; s++) {
      struct {
        struct view *views;
        bool waits;
      } arguments = {allocate(items_in(shapes[s]) * sizeof(struct view)), waits};
      LAUNCH("look", shapes[s], arguments);
      for (size_t i = 0; i < items_in(shapes[s]); i++)
        check_view(&arguments.views[i], &shapes[s], i);
    }
}

static void each_item_runs_once(void **state) {
  (void)state;
  for (size_t s = 0; s < SHAPES; s++) {
    size_t count = items_in(shapes[s]);
    uint32_t *visits = allocate((count + 1) * sizeof *visits);
    LAUNCH("visit", shapes[s], visits);
    for (size_t i = 0; i <= count; i++)
      assert_int_equal(visits[i], i < count);
  }
}

static void bounds_leave_items_out(void **state) {
  (void)state;
  static const int boxes[][3] = {{13, 7, 5}, {1000, 1000, 1000}, {5, 3, 2}, {0, 9, 9},
                                 {-1, 9, 9}, {9, -4, 9},         {9, 9, 0}};
  const struct shape shape = {{4, 3, 3}, {5, 3, 2}, 0};
  for (size_t b = 0; b < sizeof boxes / sizeof *boxes; b++) {
    const int *box = boxes[b];
    struct {
      uint32_t *visits;
      size_t x;
      int y;
      uint16_t z;
    } arguments = {allocate(items_in(shape) * sizeof(uint32_t)), (size_t)box[0] + 1, box[1],
                   (uint16_t)box[2]};
    LAUNCH("visit_box", shape, arguments);
    for (int i = 0; i < (int)items_in(shape); i++)
      assert_int_equal(arguments.visits[i],
                       i % 20 < box[0] && i / 20 % 9 < box[1] && i / 180 < box[2]);
  }
}

struct cells_and_count {
  uint32_t *cells;
  uint32_t count;
};

static void an_id_may_be_asked_for_late(void **state) {
  (void)state;
  struct cells_and_count arguments = {allocate(2000 * sizeof(uint32_t)), 1500};
  LAUNCH("ask_late", line(200, 10), arguments);
  for (uint32_t i = 0; i < 2000; i++)
    assert_int_equal(arguments.cells[i], i < 1500 ? 0 : i % 10);
}

/* ---- Parameters and names ---- */

static void structs_arrive_by_value(void **state) {
  (void)state;
  enum { ITEMS = 3 };
  struct {
    char first;
    struct colour colour;
    record entry;
    double *out;
    struct colour last;
  } arguments = {
      1, {2, 3, 4}, {5, 6.5, {[4] = -7}}, allocate(8 * ITEMS * sizeof(double)), {.blue = 8}};
  char unaligned[1 + sizeof arguments];
  memcpy(unaligned + 1, &arguments, sizeof arguments);
  OK(try_launch(kernel("structs"), line(1, ITEMS), unaligned + 1, sizeof arguments));
  const double expected[] = {1, 2, 3, 4, 5, 6.5, -7, 8};
  for (int i = 0; i < 8 * ITEMS; i++)
    assert_true(arguments.out[i] == expected[i / ITEMS]);

  const olx_parameter_t layout[] = {{0, 1}, {1, 3}, {8, 32}, {40, 8}, {48, 3}};
  olx_parameter_t reported[5];
  OK(olxGetKernelInfo(kernel("structs"), OLX_KERNEL_INFO_PARAMETERS, sizeof reported, reported));
  assert_memory_equal(reported, layout, sizeof layout);
}

static void declarators_mean_what_they_do_in_c(void **state) {
  (void)state;
  int16_t *shorts = memcpy(allocate(8), (int16_t[]){-1, 0, 0, 5}, 8);
  float *floats = memcpy(allocate(12), (float[]){0, 6, 7}, 12);
  struct {
    int64_t *out;
    void *bytes;
    enum season season;
    bool flag;
    uintptr_t opaque;
    int16_t *rows;
    float *array, *named;
    unsigned long long wide;
    uintptr_t indirect;
  } arguments = {allocate(9 * sizeof(int64_t)),
                 shorts,
                 AUTUMN,
                 true,
                 4096,
                 shorts,
                 floats,
                 floats,
                 1ull << 60,
                 8192};
  LAUNCH("declarators", line(1, 1), arguments);
  const int64_t expected[] = {-1, AUTUMN, 1, 4096, 5, 6, 7, 1ll << 60, 8192};
  assert_memory_equal(arguments.out, expected, sizeof expected);
}

static void thirty_two_parameters_keep_their_order(void **state) {
  (void)state;
  struct {
    int *out;
    int values[31];
  } arguments = {.out = allocate(sizeof arguments.values)};
  for (int i = 0; i < 31; i++)
    arguments.values[i] = i * i + 1;
  LAUNCH("most", line(1, 1), arguments);
  assert_memory_equal(arguments.out, arguments.values, sizeof arguments.values);
}

uint32_t tally = 5; /* exported */

static bool take_host(ol_device_handle_t candidate, void *host) {
  ol_device_type_t type;
  OK(olGetDeviceInfo(candidate, OL_DEVICE_INFO_TYPE, sizeof type, &type));
  *(ol_device_handle_t *)host = candidate;
  return type != OL_DEVICE_TYPE_HOST;
}

static uint32_t read_tally(ol_program_handle_t owner) {
  ol_device_handle_t host = NULL;
  ol_symbol_handle_t variable = NULL;
  void *address = NULL;
  uint32_t value = 0;
  OK(olIterateDevices(take_host, (void *)&host));
  OK(olGetSymbol(owner, "tally", OL_SYMBOL_KIND_GLOBAL_VARIABLE, &variable));
  OK(olGetSymbolInfo(variable, OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS, sizeof address,
                     (void *)&address));
  OK(olMemcpy(NULL, &value, host, address, device, sizeof value));
  return value;
}

static void each_copy_binds_to_its_own_names(void **state) {
  (void)state;
  assert_ptr_equal(dlsym(RTLD_DEFAULT, "tally"), &tally);
  ol_program_handle_t twin = load_program();
  OK(try_launch(kernel("index"), line(1, 1), NULL, 0));
  OK(try_launch(kernel("remove"), line(1, 1), NULL, 0));
  assert_int_equal(read_tally(program), 111);
  assert_int_equal(read_tally(twin), 100);
  assert_int_equal(tally, 5);
  OK(olDestroyProgram(twin));
}

/* ---- Group memory and barriers ---- */

static void check_rotation(struct shape shape, uint32_t words) {
  enum { TURNS = 3 };
  struct {
    uint32_t *out;
    uint32_t turns, words;
  } arguments = {allocate(items_in(shape) * sizeof(uint32_t)), TURNS, words};
  shape.group_memory = words * sizeof(uint32_t);
  LAUNCH("rotate", shape, arguments);
  size_t size = volume(shape.items);
  for (size_t i = 0; i < items_in(shape); i++)
    assert_int_equal(arguments.out[i], i - i % size + (i + TURNS) % size);
}

static void barriers_order_group_memory(void **state) {
  (void)state;
  for (size_t s = 0; s < SHAPES; s++)
    check_rotation(shapes[s], (uint32_t)volume(shapes[s].items));
  check_rotation((struct shape){{2, 2, 1}, {8, 16, 8}, 0}, 1024);
}

static void dynamic_memory_reaches_the_limit(void **state) {
  (void)state;
  uint64_t most = 0;
  OK(olxGetKernelInfo(kernel("rotate"), OLX_KERNEL_INFO_MAX_DYNAMIC_SHARED_MEMORY, sizeof most,
                      &most));
  uint32_t least = is_on_hsa() ? 49152 : 65536; /* AMD's 64 KiB include the static memory */
  assert_true(most >= least);
  check_rotation(line(3, 64), least / sizeof(uint32_t));
  check_rotation(line(3, 64), (uint32_t)(most / sizeof(uint32_t)));
}

enum { DROP_GROUPS = 12, DROP_ITEMS = 96 };

static uint8_t rounds_stayed(size_t group, size_t item) {
  switch (group) {
  case 0: /* nobody waits */
    return 0;
  case 1:
    return item == DROP_ITEMS - 1 ? 3 : 0;
  case 2:
    return item == 0 ? 3 : 0;
  case 3: /* the first to wait is in a later row, and leaves before the rest */
    return item < 40 ? 0 : item == 40 ? 1 : 4;
  default:
    return (uint8_t)((item * item + group * 3 + item / 7) % 5);
  }
}

static void items_that_leave_do_not_hold_up_the_rest(void **state) {
  (void)state;
  enum { COUNT = DROP_GROUPS * DROP_ITEMS };
  struct {
    uint32_t *out;
    uint8_t *stays;
  } arguments = {allocate(COUNT * sizeof(uint32_t)), allocate(COUNT)};
  for (size_t i = 0; i < COUNT; i++)
    arguments.stays[i] = rounds_stayed(i / DROP_ITEMS, i % DROP_ITEMS);
  const struct shape shape = {{2, 3, 2}, {8, 6, 2}, 0};
  LAUNCH("drop_out", shape, arguments);
  for (size_t i = 0; i < COUNT; i++) {
    size_t group = i / DROP_ITEMS, expected = 0;
    for (size_t round = 1; round <= arguments.stays[i]; round++)
      for (size_t other = 0; other < DROP_ITEMS; other++)
        expected +=
            group + (rounds_stayed(group, other) < round ? rounds_stayed(group, other) : round);
    assert_int_equal(arguments.out[i], expected);
  }
}

static void items_beyond_the_bounds_count_as_gone(void **state) {
  (void)state;
  struct cells_and_count arguments = {allocate(1280 * sizeof(uint32_t)), 1000};
  LAUNCH("mirror_part", line(20, 64), arguments);
  for (uint32_t i = 0; i < 1280; i++)
    assert_int_equal(arguments.cells[i], i < 960 ? i ^ 63 : i < 1000 ? 1959 - i : 0);
}

static void private_state_survives_a_barrier(void **state) {
  (void)state;
  struct {
    double *out;
    uint32_t stride;
  } arguments = {allocate(200 * sizeof(double)), 7};
  LAUNCH("keep_private", line(2, 100), arguments);
  for (int i = 0; i < 200; i++)
    assert_true(arguments.out[i] == 1.5 * i + 1);
}

/* ---- Atomics ---- */

/* `rounds` is how many items had each number from 0 to 63. The sums are exact even in a float. */
#define DEFINE_CHECK(name, type)                                             \
  static void check_##name(const char *kernel_name, struct shape shape) {    \
    __typeof__(type) *cells = allocate(CELLS * sizeof(type));                \
    cells[CELL_MIN] = cells[CELL_MAX] = 20;                                  \
    LAUNCH(kernel_name, shape, cells);                                       \
    size_t rounds = items_in(shape) / 64;                                    \
    bool is_signed = (type) - 1 < 1;                                         \
    assert_true(cells[CELL_SUM] == (type)(rounds * 2016));                   \
    assert_true(cells[CELL_MIN] == (type)(is_signed ? -5 : 0));              \
    assert_true(cells[CELL_MAX] == (type)(is_signed ? 58 : -1));             \
    assert_true(cells[CELL_SWAPPED] + cells[CELL_TAKEN] == cells[CELL_SUM]); \
    assert_true(cells[CELL_COUNTED] == (type)(rounds * 128));                \
    assert_true(cells[CELL_STORED] == 9);                                    \
  }
ATOMIC_TYPES(DEFINE_CHECK)

static void atomics_work_on_global_memory(void **state) {
  (void)state;
  /* The CPU gets enough groups for its threads to collide. The simulators are slow, and run groups
   * on only one thread. */
  uint32_t groups = is_simulated() ? 3 : is_on_cpu() ? 4000 : 100;
#define CHECK_GLOBAL(name, type) check_##name("global_" #name, line(groups, 64));
  ATOMIC_TYPES(CHECK_GLOBAL)
}

static void atomics_work_on_group_memory(void **state) {
  (void)state;
#define CHECK_GROUP(name, type) check_##name("group_" #name, line(1, 128));
  ATOMIC_TYPES(CHECK_GROUP)
}

static void atomics_change_bits(void **state) {
  (void)state;
  uint64_t *cells = allocate(43 * sizeof *cells), touched = (1ull << 40) - 1;
  cells[0] = 1ull << 35;
  cells[1] = UINT64_MAX;
  LAUNCH("bits", line(5, 8), cells);
  assert_int_equal(cells[0], touched);
  assert_int_equal(cells[1], ~touched);
  assert_int_equal(cells[2], touched - 1);
  for (int i = 0; i < 40; i++)
    assert_int_equal(cells[3 + i], i == 35 ? 1ull << 35 : 0);
}

static void a_fence_publishes_to_other_groups(void **state) {
  (void)state;
  enum { COUNT = 200 * 100 };
  uint32_t *cells = allocate((2 + COUNT) * sizeof *cells);
  uint32_t *arguments[] = {cells, cells + 1, cells + 2};
  LAUNCH("publish", line(200, 100), arguments);
  assert_int_equal(cells[1], COUNT / 2 * (COUNT - 1));
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  place = argv[1];
  if (!choose_device(argv[2]))
    return 1;
  const struct CMUnitTest tests[] = {
      TEST(runs_where_it_should),
      TEST(ids_hold_with_and_without_a_barrier),
      TEST(each_item_runs_once),
      TEST(bounds_leave_items_out),
      TEST(an_id_may_be_asked_for_late),
      TEST(structs_arrive_by_value),
      TEST(declarators_mean_what_they_do_in_c),
      TEST(thirty_two_parameters_keep_their_order),
      TEST(each_copy_binds_to_its_own_names),
      TEST(barriers_order_group_memory),
      TEST(dynamic_memory_reaches_the_limit),
      TEST(items_that_leave_do_not_hold_up_the_rest),
      TEST(items_beyond_the_bounds_count_as_gone),
      TEST(private_state_survives_a_barrier),
      TEST(atomics_work_on_global_memory),
      TEST(atomics_work_on_group_memory),
      TEST(atomics_change_bits),
      TEST(a_fence_publishes_to_other_groups),
  };
  return cmocka_run_group_tests_name(place, tests, NULL, NULL);
}
