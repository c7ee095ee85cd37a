/* Dispatches the ioctls, and implements those that are too small for a file of their own. */
#include "queue.h"

#include <errno.h>
#include <time.h>

/* X(name, what to do with `arguments`). ON_GPU ones only set registers that nothing here reads. */
#define IOCTLS(X)                                                          \
  X(GET_VERSION, get_version(arguments))                                   \
  X(GET_PROCESS_APERTURES_NEW, get_apertures(arguments))                   \
  X(GET_CLOCK_COUNTERS, get_clocks(arguments))                             \
  X(SET_XNACK_MODE, set_xnack(arguments))                                  \
  X(ACQUIRE_VM, ON_GPU(kfd_ioctl_acquire_vm_args))                         \
  X(SET_MEMORY_POLICY, ON_GPU(kfd_ioctl_set_memory_policy_args))           \
  X(SET_SCRATCH_BACKING_VA, ON_GPU(kfd_ioctl_set_scratch_backing_va_args)) \
  X(SET_TRAP_HANDLER, ON_GPU(kfd_ioctl_set_trap_handler_args))             \
  X(GET_TILE_CONFIG, ON_GPU(kfd_ioctl_get_tile_config_args))               \
  X(SET_CU_MASK, 0)                                                        \
  X(ALLOC_MEMORY_OF_GPU, memory_allocate(arguments))                       \
  X(FREE_MEMORY_OF_GPU, memory_free(arguments))                            \
  X(MAP_MEMORY_TO_GPU, memory_map(arguments))                              \
  X(UNMAP_MEMORY_FROM_GPU, memory_unmap(arguments))                        \
  X(AVAILABLE_MEMORY, memory_available(arguments))                         \
  X(SVM, svm_attributes(arguments))                                        \
  X(CREATE_EVENT, event_create(arguments))                                 \
  X(DESTROY_EVENT, event_destroy(arguments))                               \
  X(SET_EVENT, event_set(arguments))                                       \
  X(RESET_EVENT, event_reset(arguments))                                   \
  X(WAIT_EVENTS, (queue_wake(), event_wait(arguments)))                    \
  X(CREATE_QUEUE, queue_create(file, arguments))                           \
  X(UPDATE_QUEUE, queue_update(arguments))                                 \
  X(DESTROY_QUEUE, queue_destroy(arguments))
#define ON_GPU(type) (gpu_with_id(((struct type *)arguments)->gpu_id) ? 0 : EINVAL)

/* For debuggers. ROCr tries them unasked, and needs only the first to succeed. */
enum { RUNTIME_ENABLE = 0x25, DEBUGGER = 0x26, OLD_DEBUGGER = 0x82 };

/* A child of fork inherits the descriptor, but none of what the driver keeps for a process. */
static bool is_open;

static int get_version(struct kfd_ioctl_get_version_args *arguments) {
  *arguments = (struct kfd_ioctl_get_version_args){1, 14};
  return 0;
}

static int get_apertures(struct kfd_ioctl_get_process_apertures_new_args *arguments) {
  struct kfd_process_device_apertures *out = (void *)arguments->kfd_process_device_apertures_ptr;
  for (int i = 0; i < machine.gpu_count && (uint32_t)i < arguments->num_of_nodes; i++)
    out[i] = (struct kfd_process_device_apertures){.lds_base = GROUP_APERTURE,
                                                   .lds_limit = GROUP_APERTURE + UINT32_MAX,
                                                   .scratch_base = PRIVATE_APERTURE,
                                                   .scratch_limit = PRIVATE_APERTURE + UINT32_MAX,
                                                   .gpuvm_base = 4 * PAGE,
                                                   .gpuvm_limit = (UINT64_C(1) << 47) - 1,
                                                   .gpu_id = machine.gpus[i].id};
  arguments->num_of_nodes = (uint32_t)machine.gpu_count;
  return 0;
}

static int get_clocks(struct kfd_ioctl_get_clock_counters_args *arguments) {
  struct timespec boot;
  clock_gettime(CLOCK_BOOTTIME, &boot);
  arguments->gpu_clock_counter = gpu_with_id(arguments->gpu_id) ? gpu_clock() : 0;
  arguments->cpu_clock_counter = now();
  arguments->system_clock_freq = 1000 * MILLISECOND;
  arguments->system_clock_counter = boot.tv_sec * arguments->system_clock_freq + boot.tv_nsec;
  return 0;
}

/* A negative mode asks which is in force. */
static int set_xnack(struct kfd_ioctl_set_xnack_mode_args *arguments) {
  if (arguments->xnack_enabled < 0) {
    arguments->xnack_enabled = xnack_enabled;
    return 0;
  }
  if (queue_any_exists())
    return EBUSY;
  for (int i = 0; i < machine.gpu_count; i++)
    if (arguments->xnack_enabled && machine.gpus[i].no_xnack)
      return EPERM;
  xnack_enabled = arguments->xnack_enabled;
  return 0;
}

const char *ioctl_name(unsigned number) {
#define NAME(name, action) [_IOC_NR(AMDKFD_IOC_##name)] = #name,
  static const char *const names[IOCTL_NUMBERS] = {IOCTLS(NAME)};
  return number < IOCTL_NUMBERS ? names[number] : NULL;
}

/* Like the kernel, this goes by the number alone: structures grow from release to release. */
static int perform(int file, unsigned number, void *arguments) {
#define CASE(name, action)         \
  case _IOC_NR(AMDKFD_IOC_##name): \
    return action;
  switch (number) {
    IOCTLS(CASE)
  default:
    return ENOTTY;
  }
}

int driver_ioctl(int file, unsigned long request, void *arguments) {
  unsigned number = _IOC_NR(request);
  bool is_for_kfd = _IOC_TYPE(request) == AMDKFD_IOCTL_BASE;
  if (is_for_kfd && (number == RUNTIME_ENABLE || number == DEBUGGER || number == OLD_DEBUGGER))
    return number == RUNTIME_ENABLE ? 0 : EINVAL;
  if (!is_for_kfd || !ioctl_name(number))
    stop("ioctl 0x%lx (number 0x%x) is not modelled", request & UINT32_MAX, number);
  pthread_mutex_lock(&driver_lock);
  int error = is_open ? control_admit(number) : EBADF;
  if (!error)
    error = perform(file, number, arguments);
  pthread_mutex_unlock(&driver_lock);
  return error;
}

static void before_fork(void) { pthread_mutex_lock(&driver_lock); }
static void in_parent(void) { pthread_mutex_unlock(&driver_lock); }

static void in_child(void) {
  is_open = false;
  queue_forget();
  event_forget();
  svm_forget();
  memory_forget();
  pthread_mutex_unlock(&driver_lock);
}

/* ROCr's handlers take a lock under which it calls the driver, so these are registered first. */
static void watch_forks(void) { pthread_atfork(before_fork, in_parent, in_child); }

void driver_open(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  pthread_mutex_lock(&driver_lock);
  is_open = true;
  note("opened devices=%d", machine.gpu_count);
  pthread_mutex_unlock(&driver_lock);
}
