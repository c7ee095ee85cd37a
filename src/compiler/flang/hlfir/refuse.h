/* Lets an edit refuse code that flang would miscompile and that the edit cannot repair. */
#pragma once
#include "compiler/flang/hlfir/source.h"

/* Both print "lighter: error:", the source file and line, and the message, which should say what to
 * write instead. They return, so that the edit can report more errors. The compilation fails once
 * the stage's edits have run. */
__attribute__((format(printf, 2, 3))) void hlfir_refuse(MlirOperation where, const char *format,
                                                        ...);
__attribute__((format(printf, 2, 3))) void hlfir_refuse_at(struct hlfir_line line,
                                                           const char *format, ...);

/* Returns how many errors those two have printed. */
unsigned hlfir_refusal_count(void);
