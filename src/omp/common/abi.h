/* The structs and numbers that programs from clang 19 to 23 and flang pass to the runtime. Only the
 * map types are elsewhere, in omp/llvm/map_types.h. */
#pragma once
#include "base/base.h"
#include "device/protocol.h"

/* Where a construct is: ";file;function;line;column;;", or ";unknown;unknown;0;0;;" without -g. */
struct tgt_ident {
  int32_t reserved, flags, reserved_too, length;
  const char *source;
};

struct tgt_image {
  const char *begin, *end;
  const void *entries_begin, *entries_end;
};

/* One for each executable or shared library. */
struct tgt_descriptor {
  int32_t image_count;
  const struct tgt_image *images;
  const char *entries_begin, *entries_end;
};

struct tgt_entry_19 {
  void *host;
  const char *name;
  uint64_t size;
  uint32_t flags, data;
};

struct tgt_entry_20 {
  uint64_t zero;
  uint16_t version, language;
  uint32_t flags;
  void *host;
  const char *name;
  uint64_t size, data;
  void *spare;
};

/* Device code reaches a `link` variable, or any under unified shared memory, through a pointer
 * whose name has this after the variable's. */
#define TGT_LINK_POINTER_SUFFIX "_decl_tgt_ref_ptr"

enum { TGT_LANGUAGE_OPENMP = 1 };
enum {
  TGT_ENTRY_LINK = 0x1,
  TGT_ENTRY_INDIRECT = 0x8,
  TGT_ENTRY_REQUIRES = 0x10,
  TGT_ENTRY_VTABLE = 0x20
};
/* Lighter's own: the entry names a pointer in an image for the CPU device, through which kernels
 * call a function of the host's. */
enum { LT_ENTRY_HOST_FUNCTION = 0x10000 };
enum {
  TGT_REQUIRES_REVERSE_OFFLOAD = 0x2,
  TGT_REQUIRES_SHARED_MEMORY = 0x8,
  TGT_REQUIRES_END = 0x40
};

/* Calls __tgt_push_mapper_component for each piece of the item. */
typedef void (*tgt_mapper)(void *handle, void *base, void *begin, int64_t size, int64_t type,
                           const char *name);

/* The arrays are those of struct tgt_maps, in omp/llvm/map_types.h. */
struct tgt_kernel_args {
  uint32_t version;
  int32_t count;
  void **bases, **begins;
  int64_t *sizes, *types;
  const char **names;
  tgt_mapper *mappers;
  uint64_t trip_count, flags;
  uint32_t teams[3], threads[3];
  uint32_t group_memory;
};

/* The versions of those arguments that Lighter knows. Up to 4, a kernel has a launch environment as
 * its first parameter; in 5, as its last. */
enum { TGT_ARGS_ENVIRONMENT_FIRST = 3, TGT_ARGS_ENVIRONMENT_LAST = 5 };

enum { TGT_LAUNCH_NOWAIT = 0x1, TGT_LAUNCH_EXACT_GRID = 0x40 };
#define TGT_LAUNCH_FALLBACK(flags) ((enum tgt_fallback)((flags) >> 2 & 3))

/* What a kernel gets if its dynamic group memory does not fit. */
enum tgt_fallback { TGT_FALLBACK_NONE, TGT_FALLBACK_NULL, TGT_FALLBACK_GLOBAL };

enum {
  TGT_NO_TEAMS = -1,
  TGT_DEFAULT_DEVICE = -1,
  TGT_INITIAL_DEVICE = -1,
  TGT_INVALID_DEVICE = -2
};

/* What a launch returns. Anything but the first makes the program run the region on the host. */
enum { TGT_RAN = 0, TGT_RUN_ON_HOST = -1 };

/* The rest are shared with LLVM's device runtime, like the tgt_ structs of device/protocol.h. */

/* __omp_rtl_device_memory_pool, from which LLVM 19's device runtime allocates on AMD. */
struct tgt_memory_pool {
  void *next;
  uint64_t size;
};

struct tgt_launch_environment_5 {
  void *records, *group_memory_fallback;
  uint32_t counter, group_memory;
  uint8_t fallback;
};
