/* Declares what the edits share about data: OpenMP's operations and their operands, mappers, kernel
 * arguments, and the layout of array sections. A "map" is an omp.map.info operation. The rules at
 * the top of operations.h apply. */
#pragma once
#include "compiler/flang/hlfir/build.h"

/* The operand segments of omp.map.info, omp.target, omp.target_data, the data-motion directives
 * (HLFIR_MOTIONS), and omp.task and omp.taskloop. */
enum { MAP_VARIABLE, MAP_POINTER_FIELD, MAP_MEMBERS, MAP_BOUNDS };
enum {
  TARGET_DEVICE_ADDRESSES = 4,
  TARGET_HOST_VALUES,
  TARGET_IF,
  TARGET_IN_REDUCTIONS,
  TARGET_DEVICE_POINTERS,
  TARGET_MAPS,
  TARGET_PRIVATES,
  TARGET_THREAD_LIMIT,
};
enum { DATA_DEVICE, DATA_IF, DATA_MAPS, DATA_USE_ADDRESSES, DATA_USE_POINTERS };
enum { MOTION_DEPENDENCES, MOTION_DEVICE, MOTION_IF, MOTION_MAPS };
enum {
  TASK_DEPENDENCES = 2,
  TASK_IF = 4,
  TASK_IN_REDUCTIONS,
  TASK_PRIVATES = 7,
  TASK_EVENT,
  TASKLOOP_PRIVATES = 8
};

#define HLFIR_MOTIONS "omp.target_update omp.target_enter_data omp.target_exit_data"

/* Returns the variable that the map names. For a dummy argument with a descriptor that is the
 * descriptor, although the map's operand is the address of the data. */
MlirValue hlfir_mapped_variable(MlirOperation map);
MlirType hlfir_mapped_type(MlirOperation map);
void hlfir_set_map_flags(MlirOperation map, unsigned flags);
bool hlfir_is_by_copy(MlirOperation map);
/* Sets the flags, and makes the map one of the variable's storage even if it passed the value. */
void hlfir_map_by_reference(MlirOperation map, unsigned flags);

/* Builds a map of the object at the address, without bounds. */
MlirOperation hlfir_build_map(struct hlfir_place place, MlirValue address, unsigned flags);

/* Makes `first` and `last`, which count from 0, the bounds of the map's next dimension. */
void hlfir_add_bounds(MlirOperation map, MlirValue first, MlirValue last);
void hlfir_set_mapper(MlirOperation map, MlirStringRef name);

/* Whether flang generated the mapper, as it does for a type that has allocatable components and no
 * `declare mapper`. */
bool hlfir_is_generated_mapper(MlirOperation mapper);

/* Builds an empty mapper in the map's module. The argument of its block is the mapped object. */
MlirOperation hlfir_build_mapper(MlirOperation map, const char *name, MlirType type);

/* Sets the map's mapper to the placeholder for `mapper` that has this prefix (see placeholders.h).
 * flang generates code only for mappers that are used, so with `calls_mapper` the placeholder uses
 * `mapper`. */
void hlfir_use_placeholder(MlirOperation map, const char *prefix, MlirStringRef mapper,
                           bool calls_mapper);

void hlfir_clear_segment(MlirOperation operation, int segment);

/* Returns the argument of an omp.target's region that stands for one of the construct's
 * operands. */
MlirValue hlfir_kernel_argument(MlirOperation target, int segment, int index);
/* The inverse: returns the index in the segment of the operand that `argument` stands for, or
 * -1. */
int hlfir_kernel_argument_index(MlirOperation target, int segment, MlirValue argument);

/* Returns the operand segment that holds the construct's maps. */
int hlfir_map_segment(MlirOperation construct);

/* Appends a map to a construct. An omp.target also gets a region argument for it. */
void hlfir_add_map(MlirOperation construct, MlirOperation map);

/* Passes a scalar of at most 8 bytes to the region by value. Returns that value, loaded at
 * `inside`. */
MlirValue hlfir_pass_to_kernel(MlirOperation target, MlirValue value, struct hlfir_place inside);

/* Passes an address operand through a local variable, so that flang cannot tell which variable it
 * points to. */
void hlfir_hide_address(MlirOperation user, int segment, int index);

/* Tells whether the map's variable is `declare target`, and if so with which clause. */
enum hlfir_declare_target_kind {
  HLFIR_NOT_DECLARE_TARGET,
  HLFIR_DECLARE_TARGET_ENTER,
  HLFIR_DECLARE_TARGET_LINK
};
enum hlfir_declare_target_kind hlfir_map_declare_target_kind(MlirOperation map);

/* Returns the storage behind a value, looking through any number of hlfir.declare operations. */
MlirValue hlfir_strip_declares(MlirValue value);

/* Whether a privatisation recipe, given as an element of a construct's `private_syms`, is for
 * `firstprivate`. */
bool hlfir_is_firstprivate(MlirOperation module, MlirAttribute recipe);

/* Whether a use of the variable could change it. */
bool hlfir_may_be_written(MlirValue variable);

/* These load and store the address in the descriptor or `c_ptr` that `holder` points to. It is
 * loaded as an i64. */
MlirValue hlfir_build_get_address(struct hlfir_place place, MlirValue holder);
void hlfir_build_set_address(struct hlfir_place place, MlirValue holder, MlirValue address);

enum { HLFIR_MAX_RANK = 15 };
/* Derived types nest deeper than this only if one is recursive. */
enum { HLFIR_MAX_TYPE_DEPTH = 50 };

/* The layout of the elements that a map names. The values have the type `index`. Strides, and
 * `element`, which is the size of one element, count objects of the type `unit`. */
struct hlfir_section {
  int rank;
  MlirType unit;
  MlirValue element;
  MlirValue is_empty; /* an i1 */
  struct {
    MlirValue first, count, stride;
  } dimensions[HLFIR_MAX_RANK];
};

/* Computes the layout of the map's section, with code that goes before the map. Only late edits may
 * call this. Returns false, and builds nothing, if the map is of a scalar or a whole array whose
 * size flang gets right, or if the layout cannot be determined. */
bool hlfir_build_section(MlirOperation map, struct hlfir_section *out);

/* Makes the map cover `count` units, starting `first` units from the array's first element. It
 * covers nothing if the section is empty. */
void hlfir_set_map_range(MlirOperation map, const struct hlfir_section *section, MlirValue first,
                         MlirValue count);
