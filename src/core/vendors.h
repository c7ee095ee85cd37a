/* What differs from one vendor's devices to another's. Outside src/image and src/backends, code
 * reads a trait here and never asks which vendor it has. The rows are constant. */
#pragma once
#include "backends/backend.h"

/* The tools that turn LLVM bitcode into an image. Switch over this without a `default`, so that the
 * compiler points to each place where a new one needs code. None is 0, so a row cannot get one by
 * omission. */
enum lt_toolchain {
  LT_TOOLCHAIN_HOST = 1, /* clang links a shared library */
  LT_TOOLCHAIN_PTXAS,    /* clang writes PTX, which the CUDA toolkit assembles */
  LT_TOOLCHAIN_LLD,      /* clang writes an object, which ld.lld links into a code object */
};

/* The kernel that runs an image's global constructors, and the one for its destructors. */
struct lt_constructor_traits {
  const char *init_kernel, *fini_kernel; /* null if loading the image runs them */
  bool needs_table; /* the linker builds no table of the functions, so the runtime has to */
};

/* The launch shape of an OpenMP kernel whose clauses give none. */
struct lt_launch_traits {
  uint32_t usual_threads;
  /* With LLVM's device runtime: a fixed number of teams, plus some for each compute unit. */
  uint32_t usual_teams, usual_teams_per_unit;
  uint64_t max_grid_threads; /* teams times threads; 0 for no limit */
};

/* What OpenMP's `interop` reports. The ids are from the OpenMP Additional Definitions. */
struct lt_interop_traits {
  int runtime_id, vendor_id; /* 0 if there is no foreign runtime */
  const char *runtime_name, *vendor_name;
  /* The C types of the driver's handles. If there is no type for a context, LT_QUERY_NATIVE_CONTEXT
   * is the device's handle. Otherwise that handle is the device's index. */
  const char *device_type, *context_type, *stream_type;
};

struct lt_vendor {
  enum lt_family family; /* of the images that its devices run */
  const struct lt_backend *backend;
  int offload_backend; /* the ol_platform_backend_t that the Offload API reports */

  /* Its devices are the host's own processors: the host can address their memory, a launch has
   * finished when it returns, and they survive a fork. Any other vendor's backend has streams. */
  bool is_host;

  /* These four may be null. */
  const char *device_file;     /* exists if the vendor's kernel driver is loaded */
  const char *visible_devices; /* the environment variable by which the driver hides devices */
  const char *runtime_visible_devices; /* one by which a runtime above the driver hides more */
  const char *checklist; /* advice for a failure to start whose cause the backend cannot tell */

  enum lt_toolchain toolchain;
  const char *triple;               /* LLVM's name for the target */
  const char *example_architecture; /* for messages */
  const char *image_suffix;         /* of a file that holds its machine code */
  uint32_t oldest_processor;        /* that can run Lighter's device runtime; 0 for any */

  bool can_map_in_place;  /* OpenMP may skip copies on an APU, or under OMPX_APU_MAPS */
  bool needs_memory_pool; /* LLVM 19's device runtime allocates from a pool that the host gives */

  struct lt_constructor_traits constructors;
  struct lt_launch_traits launch;
  struct lt_interop_traits interop;
};

/* The rows, in the order in which devices are listed by default. Returns null past the last. */
LT_API const struct lt_vendor *lt_vendor_at(size_t index);

/* Returns null for a family that has no row, such as LT_FAMILY_UNKNOWN. */
LT_API const struct lt_vendor *lt_vendor_of(enum lt_family family);

/* For the core: the state of each row's platform, at the same index. */
extern struct lt_platform *const lt_platforms;
