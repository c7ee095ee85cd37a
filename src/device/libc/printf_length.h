/* Declares how a GPU finds what printf returns, although only the host formats the text. */
#pragma once
#include <stdarg.h>

/* Returns the length of the text that glibc makes of a format that printf supports. `list` is not
 * consumed. */
__attribute__((pure)) int __lighter_printf_length(const char *format, va_list list);
