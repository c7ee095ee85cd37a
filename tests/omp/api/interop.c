/* Tests the `interop` construct and the properties of its objects. */
#include "omp/api/cuda.h"
#include "omp/suite.h"

enum { NVIDIA = 11 }; /* in OpenMP's Additional Definitions */

static int last_device(void) { return omp_get_num_devices() - 1; }

static long integer_of(omp_interop_t object, omp_interop_property_t property, int expected) {
  int outcome = omp_irc_other;
  long value = omp_get_interop_int(object, property, &outcome);
  assert_int_equal(outcome, expected);
  return value;
}

static void *pointer_of(omp_interop_t object, omp_interop_property_t property, int expected) {
  int outcome = omp_irc_other;
  void *value = omp_get_interop_ptr(object, property, &outcome);
  assert_int_equal(outcome, expected);
  return value;
}

static void an_object_knows_its_device_until_it_is_destroyed(void **state) {
  (void)state;
  omp_interop_t object = omp_interop_none;
  omp_set_default_device(last_device());
#pragma omp interop init(targetsync : object)
  omp_set_default_device(0);
  assert_int_equal(integer_of(object, omp_ipr_device_num, omp_irc_success), last_device());
#pragma omp interop use(object)
#pragma omp interop destroy(object)
  assert_null(object);
  integer_of(object, omp_ipr_device_num, omp_irc_empty);
}

static void the_host_has_no_object(void **state) {
  (void)state;
  omp_interop_t object = &object;
#pragma omp interop init(targetsync : object) device(omp_get_initial_device())
  assert_null(object);
#pragma omp interop use(object)
#pragma omp interop destroy(object)
}

static void an_invalid_query_returns_the_matching_error_code(void **state) {
  (void)state;
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(target : object)
  integer_of(object, omp_ipr_fr_name, omp_irc_type_str);
  integer_of(object, omp_ipr_targetsync, omp_irc_type_ptr);
  pointer_of(object, omp_ipr_device_num, omp_irc_type_int);
  pointer_of(object, omp_ipr_platform, omp_irc_no_value);
  integer_of(object, omp_ipr_first - 1, omp_irc_out_of_range);
  integer_of(object, omp_get_num_interop_properties(object), omp_irc_out_of_range);
  assert_string_equal(omp_get_interop_name(object, omp_ipr_device_context), "device_context");
  assert_string_equal(omp_get_interop_type_desc(object, omp_ipr_device_num), "int");
  assert_null(omp_get_interop_type_desc(object, omp_ipr_platform));
  assert_contains(omp_get_interop_rc_desc(object, omp_irc_type_ptr), "pointer");
#pragma omp interop destroy(object)
}

static void a_construct_waits_for_its_dependences(void **state) {
  (void)state;
  omp_interop_t object = omp_interop_none;
  int value = 0;
#pragma omp target nowait map(value) depend(out : value)
  value = current_place();
#pragma omp interop init(targetsync : object) depend(in : value)
  assert_int_equal(value, expected_place());
#pragma omp target nowait map(value) depend(out : value)
  value = -1;
#pragma omp interop destroy(object) depend(in : value)
  assert_int_equal(value, -1);
#pragma omp taskwait
}

static void the_cpu_device_has_no_foreign_runtime(void **state) {
  (void)state;
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  integer_of(object, omp_ipr_fr_id, omp_irc_no_value);
  assert_null(pointer_of(object, omp_ipr_targetsync, omp_irc_no_value));
  assert_null(pointer_of(object, omp_ipr_device_context, omp_irc_no_value));
#pragma omp interop destroy(object)
}

static void a_gpu_reports_cudas_names_and_its_primary_context(void **state) {
  (void)state;
  struct cuda cuda = cuda_open();
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(target, targetsync : object) device(last_device())
  assert_int_equal(integer_of(object, omp_ipr_fr_id, omp_irc_success), omp_ifr_cuda);
  assert_int_equal(integer_of(object, omp_ipr_vendor, omp_irc_success), NVIDIA);
  assert_string_equal(omp_get_interop_str(object, omp_ipr_fr_name, NULL), "cuda");
  assert_string_equal(omp_get_interop_str(object, omp_ipr_vendor_name, NULL), "nvidia");
  assert_non_null(pointer_of(object, omp_ipr_targetsync, omp_irc_success));

  cu_context primary = NULL;
  cu_device device = (cu_device)integer_of(object, omp_ipr_device, omp_irc_success);
  assert_int_equal(cuda.cuDevicePrimaryCtxRetain(&primary, device), 0);
  assert_ptr_equal(pointer_of(object, omp_ipr_device_context, omp_irc_success), primary);
  assert_int_equal(cuda.cuDevicePrimaryCtxRelease(device), 0);

  /* Programs written for LLVM ask for the device as a pointer. */
  assert_int_equal((intptr_t)pointer_of(object, omp_ipr_device, omp_irc_success), device);
#pragma omp interop destroy(object)
}

/* The simulator runs a stream's work only when something waits for it, so a missing wait cannot
 * pass by luck. */
static void work_on_the_stream_is_ordered_with_regions(void **state) {
  (void)state;
  struct cuda cuda = cuda_open();
  omp_interop_t object = omp_interop_none;
  int values[3] = {0};
#pragma omp target data map(values)
  {
    cu_address on_device = (uintptr_t)omp_get_mapped_ptr(values, 0);
#pragma omp target nowait depend(out : values)
    values[0] = 20;
#pragma omp interop init(targetsync : object) depend(inout : values)
    cu_stream stream = pointer_of(object, omp_ipr_targetsync, omp_irc_success);
    assert_int_equal(cuda.cuCtxSetCurrent(pointer_of(object, omp_ipr_device_context, 0)), 0);
    assert_int_equal(cuda.cuMemcpyDtoDAsync(on_device + 4, on_device, 4, stream), 0);
#pragma omp interop use(object) nowait depend(inout : values)
#pragma omp target nowait depend(inout : values)
    values[1] += 1;
#pragma omp interop use(object) depend(inout : values)
    assert_int_equal(cuda.cuMemcpyDtoDAsync(on_device + 8, on_device + 4, 4, stream), 0);
#pragma omp interop destroy(object)
#pragma omp target
    values[2] += 1;
#pragma omp taskwait
  }
  assert_memory_equal(values, ((int[]){20, 21, 22}), sizeof values);
}

static void count_call(void *calls) { ++*(int *)calls; }

/* Some builds link against LLVM 19's library, which lacks the functions that FIND looks up. */
#define FIND(variable, name, result, ...) \
  result (*(variable))(__VA_ARGS__) = (result (*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, name)
#define FIND_ADD() \
  FIND(add, "ompx_interop_add_completion_callback", int, omp_interop_t, void (*)(void *), void *)

/* No compiler emits these calls yet. The integers in `own` and `kept` are a version, whether the
 * runtime keeps the object (as for `dispatch`), and a thread number. */
static void the_entry_points_of_openmp_6_keep_objects_for_dispatch(void **state) {
  (void)state;
  FIND_ADD();
  FIND(get, "__tgt_interop_get", omp_interop_t, void *, int, long, int, void *, const int *,
       void *);
  FIND(use, "__tgt_interop_use60", int, void *, omp_interop_t, const int *, void *);
  FIND(release, "__tgt_interop_release", int, void *, omp_interop_t, const int *, void *);
  FIND(sync, "__tgt_target_sync", void, void *, int, void *, void *);
  const int own[] = {0, 0, 77}, kept[] = {0, 1, 77};
  omp_interop_t object = get(NULL, 1, -1, 0, NULL, own, NULL),
                implicit = get(NULL, 1, 0, 0, NULL, kept, NULL);
  assert_int_equal(integer_of(object, omp_ipr_device_num, omp_irc_success), 0);
  assert_ptr_not_equal(implicit, object);
  assert_ptr_equal(get(NULL, 1, 0, 0, NULL, kept, NULL), implicit);

  int calls[2] = {0};
  add(object, count_call, &calls[0]);
  add(implicit, count_call, &calls[1]);
  sync(NULL, 78, NULL, NULL);
  assert_memory_equal(calls, ((int[]){0, 0}), sizeof calls);
  sync(NULL, 77, NULL, NULL);
  assert_memory_equal(calls, ((int[]){0, 1}), sizeof calls);
  assert_int_equal(use(NULL, object, own, NULL), omp_irc_success);
  add(object, count_call, &calls[0]);
  assert_int_equal(release(NULL, object, own, NULL), omp_irc_success);
  assert_memory_equal(calls, ((int[]){2, 1}), sizeof calls);
}

static void a_completion_callback_runs_once_at_the_next_use(void **state) {
  (void)state;
  FIND_ADD();
  omp_interop_t object = omp_interop_none;
  int calls = 0;
#pragma omp interop init(targetsync : object)
  assert_int_equal(add(object, count_call, &calls), omp_irc_success);
  assert_int_equal(calls, 0);
#pragma omp interop use(object)
  assert_int_equal(calls, 1);
#pragma omp interop destroy(object)
  assert_int_equal(calls, 1);
}

int main(void) {
  const struct CMUnitTest anywhere[] = {
      cmocka_unit_test(an_object_knows_its_device_until_it_is_destroyed),
      cmocka_unit_test(the_host_has_no_object),
      cmocka_unit_test(an_invalid_query_returns_the_matching_error_code),
      cmocka_unit_test(a_construct_waits_for_its_dependences),
      cmocka_unit_test(a_completion_callback_runs_once_at_the_next_use),
      cmocka_unit_test(the_entry_points_of_openmp_6_keep_objects_for_dispatch),
  };
  const struct CMUnitTest on_cpu[] = {cmocka_unit_test(the_cpu_device_has_no_foreign_runtime)};
  const struct CMUnitTest on_gpu[] = {
      cmocka_unit_test(a_gpu_reports_cudas_names_and_its_primary_context),
      cmocka_unit_test(work_on_the_stream_is_ordered_with_regions),
  };
  int failures = cmocka_run_group_tests(anywhere, prove_device, NULL);
  failures += test_device_is("cpu") ? cmocka_run_group_tests(on_cpu, NULL, NULL)
                                    : cmocka_run_group_tests(on_gpu, NULL, NULL);
  return failures != 0;
}
