/* Tests which code object each simulated AMD GPU is given, and what happens when it is loaded. */
#include "hsa/support.h"

static void check_runs(const char *label, struct image image, const char *built_as) {
  char seen[32];
  use(label, image);
  download(seen, address_of(variable(program, "built_as")), sizeof seen);
  assert_string_equal(seen, built_as);
  check_device_works();
}

static void check_refused(const char *label, const char *name, const char *cause) {
  struct image image = image_named(name);
  FAILS(INVALID_BINARY, cause,
        olCreateProgram(find_device(label), image.bytes, image.size, &program));
}

static struct image begin_with_bundle(const char *gpus, const char *fitting) {
  setenv("KFD_DOUBLE_DEVICES", gpus, 1);
  struct image bundle = read_image_at(HSA_IMAGE_DIR "/amd.wrapper");
  OK(olInit());
  assert_string_equal(labels_fitting(bundle), fitting);
  return bundle;
}

COLD_TEST(each_agent_gets_the_member_that_suits_it_best) {
  struct image bundle =
      begin_with_bundle("gfx90a,gfx90a:sramecc,gfx908,gfx906,gfx942,gfx900,gfx1100",
                        "hsa:0 hsa:1 hsa:2 hsa:3 hsa:4 hsa:5");
  check_runs("hsa:0", bundle, "gfx90a");
  check_runs("hsa:1", bundle, "sramecc");
  check_runs("hsa:2", bundle, "gfx908");
  check_runs("hsa:3", bundle, "generic");
  check_runs("hsa:4", bundle, "gfx942-v5"); /* and not gfx9-4-generic */
}

COLD_TEST(xnack_on_chooses_another_member) {
  setenv("HSA_XNACK", "1", 1);
  check_runs("hsa:0", begin_with_bundle("gfx90a", "hsa:0"), "xnack");
}

COLD_TEST(generic_code_runs_on_each_processor_of_its_family) {
  setenv("KFD_DOUBLE_DEVICES", "gfx942", 1);
  OK(olInit());
  check_runs("hsa:0", image_named("generic-9-4"), "generic-9-4");
}

COLD_TEST(an_incompatible_image_is_explained_and_starts_no_gpu) {
  OK(olInit());
  check_refused("hsa:0", "xnack", "gfx90a:xnack+ code object: it needs xnack");
  check_refused("hsa:0", "sramecc", "gfx90a:sramecc+ code object: it needs sramecc");
  check_refused("hsa:0", "gfx908", "gfx90a:sramecc-:xnack-): gfx908 code object: ");
  check_refused("hsa:0", "generic", "gfx9-generic code object: ");
  check_refused("hsa:0", "v4", "version 4");
  assert_int_equal(counted(KFD_DOUBLE_QUEUES, 0), 0);
}

/* The runtime's loader would crash on most of these. */
TEST(a_truncated_code_object_is_refused) {
  struct image image = own_image();
  for (size_t size = 1; size < image.size; size += 97)
    FAILS(INVALID_BINARY, "", olCreateProgram(device, image.bytes, size, &program));
}

TEST(damaged_metadata_is_refused) {
  struct image image = image_named("gfx90a");
  char *key = memmem(image.bytes, image.size, ".kernarg_segment_size", 21);
  assert_non_null(key);
  key[21] = (char)0xc3; /* true, in place of a number */
  FAILS(INVALID_BINARY, "cannot read the kernels' metadata",
        olCreateProgram(device, image.bytes, image.size, &program));
}

TEST(an_undefined_variable_fails_the_load) {
  struct image image = image_named("undefined");
  FAILS(LINK_FAILURE, "VARIABLE_UNDEFINED",
        olCreateProgram(device, image.bytes, image.size, &program));
}

COLD_TEST(constructors_and_destructors_run_once_and_by_priority) {
  OK(olInit());
  use("hsa:0", image_named("constructors"));
  uint32_t *final_history = allocate(OL_ALLOC_TYPE_HOST, sizeof *final_history);
  upload(address_of(variable(program, "final_history")), (void *)&final_history,
         sizeof final_history);
  assert_int_equal(read_cell(address_of(variable(program, "history"))), 12);
  OK(olDestroyProgram(program));
  assert_int_equal(*final_history, 1234);
}

TEST(a_kernel_runs_only_in_the_shape_that_it_requires) {
  use("hsa:0", image_named("fixed-shape"));
  uint32_t *cell = allocate(OL_ALLOC_TYPE_HOST, sizeof *cell);
  FAILS(INVALID_SIZE, "groups of 64 x 2 x 1 items, not 64 x 1 x 1",
        launch(NULL, "fixed_shape", cell, in_line(1, 64)));
  OK(launch(NULL, "fixed_shape", cell,
            (ol_kernel_launch_size_args_t){2, {1, 1, 1}, {64, 2, 1}, 0}));
  assert_int_equal(*cell, 7);
}
