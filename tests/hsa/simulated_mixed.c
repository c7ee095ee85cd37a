/* Tests two different AMD GPUs, two different NVIDIA GPUs and the CPU in one process. */
#include "hsa/support.h"

static const struct {
  const char *label, *member;
} devices[] = {{"cuda:0", "sm_80 cubin"},
               {"hsa:0", "gfx90a code object"},
               {"cuda:1", "sm_90 cubin"},
               {"hsa:1", "gfx908 code object"},
               {"cpu:0", " ELF"}};

static char last_message[256];

static void remember(olx_log_level_t level, const char *message, void *unused) {
  (void)level, (void)unused;
  snprintf(last_message, sizeof last_message, "%s", message);
}

static struct image begin_mixed(void) {
  setenv("KFD_DOUBLE_DEVICES", "gfx90a,gfx908", 1);
  setenv("CUDA_DOUBLE_DEVICES", "sm_80,sm_90", 1);
  setenv("LIGHTER_LOG", "info", 1);
  OK(olxSetLogCallback(remember, NULL));
  OK(olInit());
  return read_image_at(HSA_IMAGE_DIR "/mixed.wrapper");
}

/* `expected` has an x for each GPU that has a context or a queue, in the order of `devices`. */
static void check_started(const char *expected) {
  assert_true(cuda_double_open(&driver));
  char started[5] = "";
  for (size_t i = 0; i < 4; i++)
    started[i] = (i % 2 ? counted(KFD_DOUBLE_QUEUES, (int)i / 2)
                        : driver.count(CUDA_DOUBLE_CONTEXTS_CREATED, (int)i / 2))
                     ? 'x'
                     : '-';
  assert_string_equal(started, expected);
}

COLD_TEST(each_device_gets_its_image_and_starts_only_when_used) {
  static const char *const started[] = {"----", "x---", "xx--", "xxx-", "xxxx"};
  struct image bundle = begin_mixed();
  assert_string_equal(labels_fitting(bundle), "cuda:0 cuda:1 hsa:0 hsa:1 cpu:0");
  for (size_t i = 0; i < LENGTH(devices); i++) {
    check_started(started[i]);
    use(devices[i].label, bundle);
    assert_contains(last_message, devices[i].member);
    check_device_works();
  }
  OK(olShutDown());
}

/* Each device appends a digit, and hands the number on through its own queue or the next one's. */
static void check_chain(ol_alloc_type_t type, size_t size, bool pushes) {
  struct image bundle = read_image_at(HSA_IMAGE_DIR "/mixed.wrapper");
  unsigned char *bytes = noise(size, 3), *back = malloc(size);
  memset(bytes, 0, sizeof(uint32_t));
  ol_device_handle_t from = find_device("host");
  ol_queue_handle_t from_queue = NULL;
  void *source = bytes;
  for (uint32_t i = 0; i < LENGTH(devices); i++) {
    use(devices[i].label, bundle);
    void *target = allocate(type, size);
    if (from_queue && pushes)
      OK(olMemcpy(from_queue, target, device, source, from, size));
    if (from_queue)
      OK(olWaitEvents(queue, &(ol_event_handle_t){new_event(from_queue)}, 1));
    if (!from_queue || !pushes)
      OK(olMemcpy(queue, target, device, source, from, size));
    OK(append(queue, target, i + 1));
    from = device, from_queue = queue, source = target;
  }
  OK(olSyncQueue(queue));
  download(back, source, size);
  memcpy(bytes, &(uint32_t){12345}, sizeof(uint32_t));
  assert_memory_equal(back, bytes, size);
  free(back);
  free(bytes);
}

COLD_TEST(copies_and_events_cross_between_vendors) {
  begin_mixed();
  for (ol_alloc_type_t type = 0; type < OL_ALLOC_TYPE_LAST; type++) {
    check_chain(type, 100, type % 2);
    check_chain(type, MIB + 3, !(type % 2));
  }
  OK(olShutDown());
}

COLD_TEST(both_vendors_can_register_one_range) {
  static uint32_t cell;
  struct image bundle = begin_mixed();
  for (uint32_t i = 0; i < 2; i++) {
    void *pinned;
    use(devices[i].label, bundle);
    OK(olMemRegister(device, &cell, sizeof cell, 0, &pinned));
    OK(append(NULL, pinned, i + 1));
  }
  assert_int_equal(cell, 12);
  OK(olShutDown());
}

COLD_TEST(nvidia_code_never_loads_hsa) {
  begin_mixed();
  struct image image = read_image("sm_90.cubin");
  use(labels_fitting(image), image);
  check_device_works();
  assert_false(is_loaded(HSA_LIBRARY));
  assert_int_equal(counted(KFD_DOUBLE_PROBES, KFD_DOUBLE_ALL_DEVICES), 0);
}

COLD_TEST(amd_code_never_loads_cuda) {
  begin_mixed();
  struct image image = image_named("gfx908");
  use(labels_fitting(image), image);
  check_device_works();
  assert_false(is_loaded("libcuda.so.1"));
  check_started("---x");
}
