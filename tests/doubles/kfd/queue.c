/* Implements queues, and the threads that simulate the GPUs' engines.
 *
 * Ringing a doorbell is a plain store, so one thread polls, less often the longer nothing happens.
 * Jobs start late, newest first and one at a time, which is the order most likely to expose a
 * missing dependency. A job that takes long lets the next start beside it, on another thread. */
#include "queue.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum {
  MAX_QUEUES = 1024,
  DOORBELL_BYTES = MAX_QUEUES * sizeof(uint64_t),
  SHORTEST_SLEEP = 30 * MICROSECOND,
  LONGEST_SLEEP = 10 * MILLISECOND,
  MAX_DELAYS = 16,    /* How many delays a burst of new packets can postpone the first. */
  MAX_OVERTAKES = 64, /* How often other jobs may start ahead of one job. */
  QUEUE_TYPE_SDMA_BY_ENGINE = 4,
};
#define NOT_RUNG UINT64_MAX

static struct engines {
  struct queue *queues;
  struct job *waiting; /* Newest first. */
  unsigned running, spare_threads;
  bool has_poller;
  uint64_t first_ring, last_ring; /* The times of the current burst of doorbell rings. */
  uint64_t last_start, last_activity;
  pthread_cond_t poll_now, poller_wanted, job_ended; /* Zero is a valid state for each. */
} engines;

void queue_wake(void) { pthread_cond_signal(&engines.poll_now); }
bool queue_any_exists(void) { return engines.queues != NULL; }

void queue_add_job(struct queue *queue, struct job *job) {
  job->queue = queue;
  job->rung_at = queue->rung_at;
  job->next = engines.waiting;
  engines.waiting = job;
  queue->jobs++;
}

static void read_doorbell(struct queue *queue, uint64_t time) {
  _Atomic uint64_t *doorbell = &queue->doorbells[queue->id];
  if (*doorbell == NOT_RUNG)
    return;
  atomic_store(doorbell, NOT_RUNG);
  /* Read the write pointer, not the doorbell: of two writers' stores, only the later is seen. */
  const _Atomic uint64_t *written =
      memory_reach(queue->gpu, queue->write_pointer, sizeof *written, GFX_READ);
  if (written)
    queue->limit = *written;
  if (time - engines.last_ring >= machine.delay)
    engines.first_ring = time;
  queue->rung_at = engines.last_ring = engines.last_activity = time;
}

/* One packet may release another queue's, so this repeats until nothing moves. */
static void take_packets(uint64_t time) {
  for (bool moved = true; moved;) {
    moved = false;
    for (struct queue *queue = engines.queues; queue; queue = queue->next)
      while (queue_is_live(queue) && queue->read < queue->limit &&
             (queue->is_aql ? aql_step(queue) : sdma_step(queue)))
        moved = true;
    if (moved)
      engines.last_activity = time;
  }
}

static bool goes_before(const struct job *job, const struct job *other) {
  if (job->overtaken >= MAX_OVERTAKES || other->overtaken >= MAX_OVERTAKES)
    return job->overtaken > other->overtaken;
  return job->rung_at != other->rung_at ? job->rung_at > other->rung_at : job->kind < other->kind;
}

static struct job *choose_job(void) {
  struct job **best = NULL;
  for (struct job **link = &engines.waiting; *link; link = &(*link)->next)
    if (queue_is_live((*link)->queue) && (!best || goes_before(*link, *best)))
      best = link;
  if (!best)
    return NULL;
  struct job *job = *best;
  *best = job->next;
  for (struct job *other = engines.waiting; other; other = other->next)
    other->overtaken++;
  return job;
}

static struct job *find_job(uint64_t time) {
  for (struct queue *queue = engines.queues; queue; queue = queue->next)
    read_doorbell(queue, time);
  if (control_is_holding() || (time - engines.last_ring < machine.delay &&
                               time - engines.first_ring < MAX_DELAYS * machine.delay))
    return NULL;
  take_packets(time);
  return engines.running && time - engines.last_start < machine.overlap ? NULL : choose_job();
}

static void sleep_until_next_poll(uint64_t time) {
  if (engines.has_poller || !engines.queues) {
    engines.spare_threads++;
    wait_until(&engines.poller_wanted, FOREVER);
    engines.spare_threads--;
    return;
  }
  uint64_t interval = SHORTEST_SLEEP + (time - engines.last_activity) / 8;
  if (time - engines.last_ring < machine.delay)
    interval = engines.last_ring + machine.delay - time;
  engines.has_poller = true;
  wait_until(&engines.poll_now, time + (interval < LONGEST_SLEEP ? interval : LONGEST_SLEEP));
  engines.has_poller = false;
}

static void ensure_poller(void);

static void *engine(void *unused) {
  (void)unused;
  prctl(PR_SET_NAME, "kfd-double");
  prctl(PR_SET_TIMERSLACK, MICROSECOND);
  pthread_mutex_lock(&driver_lock);
  for (;;) {
    if (!engines.running)
      memory_collect();
    uint64_t time = now();
    struct job *job = find_job(time);
    if (!job) {
      sleep_until_next_poll(time);
      continue;
    }
    engines.running++;
    engines.last_start = time;
    ensure_poller();
    job->run(job);
    job->queue->jobs--;
    free(job);
    engines.running--;
    engines.last_activity = now();
    pthread_cond_broadcast(&engines.job_ended);
    queue_wake();
  }
  return NULL;
}

static void ensure_poller(void) {
  if (engines.has_poller)
    return;
  if (engines.spare_threads) {
    pthread_cond_signal(&engines.poller_wanted);
    return;
  }
  /* The simulator's threads must not receive the application's signals. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, NULL, engine, NULL) != 0)
    stop("cannot start a thread");
  pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static struct queue **link_to(uint32_t id) {
  struct queue **link = &engines.queues;
  while (*link && (*link)->id != id)
    link = &(*link)->next;
  return link;
}

int queue_create(int file, struct kfd_ioctl_create_queue_args *arguments) {
  struct gpu *gpu = gpu_with_id(arguments->gpu_id);
  uint32_t type = arguments->queue_type, size = arguments->ring_size, id = 0;
  if (type == KFD_IOC_QUEUE_TYPE_COMPUTE || type > QUEUE_TYPE_SDMA_BY_ENGINE)
    stop("queues of type %u are not modelled", type);
  if (!gpu || !size || size & (size - 1))
    return EINVAL;
  while (*link_to(id))
    id++;
  /* The process maps the same page of the device's file. */
  off_t page = (off_t)(gpu->index + 1) << 32;
  void *doorbells = id < MAX_QUEUES
                        ? mmap(NULL, DOORBELL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, page)
                        : MAP_FAILED;
  if (doorbells == MAP_FAILED)
    return ENOMEM;
  struct queue *queue = checked(malloc(sizeof *queue));
  *queue = (struct queue){.gpu = gpu,
                          .id = id,
                          .is_aql = type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL,
                          .ring = arguments->ring_base_address,
                          .ring_size = size,
                          .read_pointer = arguments->read_pointer_address,
                          .write_pointer = arguments->write_pointer_address,
                          .doorbells = doorbells};
  queue->doorbells[id] = NOT_RUNG;
  *link_to(id) = queue;
  arguments->queue_id = id;
  arguments->doorbell_offset = (uint64_t)page + id * sizeof(uint64_t);
  add_to_counter(queue->is_aql ? KFD_DOUBLE_QUEUES : KFD_DOUBLE_COPY_QUEUES, gpu, 1);
  add_to_counter(KFD_DOUBLE_LIVE_QUEUES, gpu, 1);
  note("queue created device=%d kind=%s", gpu->index, queue->is_aql ? "aql" : "sdma");
  engines.last_activity = now();
  ensure_poller();
  queue_wake();
  return 0;
}

int queue_update(struct kfd_ioctl_update_queue_args *arguments) {
  struct queue *queue = *link_to(arguments->queue_id);
  if (!queue)
    return EINVAL;
  queue->suspended = (arguments->queue_percentage & 0xFF) == 0;
  return 0;
}

int queue_destroy(struct kfd_ioctl_destroy_queue_args *arguments) {
  struct queue **place = link_to(arguments->queue_id), *queue = *place;
  if (!queue)
    return EINVAL;
  queue->cancelled = true;
  *place = queue->next;
  for (struct job **link = &engines.waiting, *job; (job = *link);)
    if (job->queue == queue) {
      *link = job->next;
      queue->jobs--;
      free(job);
    } else {
      link = &job->next;
    }
  while (queue->jobs)
    wait_until(&engines.job_ended, FOREVER);
  add_to_counter(KFD_DOUBLE_LIVE_QUEUES, queue->gpu, -1);
  note("queue destroyed device=%d", queue->gpu->index);
  munmap((void *)queue->doorbells, DOORBELL_BYTES);
  free(queue);
  return 0;
}

void queue_forget(void) {
  for (const struct queue *queue = engines.queues; queue; queue = queue->next)
    add_to_counter(KFD_DOUBLE_LIVE_QUEUES, queue->gpu, -1);
  memset(&engines, 0, sizeof engines);
}
