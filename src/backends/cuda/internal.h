/* Declares what the CUDA backend's files share. backends/backend.h has the contract of each
 * operation. Any thread may call. */
#pragma once
#include "backends/backend.h"
#include "backends/cuda/driver_api.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define LT_CUDA_POINTER(name, suffix, parameters) cu_result(*name) parameters;

/* Filled by lt_cuda_load_driver. Only the optional functions can be null afterwards. */
extern struct lt_cuda_driver {
  LT_CUDA_FUNCTIONS(LT_CUDA_POINTER)
} lt_cuda;

/* Called once. The library stays loaded even after a failure. */ lt_status
lt_cuda_load_driver(void);

/* Describes a failed call, with the driver's name and text for the result. */
LT_COLD lt_status lt_cuda_error(const char *call, cu_result result);

static inline lt_status lt_cuda_check(const char *call, cu_result result) {
  return LT_LIKELY(result == LT_CUDA_SUCCESS) ? NULL : lt_cuda_error(call, result);
}

/* An open device. */
struct lt_cuda_context {
  cu_device device;
  cu_context primary;
  unsigned index;
  int default_group_memory, max_group_memory; /* for a block, without and with the opt-in */
  _Atomic uint64_t peers_tried; /* bit i: enabling peer access to device i has been tried */
  atomic_bool may_print;        /* an image that calls printf has been loaded */
  atomic_bool has_chosen_stack; /* the application has set the stack's size */
};

/* The context that Lighter has made current on this thread, because the application had chosen
 * none. */
extern LT_THREAD_LOCAL cu_context lt_cuda_left_current;

/* Makes the context current on this thread. If another context was current, it is stored in
 * *displaced and lt_cuda_leave restores it, because the application chose it for its own CUDA
 * calls. */
static inline cu_result lt_cuda_enter(const struct lt_cuda_context *context,
                                      cu_context *displaced) {
  cu_context current = NULL;
  cu_result result = lt_cuda.cuCtxGetCurrent(&current);
  *displaced = NULL;
  if (result != LT_CUDA_SUCCESS || current == context->primary)
    return result;
  *displaced = current;
  if (current != lt_cuda_left_current || !current)
    lt_cuda_left_current = current ? NULL : context->primary;
  return lt_cuda.cuCtxSetCurrent(context->primary);
}

static inline cu_result lt_cuda_leave(cu_context displaced, cu_result result) {
  if (displaced)
    lt_cuda.cuCtxSetCurrent(displaced);
  return result;
}

/* Calls a driver function in a context, and returns its cu_result. */
#define LT_CUDA_RESULT(context, function, ...)                                    \
  __extension__({                                                                 \
    cu_context displaced_;                                                        \
    cu_result result_ = lt_cuda_enter(context, &displaced_);                      \
    lt_cuda_leave(displaced_, result_ ? result_ : lt_cuda.function(__VA_ARGS__)); \
  })

/* These return an lt_status. The second is for functions that need no context. */
#define LT_CUDA_IN(context, function, ...) \
  lt_cuda_check(#function, LT_CUDA_RESULT(context, function, __VA_ARGS__))
#define LT_CUDA(function, ...) lt_cuda_check(#function, lt_cuda.function(__VA_ARGS__))

lt_status lt_cuda_alloc(void *context, enum lt_memory_kind kind, size_t size, void **address);
void lt_cuda_free(void *context, enum lt_memory_kind kind, void *address);
lt_status lt_cuda_pin(void *context, void *pages, size_t size, void **alias);
void lt_cuda_unpin(void *context, void *pages);
size_t lt_cuda_pinned_extent(void *context, const void *address);

lt_status lt_cuda_load(void *context, const struct lt_image *image, void **module);
void lt_cuda_unload(void *context, void *module);
lt_status lt_cuda_find_kernel(void *context, void *module, const struct lt_symbols *symbols,
                              const char *name, struct lt_kernel_info *kernel);
lt_status lt_cuda_find_variable(void *context, void *module, const struct lt_symbols *symbols,
                                const char *name, void **address, size_t *size);
lt_status lt_cuda_launch(void *context, void *stream, struct lt_kernel_info *kernel,
                         const struct lt_launch *launch);
lt_status lt_cuda_best_group_size(void *context, const struct lt_kernel_info *kernel,
                                  size_t group_memory_per_item, size_t *size);

extern const struct lt_stream_ops lt_cuda_streams;
