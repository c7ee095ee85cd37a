/* Tests the mapping engine on the CPU device, through a small front end that uses nothing from
 * clang or libomp. Its source locations and names are plain strings. */
#include "support/cases.h"

#include "mapping/construct.h"
#include "mapping/events.h"
#include "mapping/permanent.h"

static struct lt_map_device device;

static struct lt_substring whole_string(const void *text) {
  return (struct lt_substring){(int)strlen(text), text};
}

static struct lt_location locate(const void *file) {
  return (struct lt_location){whole_string(file), whole_string("main"), 7};
}

static const struct lt_source_decoder decoder = {locate, whole_string};

/* Runs a construct of one item, which is named "data". Sets *address to what the engine returns. */
static lt_status run(enum lt_construct_kind kind, struct lt_map_item item, void **address) {
  struct lt_construct construct;
  lt_construct_init(&construct, kind, false, (struct lt_source){&decoder, "app.acc"}, &device);
  item.base = item.begin;
  item.name = "data";
  item.parent = -1;
  *lt_construct_add_item(&construct) = item;
  lt_status error = lt_construct_start(&construct);
  if (!error)
    error = lt_construct_move_data(&construct, address);
  lt_construct_stop(&construct);
  lt_construct_destroy(&construct);
  return error;
}

static struct lt_map_item item_of(void *begin, size_t size, unsigned flags) {
  return (struct lt_map_item){.begin = begin, .size = size, .flags = flags};
}

static int *enter(int *data, size_t size, unsigned flags) {
  void *address = NULL;
  assert_ok(
      run(LT_CONSTRUCT_ENTER_DATA, item_of(data, size, flags | LT_MAP_RETURN_ADDRESS), &address));
  return address;
}

static void exit_data(int *data, size_t size, unsigned flags) {
  assert_ok(run(LT_CONSTRUCT_EXIT_DATA, item_of(data, size, flags), NULL));
}

TEST(data_moves_at_the_first_entry_and_the_last_exit) {
  int value = 1, *copy = enter(&value, sizeof value, LT_MAP_TO);
  assert_ptr_not_equal(copy, &value);
  value = 2;
  assert_ptr_equal(enter(&value, sizeof value, LT_MAP_TO), copy);
  assert_int_equal(*copy, 1);
  *copy = 3;
  exit_data(&value, sizeof value, LT_MAP_FROM);
  assert_int_equal(value, 2);
  exit_data(&value, sizeof value, LT_MAP_FROM);
  assert_int_equal(value, 3);
  assert_int_equal(device.table.mappings.count, 0);
}

TEST(an_update_copies_only_its_section) {
  int cells[6] = {0}, *copy = enter(cells, sizeof cells, LT_MAP_TO);
  memset(cells, 0xff, sizeof cells);
  struct lt_map_item item = item_of(&cells[1], 5 * sizeof(int), LT_MAP_TO);
  item.section =
      &(struct lt_section){.run = sizeof(int), .rank = 1, .dimensions = {{3, 2 * sizeof(int)}}};
  assert_ok(run(LT_CONSTRUCT_UPDATE, item, NULL));
  assert_memory_equal(copy, ((int[]){0, -1, 0, -1, 0, -1}), sizeof cells);
  exit_data(cells, sizeof cells, LT_MAP_DELETE);
}

TEST(an_error_uses_the_front_ends_names_and_locations) {
  int cells[4] = {0};
  enter(cells, 2 * sizeof(int), 0);
  lt_status error = run(LT_CONSTRUCT_ENTER_DATA, item_of(cells, sizeof cells, 0), NULL);
  assert_non_null(error);
  assert_contains(error->text, "cannot map 'data' (16 bytes");
  assert_contains(error->text, "mapped at app.acc:7");
  exit_data(cells, 2 * sizeof(int), 0);
}

static int global, global_on_device, addresses_asked;

static lt_status find_address(const void *name, struct lt_map_device *on, char **out) {
  assert_string_equal(name, "global");
  assert_ptr_equal(on, &device);
  addresses_asked++;
  *out = (char *)&global_on_device;
  return NULL;
}

TEST(a_globals_address_is_asked_for_once_when_it_is_first_needed) {
  struct lt_map_library library = {.find_address = find_address, .name = whole_string};
  assert_ok(
      lt_map_declare_global(&device, &library, "global", &global, sizeof global, &(void *){NULL}));
  assert_int_equal(addresses_asked, 0);
  for (global = 1; global <= 2; global++)
    assert_ok(run(LT_CONSTRUCT_UPDATE, item_of(&global, sizeof global, LT_MAP_TO), NULL));
  assert_int_equal(global_on_device, 2);
  assert_int_equal(addresses_asked, 1);
  lt_map_withdraw_library(&device, &library);
  lt_map_withdraw_orphans(&device);
  assert_int_equal(device.table.mappings.count, 0);
}

static struct lt_text event_log;

static void on_counted(const struct lt_construct *construct) {
  lt_text_add(&event_log, "count=%u ", construct->items->mapping->reference_count);
}

static void on_data_begin(struct lt_data_event *event) {
  static const char *const names[] = {[LT_DATA_ALLOC] = "alloc",
                                      [LT_DATA_TO_DEVICE] = "to",
                                      [LT_DATA_FROM_DEVICE] = "from",
                                      [LT_DATA_DELETE] = "delete"};
  lt_text_add(&event_log, "%s(", names[event->kind]);
}

static void on_data_end(struct lt_data_event *event) {
  lt_text_add(&event_log, "%zu) ", event->size);
}

TEST(events_come_in_order_through_the_installed_table) {
  static const struct lt_map_events events = {
      .counted = on_counted, .data_begin = on_data_begin, .data_end = on_data_end};
  int value = 0;
  lt_map_installed_events = &events;
  enter(&value, sizeof value, LT_MAP_TO);
  exit_data(&value, sizeof value, LT_MAP_FROM);
  lt_map_installed_events = NULL;
  assert_string_equal(lt_text_get(&event_log), "count=1 alloc(4) to(4) count=0 from(4) delete(0) ");
  lt_text_free(&event_log);
}

static bool take_first(struct lt_device *core, void *unused) {
  (void)unused;
  device.core = core;
  return false;
}

static int open_cpu(void **state) {
  (void)state;
  lt_map_table_init(&device.table);
  return lt_devices_visit(1U << LT_FAMILY_CPU, take_first, NULL) || lt_device_open(device.core);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(data_moves_at_the_first_entry_and_the_last_exit),
      cmocka_unit_test(an_update_copies_only_its_section),
      cmocka_unit_test(an_error_uses_the_front_ends_names_and_locations),
      cmocka_unit_test(a_globals_address_is_asked_for_once_when_it_is_first_needed),
      cmocka_unit_test(events_come_in_order_through_the_installed_table),
  };
  return cmocka_run_group_tests(tests, open_cpu, NULL);
}
