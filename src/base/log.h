/* The runtime's log. The lower layers only pass messages to a sink, and a front end chooses the
 * sink. Any thread may call. */
#pragma once
#include "base/base.h"

enum lt_log_level { LT_LOG_OFF, LT_LOG_ERROR, LT_LOG_WARN, LT_LOG_INFO, LT_LOG_DEBUG };

/* A sink is called on any thread, sometimes while a device is starting, so it must not call the
 * runtime. `message` has no final newline, and is valid only during the call. */
typedef void (*lt_log_sink)(enum lt_log_level level, const char *message);

/* Until a front end sets a sink, messages are dropped. */
LT_API void lt_log_set_sink(lt_log_sink sink);
lt_log_sink lt_log_get_sink(void);

/* Makes lt_log_to_stderr the sink, unless there is one already. */
LT_API void lt_log_default_to_stderr(void);
LT_API void lt_log_to_stderr(enum lt_log_level level, const char *message);

/* Passes the message to the sink if LIGHTER_LOG admits its level. */
LT_API LT_COLD LT_PRINTF(2, 3) void lt_log(enum lt_log_level level, const char *format, ...);
