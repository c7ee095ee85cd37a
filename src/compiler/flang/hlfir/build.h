/* Makes new operations. */
#pragma once
#include "compiler/flang/hlfir/operations.h"

/* Where they go, and the source location that they get. */
struct hlfir_place {
  MlirBlock block;
  MlirOperation before; /* null for the block's end */
  MlirLocation location;
};

struct hlfir_place hlfir_before(MlirOperation operation);
struct hlfir_place hlfir_after(MlirOperation operation);
/* Ahead of all that is now in the operation's entry block. */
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

/* A type, from MLIR's syntax. */
MlirType hlfir_type(struct hlfir_place place, const char *text);

/* An operation with one result, or none if the type is null. `attributes` is null or a dictionary
 * in MLIR's syntax. */
MlirOperation hlfir_build(struct hlfir_place place, const char *name, MlirType result,
                          struct hlfir_values operands, const char *attributes);
/* The same, giving the result. */
MlirValue hlfir_build_value(struct hlfir_place place, const char *name, MlirType result,
                            struct hlfir_values operands, const char *attributes);

/* An operation without results, with `regions` regions. The first has an empty block. */
MlirOperation hlfir_build_nest(struct hlfir_place place, const char *name,
                               struct hlfir_values operands, const char *attributes, int regions);

/* Inserts a copy of the operation. */
MlirOperation hlfir_build_copy(struct hlfir_place place, MlirOperation operation);

MlirValue hlfir_build_integer(struct hlfir_place place, const char *type, int64_t number);
MlirValue hlfir_build_convert(struct hlfir_place place, MlirType type, MlirValue value);
MlirValue hlfir_build_load(struct hlfir_place place, MlirValue address);
MlirValue hlfir_build_is_present(struct hlfir_place place, MlirValue argument);
void hlfir_build_store(struct hlfir_place place, MlirValue value, MlirValue address);

/* An operation such as "arith.addi", whose result has its operands' type. */
MlirValue hlfir_build_binary(struct hlfir_place place, const char *name, MlirValue left,
                             MlirValue right);

enum hlfir_comparison { HLFIR_EQUAL, HLFIR_UNEQUAL, HLFIR_LESS, HLFIR_AT_MOST, HLFIR_GREATER };
MlirValue hlfir_build_compare(struct hlfir_place place, MlirValue left, enum hlfir_comparison how,
                              MlirValue right);
MlirValue hlfir_build_select(struct hlfir_place place, MlirValue condition, MlirValue if_true,
                             MlirValue if_false);

/* These give the place of their body. A loop counts from `first` to `last`, which are indices. */
struct hlfir_place hlfir_build_if(struct hlfir_place place, MlirValue condition);
struct hlfir_place hlfir_build_loop(struct hlfir_place place, MlirValue first, MlirValue last,
                                    MlirValue *index);

/* A stack slot, at the start of the function or OpenMP construct that is outlined round `place`. */
MlirValue hlfir_build_local(struct hlfir_place place, MlirType type);

/* Calls the function of that name, which is declared with the arguments' types if it is new. Gives
 * null if `result` is. */
MlirValue hlfir_build_call(struct hlfir_place place, const char *name, MlirType result,
                           struct hlfir_values arguments);

/* Ends the program as flang's own checks do, with the place's file and line. For the host only. */
void hlfir_build_stop(struct hlfir_place place, const char *message);

/* One dimension of a descriptor's value. The stride is in bytes. */
struct hlfir_dimension {
  MlirValue lower_bound, extent, stride;
};
struct hlfir_dimension hlfir_build_dimension(struct hlfir_place place, MlirValue descriptor,
                                             int dimension);
