/* Tests what the host provides to OpenMP code on an AMD GPU: a heap, locked memory and interop. */
#include "mapping/mapping.h"

void *llvm_omp_target_lock_mem(void *address, size_t size, int device);
void llvm_omp_target_unlock_mem(void *address, int device);

/* LLVM's device runtime takes this memory from a pool that the host has to provide. */
TEST(device_code_can_allocate) {
  enum { TEAMS = 3, WORDS = 500 };
  long sum = 0;
#pragma omp target teams distribute num_teams(TEAMS) reduction(+ : sum)
  for (int team = 0; team < TEAMS; team++) {
    int *words = malloc(WORDS * sizeof *words);
#pragma omp parallel for
    for (int i = 0; i < WORDS; i++)
      words[i] = team + i;
    for (int i = 0; i < WORDS; i++)
      sum += words[i];
    free(words);
  }
  assert_int_equal(sum, TEAMS * (WORDS * (WORDS - 1) / 2) + WORDS * (TEAMS * (TEAMS - 1) / 2));
}

TEST(locked_memory_has_an_address_on_the_gpu) {
  static int value = 1;
  int device = omp_get_default_device();
  int *locked = llvm_omp_target_lock_mem(&value, sizeof value, device);
#pragma omp target is_device_ptr(locked)
  *locked += 2;
  llvm_omp_target_unlock_mem(&value, device);
  assert_int_equal(value, 3);
}

TEST(interop_gives_the_agent_and_a_queue) {
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  assert_string_equal(omp_get_interop_str(object, omp_ipr_fr_name, NULL), "hsa");
  assert_string_equal(omp_get_interop_str(object, omp_ipr_vendor_name, NULL), "amd");
  assert_string_equal(omp_get_interop_type_desc(object, omp_ipr_device), "hsa_agent_t *");
  assert_string_equal(omp_get_interop_type_desc(object, omp_ipr_targetsync), "hsa_queue_t *");
  assert_non_null(omp_get_interop_ptr(object, omp_ipr_device, NULL));
  assert_non_null(omp_get_interop_ptr(object, omp_ipr_targetsync, NULL));
#pragma omp interop destroy(object)
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(device_code_can_allocate),
      cmocka_unit_test(locked_memory_has_an_address_on_the_gpu),
      cmocka_unit_test(interop_gives_the_agent_and_a_queue),
  };
  return cmocka_run_group_tests(tests, prove_device, NULL);
}
