/* Implements the driver calls that copy and fill memory. */
#include "region.h"
#include "stream.h"

#include <stdlib.h>

/* A larger upload from pageable memory waits for the stream's earlier work. */
enum { LARGEST_PROMPT_UPLOAD = 1 << 20 };

/* The source or destination of a transfer. Pageable memory has no region, and so no serial
 * number. */
typedef struct {
  uint64_t address, serial;
} place;

typedef struct {
  work work;
  place to, from;
  size_t size;
  size_t pattern_size; /* For a fill, whose pattern is `data`. */
  unsigned char data[];
} transfer;

static unsigned char *reach(place end) {
  if (!end.serial)
    return (unsigned char *)(uintptr_t)end.address;
  region *holder = region_find(end.address, 1);
  if (!holder || holder->serial != end.serial)
    die("%#llx was freed while a copy or fill was pending", (cu_address)end.address);
  return region_bytes(holder, end.address);
}

static void run_copy(work *item) {
  const transfer *copy = (transfer *)item;
  unsigned char *to = reach(copy->to);
  const unsigned char *from = reach(copy->from);
  driver_unlock();
  memmove(to, from, copy->size);
  driver_lock();
}

static void run_fill(work *item) {
  const transfer *fill = (transfer *)item;
  unsigned char *to = reach(fill->to);
  driver_unlock();
  memcpy(to, fill->data, fill->pattern_size);
  for (size_t done = fill->pattern_size; done < fill->size; done *= 2)
    memcpy(to + done, to, done < fill->size - done ? done : fill->size - done);
  driver_lock();
}

static cu_result locate_known(uint64_t address, size_t size, place *out) {
  const region *holder = region_find(address, 1);
  if (!holder || holder->kind == REGION_HEAP || size > holder->start + holder->size - address)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *out = (place){address, holder->serial};
  return LT_CUDA_SUCCESS;
}

static cu_result locate_on_host(const void *pointer, size_t size, place *out) {
  uint64_t address = (uintptr_t)pointer;
  if (!pointer || is_device_address(address))
    return LT_CUDA_ERROR_INVALID_VALUE;
  *out = (place){address, 0};
  /* A range must be wholly pinned or wholly pageable. */
  return region_find(address, size) ? locate_known(address, size, out) : LT_CUDA_SUCCESS;
}

static transfer *create_copy(place to, place from, size_t size, size_t data_size) {
  transfer *copy = must_resize(NULL, sizeof *copy + data_size);
  *copy = (transfer){{.run = run_copy}, to, from, size, 0};
  return copy;
}

static void note_copy(cuda_double_counter counter, cu_stream stream, size_t size) {
  control_note_copy(stream_context(stream));
  control_add(counter, stream_context(stream), (int64_t)size);
}

static cu_result upload(cu_address address, const void *pointer, size_t size, cu_stream stream) {
  place to, from;
  TRY(stream_resolve(&stream));
  if (!size)
    return LT_CUDA_SUCCESS;
  TRY(locate_known(address, size, &to));
  TRY(locate_on_host(pointer, size, &from));
  note_copy(from.serial ? CUDA_DOUBLE_BYTES_FROM_PINNED : CUDA_DOUBLE_BYTES_FROM_PAGEABLE, stream,
            size);
  /* CUDA does not promise to read the source early, and need not if the device can reach it. */
  bool is_staged = !from.serial && !stream_context(stream)->is.pageable;
  transfer *copy = create_copy(to, from, size, is_staged ? size : 0);
  if (is_staged) {
    driver_unlock();
    copy->from.address = (uintptr_t)memcpy(copy->data, pointer, size);
    driver_lock();
    if (size > LARGEST_PROMPT_UPLOAD)
      point_wait(stream_end(stream));
  }
  stream_submit(stream, &copy->work);
  return LT_CUDA_SUCCESS;
}

static cu_result download(void *pointer, cu_address address, size_t size, cu_stream stream) {
  place to, from;
  TRY(stream_resolve(&stream));
  if (!size)
    return LT_CUDA_SUCCESS;
  TRY(locate_on_host(pointer, size, &to));
  TRY(locate_known(address, size, &from));
  note_copy(to.serial ? CUDA_DOUBLE_BYTES_TO_PINNED : CUDA_DOUBLE_BYTES_TO_PAGEABLE, stream, size);
  stream_point done = stream_submit(stream, &create_copy(to, from, size, 0)->work);
  return to.serial ? LT_CUDA_SUCCESS : point_wait(done);
}

static cu_result copy_within(cu_address target, cu_address source, size_t size, cu_stream stream) {
  place to, from;
  TRY(stream_resolve(&stream));
  if (!size)
    return LT_CUDA_SUCCESS;
  TRY(locate_known(target, size, &to));
  TRY(locate_known(source, size, &from));
  if (target != source && target < source + size && source < target + size)
    die("a copy's source %#llx and target %#llx overlap", source, target);
  bool crosses = region_find(target, 1)->context != region_find(source, 1)->context;
  note_copy(CUDA_DOUBLE_BYTES_BETWEEN_DEVICES, stream, crosses ? size : 0);
  stream_submit(stream, &create_copy(to, from, size, 0)->work);
  return LT_CUDA_SUCCESS;
}

static cu_result fill(cu_address address, const void *pattern, size_t pattern_size, size_t count,
                      cu_stream stream) {
  place to;
  TRY(stream_resolve(&stream));
  if (!count)
    return LT_CUDA_SUCCESS;
  if (address % pattern_size || count > SIZE_MAX / pattern_size)
    return LT_CUDA_ERROR_INVALID_VALUE;
  TRY(locate_known(address, count * pattern_size, &to));
  if (!region_is_visible(region_find(address, 1), stream_context(stream)))
    return LT_CUDA_ERROR_INVALID_VALUE;
  transfer *item = must_allocate(sizeof *item + pattern_size);
  *item = (transfer){{.run = run_fill}, to, {0, 0}, count * pattern_size, pattern_size};
  memcpy(item->data, pattern, pattern_size);
  stream_submit(stream, &item->work);
  return LT_CUDA_SUCCESS;
}

cu_result cuMemcpyHtoDAsync_v2(cu_address to, const void *from, size_t size, cu_stream stream) {
  ENTER(cuMemcpyHtoDAsync, NEEDS_CONTEXT);
  return upload(to, from, size, stream);
}

cu_result cuMemcpyDtoHAsync_v2(void *to, cu_address from, size_t size, cu_stream stream) {
  ENTER(cuMemcpyDtoHAsync, NEEDS_CONTEXT);
  return download(to, from, size, stream);
}

cu_result cuMemcpyHtoD_v2(cu_address to, const void *from, size_t size) {
  ENTER(cuMemcpyHtoD, NEEDS_CONTEXT);
  TRY(upload(to, from, size, NULL));
  return show_output(point_wait(stream_end(current_context->default_stream)));
}

cu_result cuMemcpyDtoH_v2(void *to, cu_address from, size_t size) {
  ENTER(cuMemcpyDtoH, NEEDS_CONTEXT);
  TRY(download(to, from, size, NULL));
  return show_output(point_wait(stream_end(current_context->default_stream)));
}

cu_result cuMemcpyDtoDAsync_v2(cu_address to, cu_address from, size_t size, cu_stream stream) {
  ENTER(cuMemcpyDtoDAsync, NEEDS_CONTEXT);
  return copy_within(to, from, size, stream);
}

static cu_result check_owner(cu_address address, cu_context claimed) {
  if (!context_is_active(claimed))
    return LT_CUDA_ERROR_INVALID_CONTEXT;
  const region *holder = region_find(address, 1);
  if (holder && region_is_on_device(holder) && holder->context != claimed)
    return LT_CUDA_ERROR_INVALID_VALUE;
  return claimed->fault;
}

cu_result cuMemcpyPeerAsync(cu_address to, cu_context to_context, cu_address from,
                            cu_context from_context, size_t size, cu_stream stream) {
  ENTER(cuMemcpyPeerAsync, NEEDS_CONTEXT);
  TRY(check_owner(to, to_context));
  TRY(check_owner(from, from_context));
  return copy_within(to, from, size, stream);
}

cu_result cuMemsetD8Async(cu_address to, unsigned char value, size_t count, cu_stream stream) {
  ENTER(cuMemsetD8Async, NEEDS_CONTEXT);
  return fill(to, &value, sizeof value, count, stream);
}

cu_result cuMemsetD16Async(cu_address to, unsigned short value, size_t count, cu_stream stream) {
  ENTER(cuMemsetD16Async, NEEDS_CONTEXT);
  return fill(to, &value, sizeof value, count, stream);
}

cu_result cuMemsetD32Async(cu_address to, unsigned value, size_t count, cu_stream stream) {
  ENTER(cuMemsetD32Async, NEEDS_CONTEXT);
  return fill(to, &value, sizeof value, count, stream);
}
