/* Tests programs, symbols and launches. */
#include "ol/harness.h"

#include <stdio.h>

static void check_grid(ol_queue_handle_t on, ol_kernel_launch_size_args_t shape) {
  ol_dimensions_t groups = shape.NumGroups, items = shape.GroupSize;
  uint32_t total = groups.x * groups.y * groups.z * items.x * items.y * items.z;
  uint32_t *points = allocate(OL_ALLOC_TYPE_MANAGED, (total + 1) * sizeof *points);
  OK(olLaunchKernel(on, device, kernel("number_points"), (void *)&points, sizeof(void *), &shape));
  OK(olSyncQueue(queue));
  for (uint32_t i = 0; i < total; i++)
    assert_int_equal(points[i], i + 1);
  assert_int_equal(points[total], 0);
}

TEST(each_point_of_a_grid_runs_once) {
  const ol_kernel_launch_size_args_t shapes[] = {
      {1, {9, 1, 1}, {1024, 1, 1}, 0}, {2, {4, 11, 1}, {7, 3, 1}, 0}, {3, {3, 2, 5}, {2, 9, 4}, 0}};
  for (size_t i = 0; i < LENGTH(shapes); i++) {
    check_grid(queue, shapes[i]);
    check_grid(NULL, shapes[i]);
  }
}

static void check_rotation(uint64_t bytes) {
  enum { GROUPS = 3, ITEMS = 128 };
  struct append_arguments arguments = {
      allocate(OL_ALLOC_TYPE_HOST, sizeof(uint32_t[GROUPS][ITEMS])),
      (uint32_t)(bytes / sizeof(uint32_t))};
  for (uint32_t i = 0; i < GROUPS * ITEMS; i++)
    arguments.cell[i] = i;
  ol_kernel_launch_size_args_t shape = {1, {GROUPS, 1, 1}, {ITEMS, 1, 1}, bytes};
  OK(olLaunchKernel(NULL, device, kernel("rotate"), &arguments, sizeof arguments, &shape));
  for (uint32_t i = 0; i < GROUPS * ITEMS; i++)
    assert_int_equal(arguments.cell[i], i / ITEMS * ITEMS + (i + 1) % ITEMS);
}

TEST(group_memory_works_up_to_the_reported_limit) {
  uint64_t declared, most, in_all;
  GET(olxGetKernelInfo, kernel("rotate"), OLX_KERNEL_INFO_STATIC_SHARED_MEMORY, declared);
  GET(olxGetKernelInfo, kernel("rotate"), OLX_KERNEL_INFO_MAX_DYNAMIC_SHARED_MEMORY, most);
  GET(olGetDeviceInfo, device, OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE, in_all);
  assert_int_equal(declared + most, in_all);
  check_rotation(512);
  check_rotation(64 * KIB);
  check_rotation(most);
  ol_kernel_launch_size_args_t shape = {1, {1, 1, 1}, {1, 1, 1}, most + 1};
  FAILS(INVALID_SIZE, "group memory",
        olLaunchKernel(queue, device, kernel("rotate"), &shape, 16, &shape));
}

struct terms {
  int8_t tiny;
  double *sum;
  int16_t small;
  double wide;
  int8_t last;
};

TEST(arguments_need_every_parameter_but_no_padding) {
  struct terms terms[2] = {{-1, allocate(OL_ALLOC_TYPE_HOST, sizeof(double)), -300, 0.5, 0}};
  size_t exact = offsetof(struct terms, last) + 1, sizes[] = {exact, sizeof *terms, sizeof terms};
  for (size_t i = 0; i < LENGTH(sizes); i++) {
    terms->last++;
    OK(olLaunchKernel(NULL, device, kernel("add_up"), terms, sizes[i], &one_item));
    assert_true(*terms->sum == -300.5 + terms->last);
  }
  FAILS(INVALID_ARGUMENT, "take 33 bytes, but 32",
        olLaunchKernel(NULL, device, kernel("add_up"), terms, exact - 1, &one_item));
}

TEST(a_kernel_describes_its_parameters) {
  const olx_parameter_t wanted[] = {{0, 1}, {8, 8}, {16, 2}, {24, 8}, {32, 1}};
  olx_parameter_t parameters[LENGTH(wanted)];
  uint32_t number, most_items;
  GET(olxGetKernelInfo, kernel("add_up"), OLX_KERNEL_INFO_PARAMETERS, parameters);
  assert_memory_equal(parameters, wanted, sizeof wanted);
  GET(olxGetKernelInfo, kernel("add_up"), OLX_KERNEL_INFO_NUM_PARAMETERS, number);
  assert_int_equal(number, LENGTH(wanted));
  GET(olxGetKernelInfo, kernel("idle"), OLX_KERNEL_INFO_NUM_PARAMETERS, number);
  assert_int_equal(number, 0);
  GET(olxGetKernelInfo, kernel("idle"), OLX_KERNEL_INFO_MAX_WORK_GROUP_SIZE, most_items);
  assert_int_equal(most_items, 1024);
}

TEST(a_launch_can_take_pointers_to_values) {
  double *sum = allocate(OL_ALLOC_TYPE_HOST, sizeof *sum);
  void *values[] = {&(int8_t){1}, (void *)&sum, &(int16_t){20}, &(double){300}, &(int8_t){-4}};
  ol_symbol_handle_t add_up = kernel("add_up");
  OK(olxLaunchKernel(queue, device, add_up, values, LENGTH(values), &one_item));
  OK(olxLaunchKernel(queue, device, kernel("idle"), NULL, 0, &one_item));
  OK(olSyncQueue(queue));
  assert_true(*sum == 317);
  FAILS(INVALID_ARGUMENT, "has 5 parameters",
        olxLaunchKernel(NULL, device, add_up, values, 4, &one_item));
  values[3] = NULL;
  FAILS(INVALID_NULL_POINTER, "Arguments[3]",
        olxLaunchKernel(NULL, device, add_up, values, 5, &one_item));
}

TEST(the_suggested_group_size_can_be_launched) {
  size_t items = 0;
  OK(olCalculateOptimalOccupancy(device, kernel("number_points"), 0, &items));
  check_grid(queue, (ol_kernel_launch_size_args_t){1, {2, 1, 1}, {(uint32_t)items, 1, 1}, 0});
}

TEST(the_suggested_group_size_leaves_room_for_group_memory) {
  uint64_t most;
  size_t items = 0;
  GET(olxGetKernelInfo, kernel("rotate"), OLX_KERNEL_INFO_MAX_DYNAMIC_SHARED_MEMORY, most);
  OK(olCalculateOptimalOccupancy(device, kernel("rotate"), KIB, &items));
  assert_in_range(items, 1, most / KIB);
}

TEST(an_ordinary_function_runs_as_one_item_only) {
  use("cpu:0", read_image("cpu.so"));
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell), number;
  ol_symbol_handle_t ordinary = kernel("ordinary");
  OK(olLaunchKernel(NULL, device, ordinary, (void *)&cell, sizeof(void *), &one_item));
  ol_kernel_launch_size_args_t two = {1, {2, 1, 1}, {1, 1, 1}, 0};
  FAILS(UNSUPPORTED, "kernel.h",
        olLaunchKernel(NULL, device, ordinary, (void *)&cell, sizeof(void *), &two));
  FAILS(UNSUPPORTED, "kernel.h",
        olxGetKernelInfo(ordinary, OLX_KERNEL_INFO_NUM_PARAMETERS, sizeof number, &number));
  assert_int_equal(read_cell(cell), 1);
}

TEST(each_program_has_its_own_variables) {
  uint32_t *ours = address_of(variable(program, "primes")), seen[4];
  uint32_t *theirs = address_of(variable(new_program(), "primes"));
  ol_kernel_launch_size_args_t four = {1, {1, 1, 1}, {4, 1, 1}, 0};
  OK(olMemFill(NULL, ours, sizeof *ours, &(uint32_t){11}, sizeof *ours));
  OK(olLaunchKernel(NULL, device, kernel("square_primes"), NULL, 0, &four));
  download(seen, ours, sizeof seen);
  assert_memory_equal(seen, ((uint32_t[]){121, 9, 25, 49}), sizeof seen);
  download(seen, theirs, sizeof seen);
  assert_memory_equal(seen, ((uint32_t[]){2, 3, 5, 7}), sizeof seen);
}

TEST(symbols_are_found_by_name_and_kind) {
  ol_symbol_handle_t primes = variable(program, "primes"), none;
  ol_symbol_kind_t kind;
  size_t size;
  assert_ptr_equal(variable(program, "primes"), primes);
  GET(olGetSymbolInfo, primes, OL_SYMBOL_INFO_KIND, kind);
  GET(olGetSymbolInfo, primes, OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE, size);
  assert_true(kind == OL_SYMBOL_KIND_GLOBAL_VARIABLE && size == 16);
  FAILS(NOT_FOUND, "no kernel named \"primes\"",
        olGetSymbol(program, "primes", OL_SYMBOL_KIND_KERNEL, &none));
  FAILS(NOT_FOUND, "no variable named \"idle\"",
        olGetSymbol(program, "idle", OL_SYMBOL_KIND_GLOBAL_VARIABLE, &none));
  FAILS(SYMBOL_KIND, "is a kernel",
        olGetSymbolInfoSize(kernel("idle"), OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS, &size));
  FAILS(SYMBOL_KIND, "is a variable", olLaunchKernel(queue, device, primes, NULL, 0, &one_item));
  FAILS(SYMBOL_KIND, "is a variable", olxLaunchKernel(queue, device, primes, NULL, 0, &one_item));
  FAILS(SYMBOL_KIND, "is a variable", olCalculateOptimalOccupancy(device, primes, 0, &size));
  FAILS(SYMBOL_KIND, "is a variable",
        olxGetKernelInfoSize(primes, OLX_KERNEL_INFO_PARAMETERS, &size));
}

TEST(an_image_may_be_unaligned_and_short_lived) {
  struct image image = own_image();
  unsigned char *copy = noise(image.size + 1, 0);
  memcpy(copy + 1, image.bytes, image.size);
  OK(olCreateProgram(device, copy + 1, image.size, &program));
  memset(copy, 0, image.size + 1);
  check_device_works();
  free(copy);
}

TEST(destroying_a_program_lets_its_launches_finish) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_HOST, sizeof *cell);
  for (uint32_t digit = 1; digit <= 3; digit++)
    OK(append(queue, cell, digit));
  OK(olDestroyProgram(program));
  assert_int_equal(*cell, 123);
}

static void check_refused(struct image image, const char *cause) {
  bool valid = true;
  ol_program_handle_t none = NULL;
  OK(olIsValidBinary(device, image.bytes, image.size, &valid));
  FAILS(INVALID_BINARY, cause, olxCheckBinary(device, image.bytes, image.size));
  FAILS(INVALID_BINARY, cause, olCreateProgram(device, image.bytes, image.size, &none));
  assert_false(valid || none);
}

TEST(a_bad_image_is_refused_with_the_cause) {
  struct image elf = read_image("cpu.so"), garbage = {noise(999, 1), 999};
  check_refused((struct image){elf.bytes, 100}, "cut short");
  check_refused((struct image){elf.bytes, 0}, "empty");
  check_refused(garbage, "no known format");
  FAILS(INVALID_BINARY, "no known format",
        olxIterateCompatibleDevices(garbage.bytes, garbage.size, add_label, NULL));
  free(garbage.bytes);
}

TEST(an_image_for_another_device_is_refused_with_both_names) {
  struct image foreign = read_image(backend == ON_CPU ? "ptx" : "cpu.so");
  char refusal[32];
  snprintf(refusal, sizeof refusal, "no image fits %s", family->first_label);
  check_refused(foreign, refusal);
  check_refused(foreign, backend == ON_CPU ? "sm_80 PTX: " : " ELF: ");
}

TEST(a_good_image_is_valid_for_its_devices_only) {
  struct image image = own_image();
  struct labels fitting = {0};
  bool on_device = false, on_host = true;
  OK(olxCheckBinary(device, image.bytes, image.size));
  OK(olIsValidBinary(device, image.bytes, image.size, &on_device));
  OK(olIsValidBinary(host, image.bytes, image.size, &on_host));
  assert_true(on_device && !on_host);
  OK(olxIterateCompatibleDevices(image.bytes, image.size, add_label, &fitting));
  assert_contains(fitting.text, family->first_label);
  assert_null(strstr(fitting.text, backend == ON_CPU ? "cuda" : "cpu"));
  assert_null(strstr(fitting.text, "host"));
}
