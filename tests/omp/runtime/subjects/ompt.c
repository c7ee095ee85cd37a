/* An OMPT tool that prints its events, and scenarios that cause them. SUBJECT_TOOL chooses the
 * callbacks: plain, emi, slow or nested. The slow tool pauses while it initialises itself, a device
 * or an image. The nested tool calls the runtime from each callback. */
#include <dlfcn.h>
#include <omp-tools.h>
#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "subject.h"

enum { MAX_DEVICES = 8, REGION_MARK = 0xa11, OPERATION_MARK = 0xb22 };
static const char *const endpoints[] = {"", "begin", "end", "beginend"};
static const char *const operations[] = {"",       "alloc",     "to",          "from",
                                         "delete", "associate", "disassociate"};
static atomic_bool is_initialized[MAX_DEVICES], is_loaded[MAX_DEVICES];
static const void *host_data, *device_data;
static ompt_id_t current_region;

static bool is_slow(void) { return is_word(getenv("SUBJECT_TOOL"), "slow"); }

static void pause_if_slow(void) {
  for (int i = 0; is_slow() && i < 2000; i++)
    sched_yield();
}

static void on_submit_interrupt(ompt_id_t region, ompt_id_t operation, unsigned teams) {
  (void)region, (void)operation, (void)teams;
  raise(SIGINT);
}

/* The slow tool also calls the runtime from inside its callback, as some real tools do. */
static void pause_and_allocate(int device) {
  pause_if_slow();
  if (is_slow())
    omp_target_free(omp_target_alloc(8, device), device);
}

static void on_initialize(int device, const char *type, ompt_device_t *handle,
                          ompt_function_lookup_t lookup, const char *documentation) {
  (void)documentation;
  CHECK(type && *type && handle && device < MAX_DEVICES);
  CHECK(!lookup || !lookup("ompt_start_trace"));
  printf("initialize %d\n", device);
  pause_and_allocate(device);
  is_initialized[device] = true;
}

static void on_finalize(int device) { printf("finalize %d\n", device); }

static void on_load(int device, const char *file, int64_t offset, void *address, size_t size,
                    void *on_host, void *on_device, uint64_t module) {
  (void)file, (void)offset, (void)address, (void)on_device, (void)module;
  CHECK(size > 4 && !memcmp(on_host, "\177ELF", 4));
  printf("load %d\n", device);
  pause_and_allocate(device);
  is_loaded[device] = true;
}

static void on_unload(int device, uint64_t module) {
  (void)module;
  printf("unload %d\n", device);
}

/* Whether the address is in this program, which has all the constructs and calls. */
static bool is_ours(const void *caller) {
  Dl_info theirs, ours;
  return dladdr(caller, &theirs) && dladdr(endpoints, &ours) && theirs.dli_fbase == ours.dli_fbase;
}

static const char *name_of(const void *address) {
  return !address ? "null" : address == host_data ? "host" : address == device_data ? "copy" : "?";
}

static void print_operation(ompt_target_data_op_t kind, const void *from, int from_device,
                            const void *to, int to_device, size_t size, const void *caller) {
  CHECK(kind <= ompt_target_data_disassociate && is_ours(caller));
  if (kind == ompt_target_data_alloc)
    device_data = to;
  printf("%s %s@%d %s@%d %zu\n", operations[kind], name_of(from), from_device, name_of(to),
         to_device, size);
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_id_t region, const void *caller) {
  CHECK(task && is_ours(caller) && region &&
        (endpoint == ompt_scope_end) == (region == current_region));
  current_region = endpoint == ompt_scope_begin ? region : 0;
  printf("%s construct %d on %d\n", endpoints[endpoint], kind, device);
}

static void on_data(ompt_id_t region, ompt_id_t operation, ompt_target_data_op_t kind, void *from,
                    int from_device, void *to, int to_device, size_t size, const void *caller) {
  CHECK(operation && (!current_region || region == current_region));
  print_operation(kind, from, from_device, to, to_device, size, caller);
}

static void on_submit(ompt_id_t region, ompt_id_t operation, unsigned teams) {
  CHECK(operation && region == current_region);
  printf("submit %u\n", teams);
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                          ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *region,
                          const void *caller) {
  (void)target_task;
  CHECK(task && is_ours(caller) && (endpoint == ompt_scope_begin || region->value == REGION_MARK));
  region->value = REGION_MARK;
  current_region = endpoint == ompt_scope_begin;
  printf("%s construct %d on %d\n", endpoints[endpoint], kind, device);
}

/* What a tool stores at the begin endpoint must still be there at the end endpoint. */
static void check_marks(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_id_t *operation) {
  CHECK(!current_region || region->value == REGION_MARK);
  CHECK(endpoint != ompt_scope_end || *operation == OPERATION_MARK);
  *operation = OPERATION_MARK;
  printf("%s ", endpoints[endpoint]);
}

static void on_data_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task,
                        ompt_data_t *region, ompt_id_t *operation, ompt_target_data_op_t kind,
                        void *from, int from_device, void *to, int to_device, size_t size,
                        const void *caller) {
  (void)target_task;
  check_marks(endpoint, region, operation);
  print_operation(kind, from, from_device, to, to_device, size, caller);
}

static void on_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_id_t *operation,
                          unsigned teams) {
  check_marks(endpoint, region, operation);
  printf("submit %u\n", teams);
}

static _Thread_local int this_device;

static void on_target_slow(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                           ompt_data_t *task, ompt_id_t region, const void *caller) {
  (void)kind, (void)endpoint, (void)task, (void)region, (void)caller;
  CHECK(is_initialized[device]);
  this_device = device;
}

static void on_submit_slow(ompt_id_t region, ompt_id_t operation, unsigned teams) {
  (void)region, (void)operation, (void)teams;
  CHECK(is_loaded[this_device]);
}

/* The call from inside the callback must not change the return address of the operation. */
static void on_data_nested(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task,
                           ompt_data_t *region, ompt_id_t *operation, ompt_target_data_op_t kind,
                           void *from, int from_device, void *to, int to_device, size_t size,
                           const void *caller) {
  (void)target_task, (void)region, (void)from, (void)from_device, (void)to, (void)to_device,
      (void)size;
  CHECK(is_ours(caller) && (endpoint != ompt_scope_end || *operation == (uintptr_t)caller));
  *operation = (uintptr_t)caller;
  CHECK(omp_target_is_present(endpoints, omp_get_initial_device()));
  if (endpoint == ompt_scope_end)
    puts(operations[kind]);
}

static int start(ompt_function_lookup_t lookup, int host, ompt_data_t *data) {
  (void)host, (void)data;
  pause_if_slow();
  ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
#define SET(event, callback) set(ompt_callback_##event, (ompt_callback_t)(callback))
  SET(device_initialize, on_initialize);
  SET(device_finalize, on_finalize);
  SET(device_load, on_load);
  SET(device_unload, on_unload);
  if (is_word(getenv("SUBJECT_TOOL"), "emi")) {
    SET(target_emi, on_target_emi);
    SET(target_data_op_emi, on_data_emi);
    SET(target_submit_emi, on_submit_emi);
  } else if (is_word(getenv("SUBJECT_TOOL"), "nested")) {
    SET(target_data_op_emi, on_data_nested);
  } else if (is_word(getenv("SUBJECT_TOOL"), "interrupt")) {
    SET(target_submit, on_submit_interrupt);
  } else if (is_slow()) {
    SET(target, on_target_slow);
    SET(target_submit, on_submit_slow);
  } else {
    SET(target, on_target);
    SET(target_data_op, on_data);
    SET(target_submit, on_submit);
  }
  return 1;
}

static void stop(ompt_data_t *data) {
  (void)data;
  puts("stop");
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t tool = {start, stop, {0}};
  (void)version, (void)runtime;
  return getenv("SUBJECT_TOOL") ? &tool : NULL;
}

static int values[6];

SCENARIO(ompt_region) {
  host_data = values;
#pragma omp target teams num_teams(3) map(values)
  values[omp_get_team_num()] = 1;
  CHECK(values[0] == 1);
}

SCENARIO(ompt_data) {
  host_data = values;
#pragma omp target enter data map(alloc : values)
#pragma omp target update to(values[0 : 2]) nowait
#pragma omp taskwait
#pragma omp target exit data map(release : values)
}

SCENARIO(ompt_deferred_copy) {
  int *buffer = omp_target_alloc(sizeof values, 0);
  CHECK(!omp_target_memcpy_async(buffer, values, 8, 0, 0, 0, omp_get_initial_device(), 0, NULL));
#pragma omp taskwait
  omp_target_free(buffer, 0);
  CHECK(buffer); /* keeps the last call from being a jump */
}

SCENARIO(ompt_routines) {
  host_data = values;
  int host = omp_get_initial_device(), *buffer = omp_target_alloc(sizeof values, 0);
  CHECK(!omp_target_memcpy(buffer, values, 8, 0, 0, 0, host));
  CHECK(!omp_target_memcpy(values, buffer, 4, 0, 0, host, 0));
  CHECK(omp_target_memset(buffer, 0, 12, 0));
  CHECK(!omp_target_associate_ptr(values, buffer, sizeof values, 0, 0));
  CHECK(!omp_target_disassociate_ptr(values, 0));
  omp_target_free(buffer, 0);
}
