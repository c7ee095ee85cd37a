/* Allocates each device's heap, output buffer and abort record, and reads the last two. */
#include "omp/program/services.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/thread.h"
#include "core/device/exit.h"
#include "core/memory/memory.h"
#include "core/queue/queue.h"
#include "omp/program/format.h"

#define OUTPUT_BYTES (8 * LT_MIB)
#define RECORD_BYTES (OUTPUT_BYTES - sizeof(struct lt_gpu_output) - sizeof(uint64_t))

struct omp_services {
  struct omp_services *next;
  struct lt_device *core;
  struct lt_once has_heap, has_output, has_abort_record, has_teams_icvs;
  struct lt_gpu_services layout;
  _Atomic(struct lt_gpu_teams_icvs *) teams_icvs;
  struct lt_gpu_teams_icvs teams_icvs_at_exit;

  struct lt_lock lock;
  unsigned printers; /* kernels in flight that may print */
  size_t printed;    /* bytes of records */
  struct lt_signal emptied;
  bool has_drainer, is_in_use, cannot_drain; /* see drain_output */
};

static struct lt_fork_lock list_lock;
static _Atomic(struct omp_services *) all_services;

static struct omp_services *services_of(struct lt_device *core) {
  lt_fork_lock_acquire(&list_lock);
  struct omp_services *services = all_services;
  while (services && services->core != core)
    services = services->next;
  if (!services) {
    services = calloc(1, sizeof *services);
    if (services) {
      services->core = core;
      services->next = all_services;
      all_services = services;
    }
  }
  lt_fork_lock_release(&list_lock);
  return services;
}

/* Unoptimised code keeps a few variables on the heap for each thread that is running. */
static size_t usual_heap_size(const struct lt_device_info *info) {
  size_t for_threads = (size_t)info->compute_units * info->threads_per_unit * 256;
  return lt_min(lt_max(for_threads, 8 * LT_MIB), info->memory / 16);
}

static lt_status make_heap(void *argument) {
  struct omp_services *services = argument;
  size_t size = lt_setting_or(lt_settings()->omp_heap_size, usual_heap_size(&services->core->info));
  /* The bitmap comes first, and is rounded up so that the granules behind it stay aligned. */
  size_t words =
      lt_align_up(lt_min(lt_divide_up(lt_max(size, 1), LT_GPU_BYTES_PER_WORD), INT32_MAX),
                  LT_GPU_GRANULE / sizeof(uint64_t));
  struct lt_block block;
  struct lt_queue *queue;
  LT_TRY(lt_queue_borrow(services->core, &queue));
  lt_status error = lt_block_alloc(services->core, LT_MEMORY_DEVICE,
                                   words * (sizeof(uint64_t) + LT_GPU_BYTES_PER_WORD), &block);
  if (!error)
    error = lt_queue_fill(queue, block.address, &(uint32_t){0}, 4, words * sizeof(uint64_t));
  error = lt_queue_finish(queue, error);
  if (error)
    return lt_error_wrap(error, "cannot make the heap, whose size LIBOMPTARGET_HEAP_SIZE sets");
  services->layout.heap = (uint64_t *)block.address;
  services->layout.heap_words = words;
  return NULL;
}

static lt_status zeroed_host_memory(struct lt_device *core, size_t size, void **out) {
  struct lt_block block;
  LT_TRY(lt_block_alloc(core, LT_MEMORY_PINNED, size, &block));
  *out = memset(block.address, 0, size);
  return NULL;
}

static lt_status make_output(void *argument) {
  struct omp_services *services = argument;
  void *memory;
  LT_TRY(zeroed_host_memory(services->core, OUTPUT_BYTES, &memory));
  *(struct lt_gpu_output *)memory = (struct lt_gpu_output){.capacity = RECORD_BYTES};
  services->layout.output = memory;
  return NULL;
}

static lt_status make_abort_record(void *argument) {
  struct omp_services *services = argument;
  void *memory;
  LT_TRY(zeroed_host_memory(services->core, sizeof(struct lt_gpu_abort_record), &memory));
  services->layout.abort_record = memory;
  return NULL;
}

static lt_status make_teams_icvs(void *argument) {
  struct omp_services *services = argument;
  void *memory;
  LT_TRY(zeroed_host_memory(services->core, sizeof(struct lt_gpu_teams_icvs), &memory));
  *(struct lt_gpu_teams_icvs *)memory =
      (struct lt_gpu_teams_icvs){(int32_t)lt_setting_or(lt_settings()->omp_num_teams, 0),
                                 (int32_t)lt_setting_or(lt_settings()->omp_teams_thread_limit, 0)};
  services->teams_icvs = memory;
  return NULL;
}

lt_status lt_omp_services_teams_icvs(struct lt_device *core, struct lt_gpu_teams_icvs **out) {
  struct omp_services *services = services_of(core);
  if (!services)
    return &lt_no_host_memory;
  LT_TRY(lt_once(&services->has_teams_icvs, make_teams_icvs, services));
  *out = services->teams_icvs;
  return NULL;
}

static void store(void *word, uint64_t value) {
  atomic_store_explicit((_Atomic uint64_t *)word, value, memory_order_release);
}

static uint64_t *drain_request(const struct omp_services *services) {
  return (uint64_t *)((char *)(services->layout.output + 1) + RECORD_BYTES);
}

/* Tells kernels whether to wait for room in a full buffer. The lock is held. */
static void offer_draining(struct omp_services *services, bool is_offered) {
  store(&services->layout.output->capacity, RECORD_BYTES | (is_offered ? LT_GPU_IS_DRAINED : 0));
}

static void stop_draining(struct omp_services *services) {
  lt_lock_acquire(&services->lock);
  services->cannot_drain = true;
  offer_draining(services, false);
  lt_lock_release(&services->lock);
}

/* Pinned memory goes when the driver shuts down, so nothing may read it of its own accord later. */
static void flush_all(int status) {
  (void)status;
  for (struct omp_services *services = all_services; services; services = services->next) {
    if (!lt_device_is_open(services->core))
      continue;
    if (services->teams_icvs) {
      services->teams_icvs_at_exit = *services->teams_icvs;
      services->teams_icvs = &services->teams_icvs_at_exit;
    }
    if (lt_once_is_done(&services->has_output)) {
      stop_draining(services);
      lt_omp_output_flush(services);
    }
  }
}

static bool mentions(const struct lt_image *image, const char *text) {
  return memmem(image->bytes, image->size, text, strlen(text) + 1);
}

lt_status lt_omp_services_provide(const struct lt_program *program, struct lt_gpu_services *layout,
                                  struct omp_services **out) {
  lt_exit_set_step(LT_EXIT_OUTPUT, flush_all);

  bool needs_heap = mentions(&program->image, LT_GPU_NEEDS(heap));
  bool needs_output = mentions(&program->image, LT_GPU_NEEDS(output));
  bool needs_abort_record = mentions(&program->image, LT_GPU_NEEDS(abort_record));
  if (!needs_heap && !needs_output && !needs_abort_record)
    return NULL;
  struct omp_services *services = services_of(program->device);
  if (!services)
    return &lt_no_host_memory;
  if (needs_heap) {
    LT_TRY(lt_once(&services->has_heap, make_heap, services));
    layout->heap = services->layout.heap;
    layout->heap_words = services->layout.heap_words;
  }
  if (needs_output) {
    LT_TRY(lt_once(&services->has_output, make_output, services));
    layout->output = services->layout.output;
    if (!mentions(&program->image, LT_GPU_NEEDS(draining))) /* it would leave others waiting */
      stop_draining(services);
  }
  if (needs_abort_record) {
    LT_TRY(lt_once(&services->has_abort_record, make_abort_record, services));
    layout->abort_record = services->layout.abort_record;
  }
  *out = services;
  return NULL;
}

static uint64_t load(const void *word) {
  return atomic_load_explicit((const _Atomic uint64_t *)word, memory_order_acquire);
}

static FILE *stream_of(const char *pieces, size_t size) {
  static const char mark[] = LT_GPU_TO_STANDARD_ERROR;
  return size >= sizeof mark && !memcmp(pieces, mark, sizeof mark) ? stderr : stdout;
}

/* Prints records up to the first that is unfinished. The lock is held. */
static void print_records(struct omp_services *services) {
  const char *records = (const char *)(services->layout.output + 1);
  size_t capacity = RECORD_BYTES, start = services->printed;
  flockfile(stdout);
  while (services->printed < capacity) {
    const char *record = records + services->printed;
    uint64_t size = load(record);
    if (!size || size % sizeof size || size > capacity - services->printed ||
        !lt_omp_format_pieces(stream_of(record + sizeof size, size - sizeof size),
                              record + sizeof size, size - sizeof size))
      break;
    services->printed += size;
  }
  if (services->printed > start)
    fflush(stdout);
  funlockfile(stdout);
}

/* Returns how many bytes were never printed. The lock is held, and no kernel is printing. */
static size_t reset_buffer(struct omp_services *services) {
  struct lt_gpu_output *output = services->layout.output;
  size_t reserved = output->reserved, lost = reserved - lt_min(services->printed, reserved);
  memset(output + 1, 0, lt_min(reserved, OUTPUT_BYTES - sizeof *output));
  *drain_request(services) = output->reserved = services->printed = 0;
  return lost;
}

/* The thread that prints and empties the buffer when running kernels have filled it. It ends
 * once no kernel has run for a while, so a launch never has to wake it. */
static void *drain_output(void *argument) {
  enum { PAUSE_NS = 20 * 1000 * 1000, IDLE_ROUNDS = 50 };
  struct omp_services *services = argument;
  for (unsigned idle = 0; idle < IDLE_ROUNDS;) {
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    lt_lock_acquire(&services->lock);
    idle = services->printers || services->is_in_use ? 0 : idle + 1;
    services->is_in_use = false;
    services->has_drainer = idle < IDLE_ROUNDS;
    if (services->printers && !services->cannot_drain && load(drain_request(services))) {
      print_records(services);
      if (load(drain_request(services)) == services->printed + 1) {
        memset(services->layout.output + 1, 0, services->printed);
        services->printed = 0;
        store(drain_request(services), 0);
      }
    }
    lt_lock_release(&services->lock);
  }
  return NULL;
}

/* The lock is held. Without the thread, output that does not fit is reported as lost. */
static void start_draining(struct omp_services *services) {
  services->is_in_use = true;
  if (!services->has_drainer)
    services->has_drainer = !lt_thread_start("lighter-output", drain_output, services);
  offer_draining(services, services->has_drainer);
}

void lt_omp_output_begin(struct omp_services *services) {
  for (;;) {
    unsigned seen = lt_signal_read(&services->emptied);
    lt_lock_acquire(&services->lock);
    bool has_room = !services->cannot_drain || services->printed < OUTPUT_BYTES / 4;
    services->printers += has_room;
    if (!services->cannot_drain)
      start_draining(services);
    lt_lock_release(&services->lock);
    if (has_room)
      return;
    lt_signal_wait(&services->emptied, seen);
  }
}

void lt_omp_output_end(struct omp_services *services, lt_status outcome) {
  size_t lost = 0;
  lt_lock_acquire(&services->lock);
  services->printers--;
  if (outcome && outcome->code == LT_ERR_UNINITIALIZED) { /* the buffer went with the driver */
    services->printed = 0;
    services->cannot_drain = true;
  } else if (load(&services->layout.output->reserved)) {
    print_records(services);
    if (!services->printers)
      lost = reset_buffer(services);
  }
  if (!services->printers && !services->cannot_drain)
    offer_draining(services, false);
  lt_lock_release(&services->lock);
  lt_signal_notify(&services->emptied);
  if (lost)
    lt_log(LT_LOG_WARN,
           "%s: %zu bytes of output were lost: a kernel failed while printing, or printed more "
           "than the %zu MiB that the buffer holds",
           services->core->label, lost, OUTPUT_BYTES / LT_MIB);
}

void lt_omp_output_flush(struct omp_services *services) {
  if (!services || !services->layout.output)
    return;
  lt_lock_acquire(&services->lock);
  services->printers++;
  lt_lock_release(&services->lock);
  lt_omp_output_end(services, NULL);
}

lt_status lt_omp_read_abort_record(struct omp_services *services, lt_status error,
                                   int *exit_status) {
  const struct lt_gpu_abort_record *record = services ? services->layout.abort_record : NULL;
  if (!record || error->code == LT_ERR_UNINITIALIZED ||
      (record->state != LT_GPU_FAILED && record->state != LT_GPU_STOPPED))
    return error;
  char *text = NULL;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  if (!stream)
    return error;
  if (record->size > sizeof record->piece ||
      !lt_omp_format_pieces(stream, record->piece, record->size))
    fputs("(its message was too long)", stream);
  if (fclose(stream) == 0 && record->state == LT_GPU_STOPPED) {
    fputs(text, stderr);
    *exit_status = record->exit_status;
    error = NULL;
  } else if (text) {
    error = lt_fail(error->code, "team %u, thread %u: %s", record->team, record->thread, text);
  }
  free(text);
  return error;
}
