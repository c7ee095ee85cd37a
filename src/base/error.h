/* The error model: a null lt_status is success, and any other points to a code, a sentence and
 * perhaps a remedy.
 *
 * Nobody owns or frees an error, so it can be returned, dropped, handed to another thread or given
 * to an application as it is. Equal errors share one object. Once a few thousand different errors
 * exist, further ones are stored in a ring of 64 objects for each code. Such an object stays
 * readable and keeps its code, but newer errors overwrite the rest of it.
 *
 * All functions are thread-safe, take no lock and cannot fail. */
#pragma once
#include "base/base.h"

/* X(name, value). The values are the Offload API's, so its front end has nothing to translate. */
#define LT_ERROR_CODES(X)    \
  X(UNKNOWN, 1)              \
  X(HOST_IO, 2)              \
  X(INVALID_BINARY, 3)       \
  X(INVALID_NULL_POINTER, 4) \
  X(INVALID_ARGUMENT, 5)     \
  X(NOT_FOUND, 6)            \
  X(OUT_OF_RESOURCES, 7)     \
  X(INVALID_SIZE, 8)         \
  X(INVALID_ENUMERATION, 9)  \
  X(HOST_TOOL_NOT_FOUND, 10) \
  X(INVALID_VALUE, 11)       \
  X(UNIMPLEMENTED, 12)       \
  X(UNSUPPORTED, 13)         \
  X(ASSEMBLE_FAILURE, 14)    \
  X(COMPILE_FAILURE, 15)     \
  X(LINK_FAILURE, 16)        \
  X(BACKEND_FAILURE, 17)     \
  X(UNINITIALIZED, 18)       \
  X(INVALID_NULL_HANDLE, 19) \
  X(INVALID_PLATFORM, 20)    \
  X(INVALID_DEVICE, 21)      \
  X(INVALID_QUEUE, 22)       \
  X(INVALID_EVENT, 23)       \
  X(SYMBOL_KIND, 24)

#define LT_ERROR_ENUMERATOR(name, value) LT_ERR_##name = (value),
enum lt_error_code { LT_ERROR_CODES(LT_ERROR_ENUMERATOR) LT_ERR_END };

/* The first two members are also the Offload API's ol_error_struct_t. */
struct lt_error {
  enum lt_error_code code;
  const char *text;
  const char *remedy; /* what the user can do about it, or null; a string that is never freed */
  bool is_bad_access; /* a kernel used an address that its device cannot reach */
};

typedef const struct lt_error *lt_status;

/* Describes a failure, in lower case and with no full stop, so that callers can prefix it. */
LT_API LT_COLD LT_PRINTF(2, 3) __attribute__((returns_nonnull)) lt_status
    lt_fail(enum lt_error_code code, const char *format, ...);

/* Returns an error that is like the cause, but has another text. */
LT_API LT_COLD LT_PRINTF(2, 3) __attribute__((returns_nonnull)) lt_status
    lt_error_reword(lt_status cause, const char *format, ...);

/* The same, where the text is "<context>: <cause's text>". */
LT_API LT_COLD LT_PRINTF(2, 3) __attribute__((returns_nonnull)) lt_status
    lt_error_wrap(lt_status cause, const char *format, ...);

/* Returns an error with the same code and text, and with `remedy`, which must be a string literal.
 * Whoever detects a failure chooses the remedy, so that nobody has to search the text for one. */
LT_API LT_COLD __attribute__((returns_nonnull)) lt_status lt_error_with_remedy(lt_status error,
                                                                               const char *remedy);

/* Returns the same error, marked `is_bad_access`. */
LT_COLD __attribute__((returns_nonnull)) lt_status lt_error_as_bad_access(lt_status error);

/* Returns an equal error that is never overwritten, for a failure that the caller remembers. Each
 * call may use memory that is never freed, so call it a bounded number of times. Null
 * stays null. */
LT_API lt_status lt_error_keep(lt_status error);

/* The failure of malloc and its relatives. */
LT_API extern const struct lt_error lt_no_host_memory;

#define LT_TRY(call)                  \
  do {                                \
    lt_status lt_try_error_ = (call); \
    if (LT_UNLIKELY(lt_try_error_))   \
      return lt_try_error_;           \
  } while (0)
