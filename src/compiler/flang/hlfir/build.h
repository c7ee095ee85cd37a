/* Creates HLFIR operations. Each function inserts what it creates at `place`, and the module then
 * owns it. The rules at the top of operations.h apply. */
#pragma once
#include "compiler/flang/hlfir/operations.h"

/* An insertion point, and the source location that new operations get. Operations that are built at
 * one place come out in the order of the calls. */
struct hlfir_place {
  MlirBlock block;
  MlirOperation before; /* null for the block's end */
  MlirLocation location;
};

struct hlfir_place hlfir_before(MlirOperation operation);
struct hlfir_place hlfir_after(MlirOperation operation);
/* Returns the place before everything that is now in the operation's entry block. */
struct hlfir_place hlfir_at_start(MlirOperation operation);

struct hlfir_values {
  const MlirValue *items;
  size_t count;
};
#define HLFIR_VALUES(...)                            \
  ((struct hlfir_values){(MlirValue[]){__VA_ARGS__}, \
                         sizeof((MlirValue[]){__VA_ARGS__}) / sizeof(MlirValue)})
#define HLFIR_NO_VALUES ((struct hlfir_values){0})
#define HLFIR_NO_TYPE ((MlirType){0})

/* Parses a type in MLIR's syntax. */
MlirType hlfir_type(struct hlfir_place place, const char *text);

/* Builds an operation with one result, or with none if `result` is null. `attributes` is null, or a
 * dictionary in MLIR's syntax. */
MlirOperation hlfir_build(struct hlfir_place place, const char *name, MlirType result,
                          struct hlfir_values operands, const char *attributes);
/* As hlfir_build, but returns the operation's result. */
MlirValue hlfir_build_value(struct hlfir_place place, const char *name, MlirType result,
                            struct hlfir_values operands, const char *attributes);

/* Builds an operation that has no results and `regions` regions. The first region has an empty
 * block. */
MlirOperation hlfir_build_with_regions(struct hlfir_place place, const char *name,
                                       struct hlfir_values operands, const char *attributes,
                                       int regions);

/* Inserts a copy of the operation. */
MlirOperation hlfir_build_copy(struct hlfir_place place, MlirOperation operation);

MlirValue hlfir_build_integer(struct hlfir_place place, const char *type, int64_t number);
MlirValue hlfir_build_convert(struct hlfir_place place, MlirType type, MlirValue value);
MlirValue hlfir_build_load(struct hlfir_place place, MlirValue address);
MlirValue hlfir_build_is_present(struct hlfir_place place, MlirValue argument);
void hlfir_build_store(struct hlfir_place place, MlirValue value, MlirValue address);

/* Builds an operation such as "arith.addi", whose result has the type of its operands. */
MlirValue hlfir_build_binary(struct hlfir_place place, const char *name, MlirValue left,
                             MlirValue right);

enum hlfir_comparison { HLFIR_EQUAL, HLFIR_UNEQUAL, HLFIR_LESS, HLFIR_AT_MOST, HLFIR_GREATER };
MlirValue hlfir_build_compare(struct hlfir_place place, MlirValue left, enum hlfir_comparison how,
                              MlirValue right);
MlirValue hlfir_build_select(struct hlfir_place place, MlirValue condition, MlirValue if_true,
                             MlirValue if_false);

/* These build an `if` and a loop, and return the insertion point of the body. The loop counts from
 * `first` to `last` inclusive, which have the type `index`, and `*index` receives its counter. */
struct hlfir_place hlfir_build_if(struct hlfir_place place, MlirValue condition);
struct hlfir_place hlfir_build_loop(struct hlfir_place place, MlirValue first, MlirValue last,
                                    MlirValue *index);

/* Allocates a local variable and returns its address. The allocation goes at the start of the
 * innermost function, or OpenMP construct that will be outlined, that contains `place`. */
MlirValue hlfir_build_local(struct hlfir_place place, MlirType type);

/* Builds a call, and declares the function with the arguments' types if the module lacks it.
 * Returns the call's result, or null if `result` is null. */
MlirValue hlfir_build_call(struct hlfir_place place, const char *name, MlirType result,
                           struct hlfir_values arguments);

/* Builds code that ends the program as flang's own run-time checks do, with the message and the
 * place's file and line. */
void hlfir_build_fatal_error(struct hlfir_place place, const char *message);

/* One dimension of an array, as read from a loaded descriptor. The stride is in bytes. */
struct hlfir_dimension {
  MlirValue lower_bound, extent, stride;
};
struct hlfir_dimension hlfir_build_dimension(struct hlfir_place place, MlirValue descriptor,
                                             int dimension);
