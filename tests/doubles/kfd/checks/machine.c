/* Tests the simulated machine's topology, and the simulator's settings and controls. */
#include "client.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#define NODES "/sys/class/kfd/kfd/topology/nodes"
#define assert_fails(call, error) assert_true((call) == -1 && errno == (error))

static void assert_target(int gpu, const char *expected) {
  hsa_isa_t isa;
  char name[128];
  OK(hsa_agent_get_info(gpus[gpu].agent, HSA_AGENT_INFO_ISA, &isa));
  OK(hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name));
  assert_string_equal(name + strlen("amdgcn-amd-amdhsa--"), expected);
}

static void unlike_gpus_are_listed(void) {
  start();
  assert_int_equal(gpu_count, 3);
  assert_target(0, "gfx90a:sramecc+:xnack-");
  assert_target(1, "gfx906:sramecc-:xnack-");
  assert_target(2, "gfx1030");
  size_t size;
  uint32_t units;
  OK(hsa_amd_memory_pool_get_info(gpus[1].pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &size));
  OK(hsa_agent_get_info(gpus[1].agent, (int)HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &units));
  assert_int_equal(size, 64 << 20);
  assert_int_equal(units, 12);
}

static void xnack_can_be_switched_on(void) {
  start();
  assert_target(0, "gfx90a:sramecc-:xnack+");
}

static void one_gpu_can_forbid_xnack(void) {
  start();
  assert_target(0, "gfx90a:sramecc-:xnack-");
}

static void an_apu_says_so_and_shares_its_memory(void) {
  enum { IS_APU = 2 };
  start();
  uint8_t apu[8] = {0}, discrete[8] = {0};
  if (!rocr_is_old()) {
    OK(hsa_agent_get_info(gpus[0].agent, (int)MEMORY_PROPERTIES, apu));
    OK(hsa_agent_get_info(gpus[1].agent, (int)MEMORY_PROPERTIES, discrete));
    assert_int_equal(apu[0], IS_APU);
    assert_int_equal(discrete[0], 0);
  }
  unsigned *memory = allocate(gpus[0], BYTES), *back = allocate_shared(BYTES);
  assert_int_equal(memory[1], POISON);
  memory[1] = 7;
  finish(copy(back, memory, BYTES, NULL));
  assert_int_equal(back[1], 7);
}

static void there_may_be_no_gpu(void) {
  start();
  assert_int_equal(gpu_count, 0);
}

static void the_device_may_be_missing(void) {
  struct stat status;
  assert_fails(stat("/dev/kfd", &status), ENOENT);
  assert_fails(access("/dev/kfd", F_OK), ENOENT);
  assert_int_equal(hsa_init(), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
}

static void the_device_may_be_forbidden(void) {
  assert_int_equal(access("/dev/kfd", F_OK), 0);
  assert_fails(access("/dev/kfd", R_OK | W_OK), EACCES);
  assert_fails(open("/dev/kfd", O_RDWR), EACCES);
  assert_int_equal(hsa_init(), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
}

static void a_forbidden_render_node_stops_rocr(void) {
  assert_fails(open("/dev/dri/renderD129", O_RDWR), EACCES);
  assert_int_equal(hsa_init(), HSA_STATUS_ERROR_OUT_OF_RESOURCES);
}

static void a_missing_render_node_hides_its_gpu(void) {
  start();
  assert_int_equal(gpu_count, 1);
  assert_target(0, "gfx908:sramecc-:xnack-");
}

static void probing_opens_nothing(void) {
  assert_int_equal(control.count(KFD_DOUBLE_PROBES, EVERY), 0);
  struct stat status;
  assert_true(stat("/dev/kfd", &status) == 0 && S_ISCHR(status.st_mode));
  assert_true(lstat(NODES "/2/", &status) == 0 && S_ISDIR(status.st_mode));
  assert_fails(faccessat(AT_FDCWD, NODES "/3", F_OK, AT_EACCESS), ENOENT);
  assert_fails(open(NODES "/1/gpu_id", O_WRONLY), EACCES);

  struct dirent **names;
  assert_int_equal(scandir(NODES, &names, NULL, alphasort), 5);
  assert_string_equal(names[4]->d_name, "2");
  for (int i = 0; i < 5; i++)
    free(names[i]);
  free((void *)names);

  DIR *folder = opendir(NODES);
  int descriptor = folder ? dirfd(folder) : -1;
  if (descriptor < 0)
    abort();
  char text[4096] = "";
  int file = openat(descriptor, "1/../2/./properties", O_RDONLY);
  assert_true(file >= 0 && read(file, text, sizeof text - 1) > 0);
  assert_contains(text, "\ngfx_target_version 90008\n");
  assert_int_equal(closedir(folder), 0);
  assert_true(control.count(KFD_DOUBLE_PROBES, EVERY) > 0);
  assert_int_equal(control.count(KFD_DOUBLE_OPENS, EVERY), 0);
}

static void other_programs_see_the_same_machine(void) {
  const struct process *shell = process_run(
      STRINGS("sh", "-c", "test -c /dev/kfd && ls /dev/dri && cat " NODES "/*/name"), NULL);
  assert_string_equal(shell->err, "");
  assert_string_equal(shell->out, "renderD128\nrenderD129\n\ngfx90a\ngfx908\n");
}

static void an_unused_gpu_stays_idle(void) {
  start();
  hsa_kernel_dispatch_packet_t packet = kernel(1, "store", allocate(gpus[1], BYTES), 0);
  finish(submit(new_queue(1), &packet, 0));
  assert_int_equal(control.count(KFD_DOUBLE_OPENS, EVERY), 1);
  assert_int_equal(control.count(KFD_DOUBLE_DISPATCHES, 1), 1);
  assert_int_equal(control.count(KFD_DOUBLE_QUEUES, 0), 0);
  assert_int_equal(control.count(KFD_DOUBLE_COPY_QUEUES, 0), 0);
  control.reset_counts();
  assert_int_equal(control.count(KFD_DOUBLE_DISPATCHES, EVERY), 0);
  assert_true(control.count(KFD_DOUBLE_LIVE_QUEUES, 1) > 0);
}

static void the_log_and_the_report_say_where_work_ran(void) {
  const struct process *child =
      process_run(STRINGS("/proc/self/exe", "copies_go_both_ways"),
                  STRINGS("KFD_DOUBLE_LOG=/dev/stdout", "KFD_DOUBLE_REPORT=/dev/stderr"));
  assert_contains(child->out, "\ncopy device=0 bytes=256\n");
  assert_contains(child->err, "version=1 program=exe opens=1 ");
  assert_contains(child->err, "\ndevice=1 opens=0 probes=0 queues=0 copy_queues=0 ");
  child = process_run(STRINGS("true"), STRINGS("KFD_DOUBLE_REPORT=/dev/stderr"));
  assert_contains(child->err, "version=1 program=true opens=0 probes=0 ");
}

static void a_chosen_call_fails(void) {
  start();
  void *memory;
  control.reset_counts();
  control.fail_call("ALLOC_MEMORY_OF_GPU", 2, ENOMEM);
  allocate(cpu, BYTES);
  assert_int_equal(control.calls("ALLOC_MEMORY_OF_GPU"), 1);
  char page[4096];
  assert_int_not_equal(hsa_amd_memory_lock(page, sizeof page, NULL, 0, &memory), 0);
  OK(hsa_amd_memory_lock(page, sizeof page, NULL, 0, &memory));
}

static void a_setting_fails_calls(void) {
  start();
  hsa_queue_t *queue;
  for (int attempt = 0; attempt < 2; attempt++)
    assert_int_equal(
        hsa_queue_create(gpus[0].agent, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue),
        HSA_STATUS_ERROR_OUT_OF_RESOURCES);
  control.fail_call("CREATE_QUEUE", 0, 0);
  new_queue(0);
}

static void rocr_can_start_again(void) {
  for (int round = 0; round < 2; round++) {
    start();
    unsigned *back = allocate_shared(BYTES);
    *back = 0;
    finish(copy(back, allocate(gpus[0], BYTES), BYTES, NULL));
    assert_int_equal(*back, POISON);
    OK(hsa_shut_down());
    assert_int_equal(control.count(KFD_DOUBLE_LIVE_QUEUES, EVERY), 0);
  }
}

static void a_forked_child_has_no_driver(void) {
  start();
  new_queue(0);
  int file = open("/dev/kfd", O_RDWR), status;
  uint32_t version[2];
  unsigned long get_version = _IOR('K', 1, version);
  pid_t child = fork();
  if (child == 0)
    _exit(ioctl(file, get_version, version) == -1 ? errno : 0);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(WEXITSTATUS(status), EBADF);
  assert_int_equal(ioctl(file, get_version, version), 0);
}

static void the_cuda_double_runs_alongside(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  assert_true(library && dlsym(library, "cuda_double_count"));
  int (*init)(unsigned) = (int (*)(unsigned))dlsym(library, "cuInit");
  start();
  assert_int_equal(init(0), 0);
  finish(copy(allocate(gpus[0], BYTES), allocate_shared(BYTES), BYTES, NULL));
}

static void an_unknown_ioctl_aborts(void) { ioctl(open("/dev/kfd", O_RDWR), _IO('K', 0x3F)); }
static void a_bad_setting_aborts(void) { start(); }

const struct rule machine_rules[] = {
    HOLDS(unlike_gpus_are_listed,
          "KFD_DOUBLE_DEVICES=gfx90a:sramecc,gfx906:mem=64M:cus=12,gfx1030"),
    HOLDS(xnack_can_be_switched_on, TWO_GPUS, "HSA_XNACK=1"),
    HOLDS(one_gpu_can_forbid_xnack, TWO_GPUS ":noxnack", "HSA_XNACK=1"),
    HOLDS(an_apu_says_so_and_shares_its_memory, "KFD_DOUBLE_DEVICES=gfx90a:apu,gfx90a"),
    HOLDS(there_may_be_no_gpu, "KFD_DOUBLE_DEVICES="),
    HOLDS(the_device_may_be_missing, "KFD_DOUBLE_OPEN=ENOENT"),
    HOLDS(the_device_may_be_forbidden, "KFD_DOUBLE_OPEN=EACCES"),
    HOLDS(a_forbidden_render_node_stops_rocr, TWO_GPUS ":render=EACCES"),
    HOLDS(a_missing_render_node_hides_its_gpu, ONE_GPU ":render=ENOENT,gfx908"),
    HOLDS(probing_opens_nothing, TWO_GPUS),
    HOLDS(other_programs_see_the_same_machine, TWO_GPUS),
    HOLDS(an_unused_gpu_stays_idle, TWO_GPUS),
    HOLDS(the_log_and_the_report_say_where_work_ran, TWO_GPUS),
    HOLDS(a_chosen_call_fails, ONE_GPU),
    HOLDS(a_setting_fails_calls, "KFD_DOUBLE_FAIL=CREATE_QUEUE:2+:ENOMEM"),
    HOLDS(rocr_can_start_again, ONE_GPU),
    HOLDS(a_forked_child_has_no_driver, ONE_GPU),
    HOLDS(the_cuda_double_runs_alongside, ONE_GPU),
    DIES(SIGABRT, "(number 0x3f) is not modelled", an_unknown_ioctl_aborts, ONE_GPU),
    DIES(SIGABRT, "unknown word \"fast\"", a_bad_setting_aborts, ONE_GPU ":fast"),
    {0}};
