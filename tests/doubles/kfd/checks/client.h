/* Declares a small client of the HSA API, and the table of rules (test cases) that use it. */
#pragma once
#include <hsa/hsa_ext_amd.h>

#include "doubles/kfd/control.h"
#include "support/process.h"

#define OK(call) assert_int_equal(call, HSA_STATUS_SUCCESS)

/* Each rule has a process of its own, since settings are read once and faults are final. */
struct rule {
  const char *name;
  void (*check)(void);
  const char *const *settings;
  int fatal_signal;
  const char *message; /* Expected on stderr. */
};
#define RULE(function, ...) \
  {                         \
    #function, function, STRINGS("CMOCKA_TEST_ABORT=1", __VA_ARGS__)
#define HOLDS(...)         \
  RULE(__VA_ARGS__), 0, "" \
  }
#define DIES(signal, message, ...)   \
  RULE(__VA_ARGS__), signal, message \
  }
#define ONE_GPU "KFD_DOUBLE_DEVICES=gfx90a"
#define TWO_GPUS "KFD_DOUBLE_DEVICES=gfx90a,gfx908"

/* Each ends with a rule that has no name. */
extern const struct rule machine_rules[], memory_rules[], queue_rules[];

enum { POISON = 0xA5A5A5A5, LANES = 64, BYTES = LANES * sizeof(unsigned), EVERY = -1 };

struct device {
  hsa_agent_t agent;
  hsa_amd_memory_pool_t pool;
};

extern kfd_double control;
extern struct device cpu, gpus[4];
extern int gpu_count;

/* What ROCr has reported. */
extern _Atomic hsa_status_t queue_error;
extern _Atomic bool has_faulted;
extern hsa_amd_gpu_memory_fault_info_t fault;

enum { MEMORY_PROPERTIES = 0xA114 }; /* An attribute of an agent. */

void start(void);
/* Whether ROCr is Debian 12's, which cannot be asked for MEMORY_PROPERTIES and never pins through
 * SVM. */
bool rocr_is_old(void);
void catch_faults(void);
void await_fault(int gpu, const void *address);
void await_queue_error(hsa_status_t status);

unsigned *allocate(struct device device, size_t size);
unsigned *allocate_shared(size_t size); /* Host memory that every GPU can access. */
hsa_signal_t pending(void);
void finish(hsa_signal_t signal);
/* Sleeps long enough for runnable work to finish, unless the machine is very busy. */
void pause_briefly(void);

/* Starts a copy to or from GPU 0, and returns its completion signal. */
hsa_signal_t copy(void *to, const void *from, size_t size, const hsa_signal_t *after_or_null);

hsa_queue_t *new_queue(int gpu);
/* Returns a packet for 64 work-items, with two arguments of 8 bytes and a fresh signal. */
hsa_kernel_dispatch_packet_t kernel(int gpu, const char *name, const void *first, uint64_t second);
hsa_barrier_and_packet_t barrier(hsa_packet_type_t type, hsa_signal_t first, hsa_signal_t second);
enum { IN_ORDER = 1 << HSA_PACKET_HEADER_BARRIER };
/* Both take any 64-byte packet, and return its completion signal. Only the second rings the
 * doorbell. */
hsa_signal_t enqueue(hsa_queue_t *queue, const void *packet, uint16_t header_bits);
hsa_signal_t submit(hsa_queue_t *queue, const void *packet, uint16_t header_bits);
