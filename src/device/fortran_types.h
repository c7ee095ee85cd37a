/* Defines the tables in which flang describes each derived type. The device's runtime and the
 * host's both read them. */
#pragma once
#include "device/fortran_descriptor.h"

/* A descriptor inside a type table. Only its address is read, and the extent if it describes a
 * list. */
#define TABLE_POINTER(type, rank, has_type)                     \
  struct {                                                      \
    const type *items;                                          \
    int64_t header[2], dimensions[3 * (rank) + 2 * (has_type)]; \
  }

struct value {
  int64_t genre, number;
};

enum { DATA = 1, POINTER, ALLOCATABLE };
enum { INTEGER, UNSIGNED, REAL, COMPLEX, CHARACTER, LOGICAL, DERIVED };

/* The next three structs have the layouts of the types in flang's module __fortran_type_info. */
struct component {
  int64_t name[3];
  uint8_t genre, category, kind, rank;
  size_t offset;
  struct value length;
  TABLE_POINTER(struct type, 0, 1) type;
  TABLE_POINTER(struct value, 1, 1) length_parameters;
  TABLE_POINTER(struct value, 2, 1) bounds;
  const void *initial;
};

struct type {
  TABLE_POINTER(void, 1, 1) bindings;
  int64_t name[3];
  size_t size;
  TABLE_POINTER(struct type, 0, 1) generic;
  TABLE_POINTER(void, 1, 0) kind_parameters, length_kinds;
  TABLE_POINTER(struct component, 1, 1) components;
  TABLE_POINTER(struct procedure, 1, 1) procedures;
  TABLE_POINTER(void, 1, 1) special_bindings;
  uint32_t specials; /* a bit for each kind of special binding that the type has */
};

struct procedure {
  int64_t name[3];
  size_t offset;
  void *initial;
};

enum { EXTENT = 1 };

static inline const struct component *end_of_components(const struct type *type) {
  return type->components.items ? type->components.items + type->components.dimensions[EXTENT]
                                : NULL;
}

/* In the descriptor of a derived type, a pointer to the type's table follows the dimensions. */
static inline const struct type **type_in(const struct lt_array *array) {
  return (const struct type **)(array->dimensions + array->rank);
}

/* The component must be neither allocatable nor a pointer. */
static inline size_t element_count(const struct component *part) {
  size_t count = 1;
  for (size_t i = 0; i < part->rank; i++) {
    int64_t first = part->bounds.items[2 * i].number, last = part->bounds.items[2 * i + 1].number;
    count *= last < first ? 0 : (size_t)(last - first + 1);
  }
  return count;
}

/* Leaves out the pointer to a type's table. */
static inline size_t descriptor_size(const struct component *part) {
  return sizeof(struct lt_array) + part->rank * sizeof((struct lt_array *)0)->dimensions[0];
}
