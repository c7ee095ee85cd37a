/* Ends a dispatch early, and says why. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "machine.h"

void gfx_stop(struct machine *machine, enum gfx_status status, const char *format, ...) {
  struct gfx_outcome *outcome = &machine->outcome;
  const struct instruction *at = machine->current;
  char cause[160], words[24] = "";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);

  outcome->status = status;
  if (at) {
    if (at->length)
      snprintf(words, sizeof words, at->length == 1 ? ": %08X" : ": %08X %08X", at->words[0],
               at->words[1]);
    outcome->program_counter = at->address;
    snprintf(outcome->text, sizeof outcome->text, "%s, at 0x%" PRIx64 " (entry%+" PRId64 ")%s",
             cause, at->address, (int64_t)(at->address - machine->kernel.entry), words);
  } else {
    snprintf(outcome->text, sizeof outcome->text, "%s", cause);
  }
  longjmp(machine->stop, 1);
}

void gfx_refuse(struct machine *machine, const char *what) {
  gfx_stop(machine, GFX_UNMODELLED, "unknown %s", what);
}

void gfx_fault(struct machine *machine, uint64_t address, enum gfx_access access, const char *why) {
  static const char *const verbs[] = {"read", "write", "execute"};
  machine->outcome.address = address;
  machine->outcome.access = access;
  gfx_stop(machine, GFX_MEMORY_FAULT, "cannot %s 0x%" PRIx64 ": %s", verbs[access], address, why);
}

void *gfx_resize(struct machine *machine, void *block, size_t size) {
  void *resized = realloc(block, size ? size : 1);
  if (!resized)
    gfx_stop(machine, GFX_UNMODELLED, "the host has no %zu bytes for the interpreter", size);
  return resized;
}
