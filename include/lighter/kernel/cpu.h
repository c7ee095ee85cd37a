/* This private part of kernel.h implements kernels on the CPU, as loops over the work items around
 * an inlined body. */
#ifndef LIGHTER_KERNEL_CPU_H
#define LIGHTER_KERNEL_CPU_H
#include "cpu_abi.h"

/* The work item that this thread is running. The variable is static and its address is never taken,
 * so compilers can prove that only a call can touch it, and keep it in registers in a loop without
 * calls. */
static _Thread_local struct {
  size_t global[3], origin[3];
  uint32_t group[3], groups[3], items[3];
  void *group_memory;
  const struct lk_cpu_work *work;
  _Bool has_waited, is_probe, saw_group;
} lk_item_;

/* A helper in a second translation unit would read ids that nothing sets. This symbol makes such an
 * image fail to link. */
extern const char lk_an_image_is_one_translation_unit;
__attribute__((visibility("hidden"))) const char lk_an_image_is_one_translation_unit = 0;

/* A thread runs one group at a time, from start to finish. */
#define LK_GROUP_STORAGE_ _Thread_local

/* See LK_PROBE_. */
LK_INLINE_ void lk_note_group_(void) {
  if (lk_item_.is_probe)
    lk_item_.saw_group = 1;
}

LK_INLINE_ void *lk_dynamic_group_memory(void) { return lk_item_.group_memory; }

LK_INLINE_ size_t lk_local_id(int axis) {
  lk_note_group_();
  return lk_item_.global[axis] - lk_item_.origin[axis];
}

LK_INLINE_ size_t lk_group_id(int axis) {
  lk_note_group_();
  return lk_item_.group[axis];
}

LK_INLINE_ size_t lk_group_size(int axis) { return lk_item_.items[axis]; }
LK_INLINE_ size_t lk_group_count(int axis) { return lk_item_.groups[axis]; }
LK_INLINE_ size_t lk_global_id(int axis) { return lk_item_.global[axis]; }

LK_INLINE_ void lk_barrier(void) {
  const struct lk_cpu_work *work = lk_item_.work;
  size_t x = lk_item_.global[LK_X], y = lk_item_.global[LK_Y], z = lk_item_.global[LK_Z];
  size_t row = lk_local_id(LK_Z) * lk_group_size(LK_Y) + lk_local_id(LK_Y);
  work->barrier(work, lk_item_.group[LK_X], lk_item_.group[LK_Y],
                (uint32_t)(row * lk_group_size(LK_X) + lk_local_id(LK_X)));
  lk_item_.work = work;
  lk_item_.global[LK_X] = x;
  lk_item_.global[LK_Y] = y;
  lk_item_.global[LK_Z] = z;
  lk_item_.has_waited = 1;
}

/* A range of global ids along one axis, without `to`. */
struct lk_span_ {
  size_t from, to;
};

/* Makes the group that is `skipped` groups into the work, along one axis, the current group.
 * Returns the items to run in `count` groups from there. */
LK_INLINE_ struct lk_span_ lk_enter_(const struct lk_cpu_work *work, struct lk_bounds_ bounds,
                                     int axis, uint32_t skipped, size_t count) {
  uint32_t group = work->group[axis] + skipped;
  size_t origin = (size_t)group * work->items[axis];
  lk_item_.group[axis] = group;
  lk_item_.origin[axis] = origin;
  struct lk_span_ span = {origin + work->from[axis],
                          origin + (count - 1) * work->items[axis] + work->to[axis]};
  if (bounds.below[axis] < (int64_t)span.to)
    span.to = bounds.below[axis] > 0 ? (size_t)bounds.below[axis] : 0;
  return span;
}

LK_INLINE_ void lk_begin_(const struct lk_cpu_work *work) {
  lk_item_.is_probe = 0;
  lk_item_.work = work;
  lk_item_.group_memory = work->group_memory;
  lk_item_.groups[LK_X] = work->groups[LK_X];
  lk_item_.groups[LK_Y] = work->groups[LK_Y];
  lk_item_.groups[LK_Z] = work->groups[LK_Z];
  lk_item_.items[LK_X] = work->items[LK_X];
  lk_item_.items[LK_Y] = work->items[LK_Y];
  lk_item_.items[LK_Z] = work->items[LK_Z];
}

/* Runs `call` for one row of items. The mask changes no id; it tells the compiler their range. The
 * test of has_waited disappears unless the body can reach a barrier. */
#define LK_ROW_(span, mask, call)                                                    \
  for (size_t lk_x_ = (span).from & (mask); lk_x_ < ((span).to & (mask)); lk_x_++) { \
    lk_item_.global[LK_X] = lk_x_;                                                   \
    lk_item_.has_waited = 0;                                                         \
    call;                                                                            \
    if (lk_item_.has_waited)                                                         \
      return;                                                                        \
  }

#define LK_NARROW_IDS_ (((size_t)1 << 30) - 1)
#define LK_ALL_IDS_ (((size_t)1 << 42) - 1)

#if defined(__clang__)
#define LK_VECTORISE_
#define LK_ANY_ROW_(span, call) LK_ROW_(span, LK_ALL_IDS_, call)
#else
/* At -O2, gcc does not vectorise a loop that needs a test for overlap, nor split one at `i < n`.
 * And a short loop that happens to straddle two cache lines can take twice as long. */
#define LK_VECTORISE_                                                                 \
  __attribute__((optimize("tree-vectorize", "vect-cost-model=dynamic", "split-loops", \
                          "unswitch-loops", "align-loops=64")))

/* gcc can vectorise over an id that the body keeps in 32 bits only if it knows that the id fits. It
 * forgets the range of a value that it hoists out of a loop, so the asm makes the span seem to
 * depend on the row. */
#define LK_ANY_ROW_(span, call)                                    \
  struct lk_span_ lk_row_ = (span);                                \
  __asm__("" : "+r"(lk_row_.from), "+r"(lk_row_.to) : "r"(lk_y_)); \
  if ((lk_row_.from | lk_row_.to) <= LK_NARROW_IDS_) {             \
    LK_ROW_(lk_row_, LK_NARROW_IDS_, call)                         \
  } else {                                                         \
    LK_ROW_(lk_row_, LK_ALL_IDS_, call)                            \
  }
#endif

/* Runs `call` for a box of items. */
#define LK_BOX_(xs, ys, zs, call)                              \
  for (size_t lk_z_ = (zs).from; lk_z_ < (zs).to; lk_z_++)     \
    for (size_t lk_y_ = (ys).from; lk_y_ < (ys).to; lk_y_++) { \
      lk_item_.global[LK_Y] = lk_y_;                           \
      lk_item_.global[LK_Z] = lk_z_;                           \
      LK_ANY_ROW_(xs, call)                                    \
    }

/* Runs `call` for each item that `work` asks for and `bounds` allow, either group by group or as
 * one box. */
#define LK_ITEMS_(work, bounds, by_groups, call)                                                 \
  uint32_t lk_width_ = (by_groups) ? 1 : (work).group_count[LK_X];                               \
  uint32_t lk_height_ = (by_groups) ? 1 : (work).group_count[LK_Y];                              \
  struct lk_span_ lk_zs_ = lk_enter_(&(work), bounds, LK_Z, 0, 1);                               \
  for (uint32_t lk_down_ = 0; lk_down_ < (work).group_count[LK_Y]; lk_down_ += lk_height_) {     \
    struct lk_span_ lk_ys_ = lk_enter_(&(work), bounds, LK_Y, lk_down_, lk_height_);             \
    for (uint32_t lk_along_ = 0; lk_along_ < (work).group_count[LK_X]; lk_along_ += lk_width_) { \
      struct lk_span_ lk_xs_ = lk_enter_(&(work), bounds, LK_X, lk_along_, lk_width_);           \
      LK_BOX_(lk_xs_, lk_ys_, lk_zs_, call)                                                      \
    }                                                                                            \
  }

/* A kernel that never asks for a local id, a group id or a barrier cannot tell where a group ends.
 * Its rows can then continue across groups, so the groups' shape does not affect its speed.
 *
 * Only the optimiser can tell whether a kernel asks, so it is given this probe function, which is
 * never called. The weak symbol is defined unless the optimiser proves that no path through the
 * body asks. */
#define LK_PROBE_(kernel, count, ...)                                                    \
  extern const char lk_sees_groups_##kernel __attribute__((weak, visibility("hidden"))); \
  __attribute__((used)) static void lk_probe_##kernel##_(                                \
      LK_DECLARE_(LK_FORMAL_, kernel, count, __VA_ARGS__)) {                             \
    lk_item_.is_probe = 1;                                                               \
    lk_item_.saw_group = 0;                                                              \
    LK_CALL_(lk_body_##kernel##_, kernel, count, __VA_ARGS__);                           \
    if (lk_item_.saw_group)                                                              \
      __asm__ volatile(LK_DEFINE_ONCE_("lk_sees_groups_" #kernel));                      \
  }
#define LK_DEFINE_ONCE_(symbol)                                         \
  ".ifndef " symbol "\n.weak " symbol "\n.pushsection .rodata\n" symbol \
  ": .byte 1\n.popsection\n.endif"

#define LK_MEMBER_(kernel, n, parameter) lk_type_##kernel##_##n##_ lk_##n##_;
#define LK_OFFSET_(kernel, n) offsetof(struct lk_arguments_##kernel##_, lk_##n##_)
#define LK_LAYOUT_(kernel, n, parameter) LK_OFFSET_(kernel, n), sizeof(lk_type_##kernel##_##n##_),
#define LK_READ_(kernel, n, parameter)                                                           \
  LK_MEMBER_(kernel, n, parameter)                                                               \
  __builtin_memcpy((void *)&lk_##n##_, (const char *)lk_work_.arguments + LK_OFFSET_(kernel, n), \
                   sizeof(lk_type_##kernel##_##n##_));

/* The struct's last member exists only because a struct cannot be empty. The asm label lets the
 * kernel have a name that C already uses for something else. */
#define LK_DEFINE_(bounds, kernel, count, ...)                                                  \
  LK_PROLOGUE_(bounds, kernel, count, __VA_ARGS__);                                             \
  LK_PROBE_(kernel, count, __VA_ARGS__)                                                         \
  struct lk_arguments_##kernel##_ {                                                             \
    LK_EACH_##count##_(LK_MEMBER_, kernel, __VA_ARGS__) char lk_end_;                           \
  };                                                                                            \
  extern const uint32_t lk_descriptor_##kernel[];                                               \
  LK_GLOBAL const uint32_t lk_descriptor_##kernel[] = {                                         \
      LK_CPU_ABI_VERSION, 1024, 0, count, LK_EACH_##count##_(LK_LAYOUT_, kernel, __VA_ARGS__)}; \
  LK_GLOBAL lk_cpu_entry lk_entry_##kernel##_ __asm__(#kernel);                                 \
  LK_VECTORISE_ void lk_entry_##kernel##_(const struct lk_cpu_work *lk_given_) {                \
    const struct lk_cpu_work lk_work_ = *lk_given_;                                             \
    LK_EACH_##count##_(LK_READ_, kernel, __VA_ARGS__) lk_begin_(lk_given_);                     \
    struct lk_bounds_ lk_limit_ = LK_CALL_(lk_bounds_##kernel##_, kernel, count, __VA_ARGS__);  \
    _Bool lk_by_groups_ = &lk_sees_groups_##kernel != NULL;                                     \
    LK_ITEMS_(lk_work_, lk_limit_, lk_by_groups_,                                               \
              LK_CALL_(lk_body_##kernel##_, kernel, count, __VA_ARGS__))                        \
  }                                                                                             \
  LK_HEADING_(void, body, kernel, count, __VA_ARGS__)

#endif
