/* Everything that libomptarget exports, described once.
 *
 * The functions are in liblighter, under the names lt_omp_<name>. Each libomptarget.so.N.1 only
 * passes calls on, so libraries from different compilers in one process share one mapping table. */
#pragma once
#include <stdatomic.h>

#include "omp/common/abi.h"

struct omp_interop;
struct omp_interop_call;
struct omp_interop_waits;
struct omp_share;

struct omp_dim3 {
  uint32_t x, y, z;
};

/* Parameters that several functions share. With a final underscore, the same as arguments. */
#define OMP_WHERE const struct tgt_ident *where, int64_t device
#define OMP_WHERE_ where, device
#define OMP_MAPS                                                                                  \
  int32_t count, void **bases, void **begins, int64_t *sizes, int64_t *types, const char **names, \
      tgt_mapper *mappers
#define OMP_MAPS_ count, bases, begins, sizes, types, names, mappers
#define OMP_SHAPE int32_t teams, int32_t threads
#define OMP_SHAPE_ teams, threads
#define OMP_WAITS int32_t waits, void *wait_list, int32_t more_waits, void *more_wait_list
#define OMP_WAITS_ waits, wait_list, more_waits, more_wait_list
#define OMP_COPY                                                                                \
  void *to, const void *from, size_t size, size_t to_offset, size_t from_offset, int to_device, \
      int from_device
#define OMP_COPY_ to, from, size, to_offset, from_offset, to_device, from_device
#define OMP_RECT                                                                      \
  void *to, const void *from, size_t element, int rank, const size_t *volume,         \
      const size_t *to_offsets, const size_t *from_offsets, const size_t *to_extents, \
      const size_t *from_extents, int to_device, int from_device
#define OMP_RECT_                                                                                 \
  to, from, element, rank, volume, to_offsets, from_offsets, to_extents, from_extents, to_device, \
      from_device
#define OMP_DEPENDS int depends, void *const *depend_objects
#define OMP_DEPENDS_ depends, depend_objects
#define OMP_INTEROP const struct tgt_ident *where, int32_t thread, struct omp_interop **object
#define OMP_INTEROP_ where, thread, object
#define OMP_CLAUSES int32_t device, int32_t waits, void *wait_list, int32_t nowait
#define OMP_CLAUSES_ device, waits, wait_list, nowait

/* R(result, prefix, name, parameters, arguments) and V(the same with no result). The exported
 * symbol is the prefix followed by the name. */
/* clang-format off */
#define OMP_DATA_EXPORTS(V, name) \
  V(__tgt_, name##_mapper, (OMP_WHERE, OMP_MAPS), (OMP_WHERE_, OMP_MAPS_)) \
  V(__tgt_, name##_nowait_mapper, (OMP_WHERE, OMP_MAPS, OMP_WAITS), (OMP_WHERE_, OMP_MAPS_, OMP_WAITS_))

#define OMP_CONSTRUCT_EXPORTS(R, V) \
  V(__tgt_, register_lib, (const struct tgt_descriptor *descriptor), (descriptor)) \
  V(__tgt_, unregister_lib, (const struct tgt_descriptor *descriptor), (descriptor)) \
  R(int, __tgt_, target_kernel, (OMP_WHERE, OMP_SHAPE, void *region, const struct tgt_kernel_args *args), (OMP_WHERE_, OMP_SHAPE_, region, args)) \
  OMP_DATA_EXPORTS(V, target_data_begin) \
  OMP_DATA_EXPORTS(V, target_data_end) \
  OMP_DATA_EXPORTS(V, target_data_update) \
  R(int64_t, __tgt_, mapper_num_components, (void *handle), (handle)) \
  V(__tgt_, push_mapper_component, (void *handle, void *base, void *begin, int64_t size, int64_t type, const char *name), (handle, base, begin, size, type, name)) \
  V(__tgt_, target_nowait_query, (void **handle), (handle)) \
  R(unsigned, , llvmLaunchKernel, (const void *region, struct omp_dim3 groups, struct omp_dim3 items, void *arguments, size_t group_memory, void *stream), (region, groups, items, arguments, group_memory, stream)) \
  R(unsigned, __, llvmPushCallConfiguration, (struct omp_dim3 groups, struct omp_dim3 items, size_t group_memory, void *stream), (groups, items, group_memory, stream)) \
  R(unsigned, __, llvmPopCallConfiguration, (struct omp_dim3 *groups, struct omp_dim3 *items, size_t *group_memory, void **stream), (groups, items, group_memory, stream))

#define OMP_DEVICE_EXPORTS(R, V) \
  R(int, omp_, get_num_devices, (void), ()) \
  R(int, omp_, get_initial_device, (void), ()) \
  R(int, omp_, get_device_num, (void), ()) \
  R(int, omp_, get_device_from_uid, (const char *uid), (uid)) \
  R(const char *, omp_, get_uid_from_device, (int device), (device)) \
  R(size_t, omp_, get_gprivate_limit, (int device, int access_group), (device, access_group)) \
  V(__tgt_, rtl_init, (void), ()) \
  V(__tgt_, rtl_deinit, (void), ()) \
  V(__tgt_, init_all_rtls, (void), ()) \
  R(int, __tgt_, print_device_info, (int64_t device), (device)) \
  V(__tgt_, set_info_flag, (uint32_t bits), (bits)) \
  V(ompx_, dump_mapping_tables, (void), ()) \
  R(int, __tgt_, activate_record_replay, (void), ()) \
  R(int, __tgt_, target_kernel_replay, (void), ()) \
  V(__tgt_, register_rpc_callback, (void), ())

#define OMP_MEMORY_EXPORTS(R, V) \
  R(void *, omp_, target_alloc, (size_t size, int device), (size, device)) \
  V(omp_, target_free, (void *address, int device), (address, device)) \
  R(void *, llvm_omp_, target_alloc_device, (size_t size, int device), (size, device)) \
  R(void *, llvm_omp_, target_alloc_host, (size_t size, int device), (size, device)) \
  R(void *, llvm_omp_, target_alloc_shared, (size_t size, int device), (size, device)) \
  V(llvm_omp_, target_free_device, (void *address, int device), (address, device)) \
  V(llvm_omp_, target_free_host, (void *address, int device), (address, device)) \
  V(llvm_omp_, target_free_shared, (void *address, int device), (address, device)) \
  R(void *, llvm_omp_, target_dynamic_shared_alloc, (void), ()) \
  R(void *, llvm_omp_, target_lock_mem, (void *address, size_t size, int device), (address, size, device)) \
  V(llvm_omp_, target_unlock_mem, (void *address, int device), (address, device)) \
  R(int, omp_, target_is_accessible, (const void *address, size_t size, int device), (address, size, device)) \
  R(int, omp_, target_is_present, (const void *host, int device), (host, device)) \
  R(void *, omp_, get_mapped_ptr, (const void *host, int device), (host, device)) \
  R(int, omp_, target_associate_ptr, (const void *host, const void *address, size_t size, size_t offset, int device), (host, address, size, offset, device)) \
  R(int, omp_, target_disassociate_ptr, (const void *host, int device), (host, device)) \
  R(int, omp_, target_memcpy, (OMP_COPY), (OMP_COPY_)) \
  R(int, omp_, target_memcpy_async, (OMP_COPY, OMP_DEPENDS), (OMP_COPY_, OMP_DEPENDS_)) \
  R(int, omp_, target_memcpy_rect, (OMP_RECT), (OMP_RECT_)) \
  R(int, omp_, target_memcpy_rect_async, (OMP_RECT, OMP_DEPENDS), (OMP_RECT_, OMP_DEPENDS_)) \
  R(void *, omp_, target_memset, (void *to, int value, size_t size, int device), (to, value, size, device)) \
  R(void *, omp_, target_memset_async, (void *to, int value, size_t size, int device, OMP_DEPENDS), (to, value, size, device, OMP_DEPENDS_))

#define OMP_INTEROP_EXPORTS(R, V) \
  V(__tgt_, interop_init, (OMP_INTEROP, int32_t type, OMP_CLAUSES), (OMP_INTEROP_, type, OMP_CLAUSES_)) \
  V(__tgt_, interop_use, (OMP_INTEROP, OMP_CLAUSES), (OMP_INTEROP_, OMP_CLAUSES_)) \
  V(__tgt_, interop_destroy, (OMP_INTEROP, OMP_CLAUSES), (OMP_INTEROP_, OMP_CLAUSES_)) \
  R(struct omp_interop *, __tgt_, interop_get, (const struct tgt_ident *where, int32_t type, int64_t device, int32_t preferences, const void *preferred, const struct omp_interop_call *call, const struct omp_interop_waits *waits), (where, type, device, preferences, preferred, call, waits)) \
  R(int, __tgt_, interop_use60, (const struct tgt_ident *where, struct omp_interop *object, const struct omp_interop_call *call, const struct omp_interop_waits *waits), (where, object, call, waits)) \
  R(int, __tgt_, interop_release, (const struct tgt_ident *where, struct omp_interop *object, const struct omp_interop_call *call, const struct omp_interop_waits *waits), (where, object, call, waits)) \
  V(__tgt_, target_sync, (const struct tgt_ident *where, int thread, void *task, void *event), (where, thread, task, event)) \
  R(int, ompx_, interop_add_completion_callback, (struct omp_interop *object, void (*function)(void *), void *data), (object, function, data)) \
  R(intptr_t, omp_, get_interop_int, (const struct omp_interop *object, int property, int *outcome), (object, property, outcome)) \
  R(void *, omp_, get_interop_ptr, (const struct omp_interop *object, int property, int *outcome), (object, property, outcome)) \
  R(const char *, omp_, get_interop_str, (const struct omp_interop *object, int property, int *outcome), (object, property, outcome)) \
  R(const char *, omp_, get_interop_name, (const struct omp_interop *object, int property), (object, property)) \
  R(const char *, omp_, get_interop_type_desc, (const struct omp_interop *object, int property), (object, property)) \
  R(const char *, omp_, get_interop_rec_desc, (const struct omp_interop *object, int outcome), (object, outcome)) /* as libomp spells it */ \
  R(int, omp_, get_num_interop_properties, (const struct omp_interop *object), (object))

/* LLVM's library has none of these. flang's kernels on the CPU device and Fortran's mappers need them. */
#define OMP_FORTRAN_EXPORTS(R, V) \
  R(int, __kmpc_, target_init, (const void *kernel, const void *launch), (kernel, launch)) \
  V(__kmpc_, target_deinit, (void), ()) \
  V(__kmpc_, parallel_60, (const struct tgt_ident *where, int thread, int is_parallel, int threads, int binding, void (*code)(const int *, const int *, void *), void *wrapper, void **values, int64_t count, int is_strict), (where, thread, is_parallel, threads, binding, code, wrapper, values, count, is_strict)) \
  R(struct omp_share, __lighter_, loop_begin, (uint64_t trips, int among), (trips, among)) \
  V(__lighter_, loop_end, (const struct tgt_ident *where, int among), (where, among)) \
  R(int, __lighter_, cancellation, (int request, int construct), (request, construct)) \
  V(__lighter_, map_elements, (void *handle, void *base, void *begin, int64_t size, int64_t type, const char *name, tgt_mapper mapper, int64_t type_size), (handle, base, begin, size, type, name, mapper, type_size))
/* clang-format on */

#define OMP_EXPORTS(R, V)     \
  OMP_CONSTRUCT_EXPORTS(R, V) \
  OMP_FORTRAN_EXPORTS(R, V)   \
  OMP_DEVICE_EXPORTS(R, V) OMP_MEMORY_EXPORTS(R, V) OMP_INTEROP_EXPORTS(R, V)

#define OMP_DECLARE(result, prefix, name, parameters, arguments) \
  LT_API result lt_omp_##name parameters;
#define OMP_DECLARE_VOID(prefix, name, parameters, arguments) LT_API void lt_omp_##name parameters;
OMP_EXPORTS(OMP_DECLARE, OMP_DECLARE_VOID)

/* The return address of the innermost call of an export that this thread is in, or null. It is for
 * OMPT and the diagnostics. */
LT_API extern LT_THREAD_LOCAL const void *lt_omp_caller;
