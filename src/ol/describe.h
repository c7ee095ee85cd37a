/* The macros with which entry.c describes each function, and which generate the exported function
 * from that description. */
#pragma once
#include "base/process/calls.h"
#include "ol/implementation.h"
#include "ol/session.h"
#include "ol/trace.h"

/* Each parameter is described as (type, name, initialisers for its lt_ol_argument). */

#define NUMBER(type, name) (type, name, .format = LT_OL_NUMBER)
#define SIZE(name) (size_t, name, .format = LT_OL_NUMBER, .rule = LT_OL_NOT_ZERO)
#define MULTIPLE(name, of) \
  (size_t, name, .format = LT_OL_NUMBER, .rule = LT_OL_MULTIPLE, .related = (of))
#define ENUM(type, name) (type, name, .enumeration = &lt_##type)

/* A pointer or a handle. */
#define REQUIRED(type, name) (type, name, .rule = LT_OL_NOT_NULL)
#define OPTIONAL(type, name) (type, name, .rule = LT_OL_ANYTHING)

#define COMPUTE_DEVICE(name) (ol_device_handle_t, name, .rule = LT_OL_NOT_HOST)
#define DESTROYED(type, name) (type, name, .rule = LT_OL_DESTROYED)
#define ARRAY(type, name, length) (type, name, .rule = LT_OL_NOT_NULL_IF, .related = (length))
#define STRING(name) (const char *, name, .rule = LT_OL_NOT_NULL, .format = LT_OL_STRING)
#define SHAPE(name) \
  (const ol_kernel_launch_size_args_t *, name, .rule = LT_OL_NOT_NULL, .format = LT_OL_SHAPE)
#define OUT(type, name) (type, name, .rule = LT_OL_NOT_NULL, .format = OUT_FORMAT(name))

/* clang-format off */
#define OUT_FORMAT(name) _Generic((name), \
  bool *: LT_OL_BOOL_OUT,                 \
  size_t *: LT_OL_NUMBER_OUT,             \
  int64_t *: LT_OL_NUMBER_OUT,            \
  default: LT_OL_ADDRESS_OUT)

#define KIND(name) _Generic((name),     \
  ol_platform_handle_t: LT_OL_PLATFORM, \
  ol_device_handle_t: LT_OL_DEVICE,     \
  ol_queue_handle_t: LT_OL_QUEUE,       \
  ol_event_handle_t: LT_OL_EVENT,       \
  ol_program_handle_t: LT_OL_PROGRAM,   \
  ol_symbol_handle_t: LT_OL_SYMBOL,     \
  default: LT_OL_NO_HANDLE)

/* What an implementation is passed: the object for a handle, and any other argument unchanged. */
#define RESOLVED(type, name, ...) _Generic((name),           \
  ol_platform_handle_t: (struct lt_platform *)name##_object, \
  ol_device_handle_t: (struct lt_device *)name##_object,     \
  ol_queue_handle_t: (struct lt_ol_queue *)name##_object,    \
  ol_event_handle_t: (struct lt_ol_event *)name##_object,    \
  ol_program_handle_t: (struct lt_program *)name##_object,   \
  ol_symbol_handle_t: (struct lt_symbol *)name##_object,     \
  default: (name))
/* clang-format on */

/* Apply a macro to each of up to six parameters, with commas or with nothing in between. */
#define LIST(apply, ...) EACH(apply, COMMA, __VA_ARGS__)
#define STEPS(apply, ...) EACH(apply, NOTHING, __VA_ARGS__)
#define COMMA() ,
#define NOTHING()
#define EACH(apply, gap, ...) \
  SEVENTH(__VA_ARGS__, EACH6, EACH5, EACH4, EACH3, EACH2, EACH1, )(apply, gap, __VA_ARGS__)
#define SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define EACH1(apply, gap, first) apply first
#define EACH2(apply, gap, first, ...) apply first gap() EACH1(apply, gap, __VA_ARGS__)
#define EACH3(apply, gap, first, ...) apply first gap() EACH2(apply, gap, __VA_ARGS__)
#define EACH4(apply, gap, first, ...) apply first gap() EACH3(apply, gap, __VA_ARGS__)
#define EACH5(apply, gap, first, ...) apply first gap() EACH4(apply, gap, __VA_ARGS__)
#define EACH6(apply, gap, first, ...) apply first gap() EACH5(apply, gap, __VA_ARGS__)

#define DECLARED(type, name, ...) type name
#define NAMED(type, name, ...) name
#define ARGUMENT(type, name, ...) \
  ((struct lt_ol_argument){function, #name, (uintptr_t)(name), .kind = KIND(name), __VA_ARGS__})

#define CHECK_SIZE(...) LT_TRY(lt_ol_check_size(ARGUMENT(__VA_ARGS__)));
#define CHECK_NULL_HANDLE(...) LT_TRY(lt_ol_check_null_handle(ARGUMENT(__VA_ARGS__)));
#define CHECK_NULL_POINTER(...) LT_TRY(lt_ol_check_null_pointer(ARGUMENT(__VA_ARGS__)));
#define CHECK_ENUMERATOR(...) LT_TRY(lt_ol_check_enumerator(ARGUMENT(__VA_ARGS__)));
#define RESOLVE(type, name, ...) \
  void *name##_object = NULL;    \
  LT_TRY(lt_ol_resolve(ARGUMENT(type, name, __VA_ARGS__), &name##_object));

/* Defines name_checked, whose checks are in the order that callers rely on, and name_traced. */
#define BODY(name, implementation, ...)                                                            \
  static lt_status name##_checked(const char *function, LIST(DECLARED, __VA_ARGS__)) {             \
    STEPS(CHECK_SIZE, __VA_ARGS__)                                                                 \
    STEPS(CHECK_NULL_HANDLE, __VA_ARGS__)                                                          \
    STEPS(CHECK_NULL_POINTER, __VA_ARGS__)                                                         \
    STEPS(RESOLVE, __VA_ARGS__)                                                                    \
    STEPS(CHECK_ENUMERATOR, __VA_ARGS__)                                                           \
    return implementation(LIST(RESOLVED, __VA_ARGS__));                                            \
  }                                                                                                \
  static ol_result_t name##_traced(LIST(DECLARED, __VA_ARGS__), const ol_code_location_t *where) { \
    const char *function = #name;                                                                  \
    lt_status outcome = lt_ol_enter(function, where);                                              \
    if (LT_LIKELY(!outcome)) {                                                                     \
      outcome = name##_checked(function, LIST(NAMED, __VA_ARGS__));                                \
      lt_ol_leave();                                                                               \
    }                                                                                              \
    TRACE(outcome, where, __VA_ARGS__);                                                            \
    return (ol_result_t)outcome;                                                                   \
  }

#define TRACE(outcome, where, ...)                                           \
  if (lt_ol_may_trace()) {                                                   \
    const struct lt_ol_argument arguments[] = {LIST(ARGUMENT, __VA_ARGS__)}; \
    lt_ol_trace(function, arguments, LT_COUNT(arguments), outcome, where);   \
  }

/* Defines one of Lighter's own olx functions. */
#define EXTENSION(name, implementation, ...)              \
  BODY(name, implementation, __VA_ARGS__)                 \
  LT_API ol_result_t name(LIST(DECLARED, __VA_ARGS__)) {  \
    return name##_traced(LIST(NAMED, __VA_ARGS__), NULL); \
  }

/* Defines one of LLVM's functions, and its WithCodeLoc variant. */
#define FUNCTION(name, implementation, ...)                                \
  EXTENSION(name, implementation, __VA_ARGS__)                             \
  LT_API ol_result_t name##WithCodeLoc(LIST(DECLARED, __VA_ARGS__),        \
                                       ol_code_location_t *CodeLocation) { \
    return name##_traced(LIST(NAMED, __VA_ARGS__), CodeLocation);          \
  }

/* The same for olInit and olShutDown, which have no parameter and need no session. */
#define SESSION_FUNCTION(name, implementation)                             \
  LT_API ol_result_t name##WithCodeLoc(ol_code_location_t *CodeLocation) { \
    lt_call_begin();                                                       \
    lt_status outcome = implementation();                                  \
    lt_call_end();                                                         \
    if (lt_ol_may_trace())                                                 \
      lt_ol_trace(#name, NULL, 0, outcome, CodeLocation);                  \
    return (ol_result_t)outcome;                                           \
  }                                                                        \
  LT_API ol_result_t name(void) { return name##WithCodeLoc(NULL); }

/* Defines the two FUNCTIONs or EXTENSIONs, name and nameSize, that read the properties of the
 * parameter `subject`. `object` is the type that `subject` resolves to. */
#define QUERY(define, name, implementation, object, subject, property)                           \
  static lt_status name##_value(object it, property what, size_t capacity, void *value) {        \
    return implementation(it, what, (struct lt_ol_reply){.capacity = capacity, .value = value}); \
  }                                                                                              \
  static lt_status name##_size(object it, property what, size_t *size) {                         \
    return implementation(it, what, (struct lt_ol_reply){.size = size});                         \
  }                                                                                              \
  define(name, name##_value, subject, ENUM(property, PropName), SIZE(PropSize),                  \
         REQUIRED(void *, PropValue)) define(name##Size, name##_size, subject,                   \
                                             ENUM(property, PropName), OUT(size_t *, PropSizeRet))
