/* Implements layout.h. flang gives a derived type the layout of the same struct in C. */
#include "compiler/flang/hlfir/layout.h"

#include "device/fortran_descriptor.h"

struct layout {
  size_t size, alignment;
};

static size_t align_up(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static struct layout scalar(size_t size) { return (struct layout){size, size}; }

/* The descriptor of a derived or polymorphic type ends with the type's address and a length. */
static struct layout descriptor(MlirType type) {
  MlirType inside = hlfir_type_inside(type);
  if (hlfir_kind_of(inside) == HLFIR_REFERENCE)
    inside = hlfir_type_inside(inside);
  bool has_type =
      hlfir_is_polymorphic(type) || hlfir_kind_of(hlfir_element_type(type)) == HLFIR_DERIVED;
  return (struct layout){offsetof(struct lt_array, dimensions[hlfir_rank(inside)]) +
                             (has_type ? 2 * sizeof(void *) : 0),
                         sizeof(void *)};
}

static struct layout layout_of(MlirType type);

/* Lays out the first `count` components, with no padding after them. */
static struct layout components(MlirType type, int count) {
  struct layout all = {0, 1};
  for (int i = 0; i < count; i++) {
    struct layout part = layout_of(hlfir_component_type(type, i));
    all.size = align_up(all.size, part.alignment) + part.size;
    if (part.alignment > all.alignment)
      all.alignment = part.alignment;
  }
  return all;
}

static struct layout intrinsic(MlirType type) {
  enum { X87_BITS = 80, X87_BYTES = 16 };
  if (mlirTypeIsAComplex(type)) {
    struct layout part = intrinsic(mlirComplexTypeGetElementType(type));
    return (struct layout){2 * part.size, part.alignment};
  }
  if (mlirTypeIsAFloat(type))
    return scalar(mlirFloatTypeGetWidth(type) == X87_BITS ? X87_BYTES
                                                          : mlirFloatTypeGetWidth(type) / 8);
  if (mlirTypeIsAInteger(type))
    return scalar((mlirIntegerTypeGetWidth(type) + 7) / 8);
  return scalar(hlfir_type_kind(type) ? hlfir_type_kind(type) : sizeof(void *));
}

static struct layout layout_of(MlirType type) {
  struct layout layout;
  switch (hlfir_kind_of(type)) {
  case HLFIR_DESCRIPTOR:
    return descriptor(type);
  case HLFIR_ARRAY:
    layout = layout_of(hlfir_type_inside(type));
    for (int i = 0; i < hlfir_rank(type); i++)
      layout.size *= (size_t)hlfir_extent(type, i);
    return layout;
  case HLFIR_CHARACTER:
    layout = intrinsic(type);
    layout.size *= (size_t)hlfir_character_length(type);
    return layout;
  case HLFIR_DERIVED:
    layout = components(type, hlfir_component_count(type));
    layout.size = align_up(layout.size, layout.alignment);
    return layout;
  default:
    return intrinsic(type);
  }
}

size_t hlfir_size_of(MlirType type) { return layout_of(type).size; }

size_t hlfir_component_offset(MlirType type, int index) {
  return components(type, index + 1).size - hlfir_size_of(hlfir_component_type(type, index));
}
