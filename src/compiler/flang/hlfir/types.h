/* The types of FIR, and the sets of flags of FIR and OpenMP, none of which has a C API. */
#pragma once
#include <mlir-c/IR.h>

enum hlfir_kind {
  HLFIR_OTHER,
  HLFIR_REFERENCE,  /* any kind of address */
  HLFIR_DESCRIPTOR, /* what FIR calls a box */
  HLFIR_ARRAY,
  HLFIR_CHARACTER,
  HLFIR_DERIVED,
};

enum hlfir_kind hlfir_kind_of(MlirType type);

/* What a reference, a descriptor or an array holds; any other type itself. The descriptor of an
 * allocatable or a pointer holds a reference. */
MlirType hlfir_type_inside(MlirType type);

/* What is left inside all of those, and whether none of them was an array. */
MlirType hlfir_element_type(MlirType type);
bool hlfir_is_scalar(MlirType type);

MlirType hlfir_reference_to(MlirType type);
MlirType hlfir_descriptor_of(MlirType type);

/* The rank of an array type, which is 0 for any other. */
int hlfir_rank(MlirType type);

/* These give -1 for what is not a constant. */
int64_t hlfir_extent(MlirType array, int dimension);
int64_t hlfir_character_length(MlirType character);

/* The name of a derived type, as flang mangles it: _QMshapesTcircle. */
MlirStringRef hlfir_derived_name(MlirType type);

/* The components of a derived type, of which any other type has none. */
int hlfir_component_count(MlirType type);
MlirType hlfir_component_type(MlirType type, int index);
MlirStringRef hlfir_component_name(MlirType type, int index);

/* These two are for descriptors. */
bool hlfir_is_allocatable(MlirType type);
bool hlfir_is_polymorphic(MlirType type);

/* Whether it is allocatable, a pointer or polymorphic, or has an allocatable component. */
bool hlfir_has_indirect_parts(MlirType type);

/* These two are for an hlfir.declare. */
bool hlfir_is_optional(MlirOperation declaration);
bool hlfir_is_intent_in(MlirOperation declaration);

/* Bits of an omp.map.info's `map_type`. */
enum {
  HLFIR_MAP_STORAGE = 1,
  HLFIR_MAP_TO = 2,
  HLFIR_MAP_FROM = 4,
  HLFIR_MAP_ALWAYS = 8,
  HLFIR_MAP_DELETE = 16,
  HLFIR_MAP_RETURN = 32,
  HLFIR_MAP_PRIVATE = 64,
  HLFIR_MAP_LITERAL = 128,
  HLFIR_MAP_IMPLICIT = 256,
  HLFIR_MAP_PRESENT = 1024,
};

unsigned hlfir_map_flags(MlirOperation map);
MlirAttribute hlfir_map_flags_attribute(MlirContext context, unsigned flags);
