/* What edits share about map clauses: the operands of OpenMP's operations, kernels' arguments, and
 * where a section's elements are. */
#pragma once
#include "compiler/flang/hlfir/build.h"

/* The lists of operands of omp.map.info, omp.target, omp.target_data, the three directives that
 * move data, and tasks. */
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
  TASKLOOP_PRIVATES
};

#define HLFIR_MOTIONS "omp.target_update omp.target_enter_data omp.target_exit_data"

/* For a dummy argument with a descriptor, this is the descriptor, though the map has its data. */
MlirValue hlfir_mapped_variable(MlirOperation map);
MlirType hlfir_mapped_type(MlirOperation map);
void hlfir_set_map_flags(MlirOperation map, unsigned flags);
bool hlfir_is_by_copy(MlirOperation map);
/* Also makes it a map of the variable's storage, if it passed the value. */
void hlfir_map_by_reference(MlirOperation map, unsigned flags);

/* A map of what is at the address, without bounds. */
MlirOperation hlfir_build_map(struct hlfir_place place, MlirValue address, unsigned flags);

/* Makes `first` and `last`, which count from 0, the bounds of the map's next dimension. */
void hlfir_add_bounds(MlirOperation map, MlirValue first, MlirValue last);
void hlfir_set_mapper(MlirOperation map, MlirStringRef name);

/* Whether flang made it for a type with allocatable components, with no `declare mapper`. */
bool hlfir_is_flangs_mapper(MlirOperation mapper);

/* An empty mapper in the map's module. The argument of its block is the object. */
MlirOperation hlfir_build_mapper(MlirOperation map, const char *name, MlirType type);

/* Gives the map one of the mappers of placeholders.h. flang writes out only the mappers that
 * something calls, which `calls_it` sees to. */
void hlfir_use_placeholder(MlirOperation map, const char *prefix, MlirStringRef mapper,
                           bool calls_it);

void hlfir_remove_all(MlirOperation operation, int list);

/* The argument of an omp.target's region for an item of one of its lists. */
MlirValue hlfir_kernel_argument(MlirOperation target, int list, int index);
/* The other way round: the item's place in the list, or -1. */
int hlfir_kernel_argument_index(MlirOperation target, int list, MlirValue argument);

/* Which list of a construct's operands has its maps. */
int hlfir_maps_of(MlirOperation construct);

/* Adds a last map to a construct. On an omp.target, it gets an argument. */
void hlfir_add_map(MlirOperation construct, MlirOperation map);

/* Passes a scalar of at most 8 bytes to the region. Gives its value at `inside`. */
MlirValue hlfir_pass_to_kernel(MlirOperation target, MlirValue value, struct hlfir_place inside);

/* Passes an operand through a local variable, so that flang cannot tell what it is the address of.
 */
void hlfir_hide_address(MlirOperation user, int list, int index);

/* Whether the map is of a `declare target` variable, and of which kind. */
enum hlfir_residence { HLFIR_MAPPED, HLFIR_ENTERED, HLFIR_LINKED };
enum hlfir_residence hlfir_residence_of(MlirOperation map);

/* The variable that a value is a declaration of, through any number of them. */
MlirValue hlfir_undeclared(MlirValue value);

/* For an element of a construct's `private_syms`. */
bool hlfir_is_firstprivate(MlirOperation module, MlirAttribute recipe);

/* Whether a use of the variable could change it. */
bool hlfir_may_be_written(MlirValue variable);

/* The address, as an i64, in the descriptor or `c_ptr` that `holder` refers to. */
MlirValue hlfir_build_get_address(struct hlfir_place place, MlirValue holder);
void hlfir_build_set_address(struct hlfir_place place, MlirValue holder, MlirValue address);

enum { HLFIR_MOST_DIMENSIONS = 15 };
/* Derived types nest deeper than this only if one holds itself. */
enum { HLFIR_DEEPEST_TYPE = 50 };

/* The elements that a map names. All values are indices. Strides and the element's size count
 * objects of the type `unit`. */
struct hlfir_section {
  int rank;
  MlirType unit;
  MlirValue element;
  MlirValue is_empty; /* an i1 */
  struct {
    MlirValue first, count, stride;
  } dimensions[HLFIR_MOST_DIMENSIONS];
};

/* For the late stage. False, with nothing built, if the map is of a scalar or a whole array whose
 * size flang gets right. What it builds comes before the map. */
bool hlfir_build_section(MlirOperation map, struct hlfir_section *out);

/* Makes the map one of `count` units, starting `first` units from the array's first element, or
 * of none if the section is empty. */
void hlfir_map_units(MlirOperation map, const struct hlfir_section *section, MlirValue first,
                     MlirValue count);
