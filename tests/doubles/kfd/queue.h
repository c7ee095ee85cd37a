/* Declares queues, and the jobs that their packets become. The locking rules of driver.h apply. */
#pragma once
#include <stdatomic.h>

#include "driver.h"

enum scratch_state { SCRATCH_SETTLED, SCRATCH_REQUESTED, SCRATCH_LENT, SCRATCH_RETURNED };

struct queue {
  struct queue *next;
  struct gpu *gpu;
  uint32_t id;
  bool is_aql, suspended, failed;
  atomic_bool cancelled;
  uint64_t ring, ring_size, read_pointer, write_pointer; /* GPU addresses, except the size. */
  _Atomic uint64_t *doorbells;
  uint64_t read, limit; /* In packets for AQL, in bytes for SDMA. */
  uint64_t rung_at;
  unsigned jobs; /* Begun and not finished. */
  enum scratch_state scratch;
};

/* Of two jobs that arrived together, the one that usually depends on the other goes first. */
enum job_kind { JOB_DOWNLOAD, JOB_KERNEL, JOB_OTHER_COPY };

/* The slow part of a packet. */
struct job {
  struct job *next;
  struct queue *queue;
  enum job_kind kind;
  uint64_t rung_at;
  unsigned overtaken;
  void (*run)(struct job *job); /* Drops the lock while it works. */
};

/* queue.c */

int queue_create(int file, struct kfd_ioctl_create_queue_args *arguments);
int queue_update(struct kfd_ioctl_update_queue_args *arguments);
int queue_destroy(struct kfd_ioctl_destroy_queue_args *arguments); /* Waits for running jobs. */
bool queue_any_exists(void);
static inline bool queue_is_live(const struct queue *queue) {
  return !queue->suspended && !queue->failed && !queue->cancelled && !queue->gpu->faulted;
}
/* Takes a job from malloc, of which `job` is the first member. */
void queue_add_job(struct queue *queue, struct job *job);
/* Makes the polling thread read the doorbells now. */
void queue_wake(void);
void queue_forget(void);

/* aql.c and sdma.c. Each consumes the packet at `read`, or returns false if that packet must
 * wait. */

bool aql_step(struct queue *queue);
bool sdma_step(struct queue *queue);
