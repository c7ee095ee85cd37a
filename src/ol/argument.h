/* Describes one argument of an Offload API call, for the checks and for the trace. The checks are
 * inlined where everything but the value is a constant, so each costs at most a comparison. */
#pragma once
#include "ol/handles.h"
#include "ol/names.h"

/* What a valid argument is. */
enum lt_ol_rule {
  LT_OL_ANYTHING,
  LT_OL_NOT_ZERO,
  LT_OL_MULTIPLE, /* of `related`, an earlier argument that is not zero */
  LT_OL_NOT_NULL,
  LT_OL_NOT_NULL_IF, /* unless `related`, its length, is zero */

  /* These two also imply LT_OL_NOT_NULL. */
  LT_OL_NOT_HOST,  /* any device but the HOST device */
  LT_OL_DESTROYED, /* a handle that the call invalidates */
};

/* How the trace prints an argument. */
enum lt_ol_format {
  LT_OL_ADDRESS,
  LT_OL_NUMBER,
  LT_OL_STRING,
  LT_OL_SHAPE,

  /* Pointers to what a successful call has written. */
  LT_OL_ADDRESS_OUT,
  LT_OL_NUMBER_OUT,
  LT_OL_BOOL_OUT,
};

struct lt_ol_argument {
  const char *function, *name;
  uintptr_t value, related;
  enum lt_ol_rule rule;
  enum lt_ol_format format;
  enum lt_ol_kind kind;
  const struct lt_ol_enumeration *enumeration;
};

#define LT_OL_CHECK static inline __attribute__((always_inline)) lt_status

LT_OL_CHECK lt_ol_check_size(struct lt_ol_argument argument) {
  if (argument.rule == LT_OL_NOT_ZERO && !argument.value)
    return lt_fail(LT_ERR_INVALID_SIZE, "%s: %s is 0", argument.function, argument.name);
  if (argument.rule == LT_OL_MULTIPLE && argument.related && argument.value % argument.related)
    return lt_fail(LT_ERR_INVALID_SIZE, "%s: %s is %zu, which is not a multiple of %zu",
                   argument.function, argument.name, (size_t)argument.value,
                   (size_t)argument.related);
  if (argument.rule == LT_OL_NOT_NULL_IF && argument.related && !argument.value)
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "%s: %s is null, but its length is %zu",
                   argument.function, argument.name, (size_t)argument.related);
  return NULL;
}

LT_OL_CHECK lt_ol_check_null_handle(struct lt_ol_argument argument) {
  if (argument.kind && argument.rule != LT_OL_ANYTHING && !argument.value)
    return lt_fail(LT_ERR_INVALID_NULL_HANDLE, "%s: %s is null", argument.function, argument.name);
  return NULL;
}

LT_OL_CHECK lt_ol_check_null_pointer(struct lt_ol_argument argument) {
  if (!argument.kind && argument.rule == LT_OL_NOT_NULL && !argument.value)
    return lt_fail(LT_ERR_INVALID_NULL_POINTER, "%s: %s is null", argument.function, argument.name);
  return NULL;
}

LT_OL_CHECK lt_ol_check_enumerator(struct lt_ol_argument argument) {
  if (argument.enumeration && argument.value >= argument.enumeration->count)
    return lt_fail(LT_ERR_INVALID_ENUMERATION, "%s: %s is %zu, which is no %s", argument.function,
                   argument.name, (size_t)argument.value, argument.enumeration->type);
  return NULL;
}

/* Sets *object to the object that a handle stands for, and invalidates the handle if the rule is
 * LT_OL_DESTROYED. Leaves *object alone for a null handle, and for an argument that is
 * no handle. */
LT_OL_CHECK lt_ol_resolve(struct lt_ol_argument argument, void **object) {
  const void *handle = (const void *)argument.value;
  if (!argument.kind || !handle)
    return NULL;
  if (!(argument.rule == LT_OL_DESTROYED ? lt_ol_handle_take : lt_ol_handle_find)(argument.kind,
                                                                                  handle, object))
    return lt_ol_handle_error(argument.kind, handle, argument.function, argument.name);
  if (argument.rule == LT_OL_NOT_HOST && !*object)
    return lt_fail(LT_ERR_INVALID_DEVICE,
                   "%s: the HOST device only stands for the program's own memory in a copy; choose "
                   "a device of type CPU or GPU",
                   argument.function);
  return NULL;
}
