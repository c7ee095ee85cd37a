/* Defines the device protocol: what the device runtime shares with the compiler and with the host's
 * runtime. All three include this header. A program's images outlive the library that they were
 * linked with, so any change to the layout of an lt_gpu_ type needs a new LT_GPU_VERSION. The tgt_
 * types have LLVM's layouts. */
#pragma once
#include <stdint.h>

enum tgt_mode {
  TGT_MODE_BARE = 0,
  TGT_MODE_GENERIC = 1,
  TGT_MODE_SPMD = 2,
  TGT_MODE_GENERIC_MADE_SPMD = 3,
  TGT_MODE_SPMD_WITHOUT_LOOP = 6,
  LT_MODE_EXACT_SHAPE = 16, /* CPU device: needs exactly the teams and threads of its clauses */
};

/* The start of the variable <kernel>_kernel_environment. A limit of 0 or less means no limit. */
struct tgt_kernel_environment {
  uint8_t uses_worker_loop, may_nest, mode;
  int32_t min_threads, max_threads, min_teams, max_teams;
  int32_t record_size;  /* bytes of each team's partial result in a teams reduction */
  int32_t record_count; /* clang 23 no longer emits this field */
};

/* The type of the variable __omp_rtl_device_environment, which the host fills in when it loads an
 * image. */
struct tgt_device_environment {
  uint32_t debug, device_count, device_number, group_memory;
  uint64_t clock_hz;
  void *indirect_table;
  uint64_t indirect_count, resident_warps;
};

/* LLVM's launch environment in version 3 of the kernel arguments: the counters and the buffer of a
 * teams reduction. */
struct tgt_launch_environment_3 {
  uint32_t counters[2];
  void *records;
};

/* The constant __lighter_version holds this, and marks an image as linked with this runtime. */
enum { LT_GPU_VERSION = 1 };

/* The oldest NVIDIA GPU that the runtime supports. Its barriers and locks need the threads of a
 * warp to be scheduled independently. */
enum { LT_GPU_OLDEST_SM = 70 };

enum { LT_GPU_REDUCTION_GROUPS = 64 };

/* The launch environment of a kernel with a teams reduction. `common.records` has room for one
 * record for each team. The host zeroes the counters. A kernel in TGT_MODE_SPMD gets only
 * `common`. */
struct lt_gpu_launch {
  struct tgt_launch_environment_3 common;
  uint32_t group_counters[LT_GPU_REDUCTION_GROUPS];
};

/* The heap is a bitmap of 64-bit words, which starts as zeros, followed by one granule of memory
 * for each bit. */
enum { LT_GPU_GRANULE = 32, LT_GPU_BYTES_PER_WORD = 64 * LT_GPU_GRANULE };

/* The device sends text to the host unformatted, as "pieces". A piece is a printf format followed
 * by a value for each `*` and each conversion. A value is a string, or 8 bytes that hold an integer
 * or a double. Strings end with a zero byte and are padded to a multiple of 8 bytes. These two
 * extra conversions print reals as Fortran's list-directed output does. */
enum { LT_GPU_REAL_4 = 'r', LT_GPU_REAL_8 = 'R' };
#define LT_GPU_REAL_LETTERS "aAeEfFgGrR"
#define LT_GPU_INTEGER_LETTERS "diouxXcpn"

/* A record that starts with these 8 bytes is for standard error. They are an empty format, whose
 * padding is not zeros. */
#define LT_GPU_TO_STANDARD_ERROR "\0stderr"

/* The header of the output buffer, which is in host memory. Records follow it, each a uint64_t and
 * then pieces. The uint64_t is the record's whole size, and is written last.
 *
 * While `capacity` has the bit LT_GPU_IS_DRAINED, a thread whose record does not fit waits for
 * room. The first such thread stores 1 plus its record's offset in the uint64_t after the room for
 * records. The host prints and clears the records before that offset, and then that word. The
 * thread then zeroes `reserved`, which the host cannot do: a bus may not make that atomic with a
 * GPU's additions. An image without the marker LT_GPU_NEEDS(draining) takes no part, and the bit
 * does it no harm. */
enum { LT_GPU_IS_DRAINED = 1 };
struct lt_gpu_output {
  uint64_t reserved; /* bytes of records, including those that did not fit */
  uint64_t capacity;
};

enum lt_gpu_abort_state { LT_GPU_RUNNING, LT_GPU_WRITING, LT_GPU_FAILED, LT_GPU_STOPPED };

/* Says why a kernel is about to trap, such as a failed assertion or Fortran's STOP. It is in host
 * memory, which can still be read after the trap. `state` is written last. */
struct lt_gpu_abort_record {
  uint32_t state;      /* an lt_gpu_abort_state */
  int32_t exit_status; /* of `exit` or a Fortran STOP */
  uint32_t team, thread;
  uint64_t size;
  char piece[2024];
};

/* Code that uses a service refers to its marker string, so the optimiser removes both together, and
 * the host finds the services that an image needs by searching it. Unlike a symbol, a string
 * survives stripping. The strings are part of the protocol. */
#define LT_GPU_NEEDS(service) LT_GPU_NEEDS_##service
#define LT_GPU_NEEDS_heap "__lighter_needs_heap"
#define LT_GPU_NEEDS_output "__lighter_needs_output"
#define LT_GPU_NEEDS_draining "__lighter_needs_draining"
#define LT_GPU_NEEDS_abort_record "__lighter_needs_last_words"

/* The type of the variable __lighter_services. The host fills in the services that the image
 * needs. */
struct lt_gpu_services {
  uint64_t *heap;
  uint64_t heap_words;
  struct lt_gpu_output *output;
  struct lt_gpu_abort_record *abort_record;
};

/* OpenMP's nteams-var and teams-thread-limit-var of a device; 0 means no limit. They are in host
 * memory, to which an image that reads or sets them has the pointer __lighter_teams_icvs. */
struct lt_gpu_teams_icvs {
  int32_t num_teams, thread_limit;
};

/* One conversion of a printf format. */
struct lt_gpu_conversion {
  const char *modifier, *end; /* the start of the length modifier; just past the letter */
  unsigned stars;
  _Bool is_wide;
  char letter; /* 0 if the format ended first */
};

static inline _Bool lt_gpu_is_among(char letter, const char *letters) {
  while (*letters && *letters != letter)
    letters++;
  return *letters;
}

/* Parses the conversion that starts at the percent sign `at`. */
static inline struct lt_gpu_conversion lt_gpu_read_conversion(const char *at) {
  struct lt_gpu_conversion conversion = {0};
  for (at++; lt_gpu_is_among(*at, "0123456789.-+ #'*"); at++)
    conversion.stars += *at == '*';
  for (conversion.modifier = at; lt_gpu_is_among(*at, "hlLjzt"); at++)
    conversion.is_wide |= *at != 'h';
  conversion.letter = *at;
  conversion.end = at + (*at != 0);
  return conversion;
}
