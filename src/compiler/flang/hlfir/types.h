/* Gives C code access to FIR's types, and to the flag attributes of FIR and OpenMP, none of which
 * has a C API. The rules at the top of operations.h apply. */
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

/* Returns the type that a reference, a descriptor or an array holds, and any other type unchanged.
 * The descriptor of an allocatable or a pointer holds a reference. */
MlirType hlfir_type_inside(MlirType type);

/* The first returns the type that is left after unwrapping all references, descriptors and arrays.
 * The second tells whether none of those layers was an array. */
MlirType hlfir_element_type(MlirType type);
bool hlfir_is_scalar(MlirType type);

MlirType hlfir_reference_to(MlirType type);
MlirType hlfir_descriptor_of(MlirType type);

/* Returns the rank of an array type, and 0 for any other type. */
int hlfir_rank(MlirType type);

/* These return -1 if the extent or length is not a constant. */
int64_t hlfir_extent(MlirType array, int dimension);
int64_t hlfir_character_length(MlirType character);

/* Returns the kind of a character or logical type, and 0 for any other. */
unsigned hlfir_type_kind(MlirType type);

/* Returns the name of a derived type as flang mangles it, such as _QMshapesTcircle. */
MlirStringRef hlfir_derived_name(MlirType type);

/* These describe the components of a derived type. The count is 0 for any other type. */
int hlfir_component_count(MlirType type);
MlirType hlfir_component_type(MlirType type, int index);
MlirStringRef hlfir_component_name(MlirType type, int index);

/* These two take a descriptor type. */
bool hlfir_is_allocatable(MlirType type);
bool hlfir_is_polymorphic(MlirType type);

/* Whether the type is allocatable, a pointer or polymorphic, or has an allocatable component. */
bool hlfir_has_indirect_parts(MlirType type);

/* These two take an hlfir.declare. */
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
  HLFIR_MAP_CLOSE = 512,
  HLFIR_MAP_PRESENT = 1024,
};

unsigned hlfir_map_flags(MlirOperation map);
MlirAttribute hlfir_map_flags_attribute(MlirContext context, unsigned flags);
