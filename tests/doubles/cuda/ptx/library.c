/* Implements the functions that the driver supplies to device code: printing, assertions and the
 * heap. */
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  ptx_machine *machine;
  uint32_t lane;
} thread;

static uint64_t read_number(thread self, uint64_t address, uint32_t size) {
  uint64_t value = 0;
  const unsigned char *bytes = ptx_locate(self.machine, self.lane, address, size);
  if (bytes)
    memcpy(&value, bytes, size);
  return value;
}

/* The caller frees the result. A fault cuts the string short. */
static char *read_string(thread self, uint64_t address) {
  size_t length = 0;
  while (read_number(self, address + length, 1))
    length++;
  char *text = must_allocate(length + 1);
  for (size_t i = 0; i < length; i++)
    text[i] = (char)read_number(self, address + i, 1);
  return text;
}

static uint64_t next_argument(thread self, uint64_t *cursor, uint32_t size) {
  *cursor = round_up(*cursor, size) + size;
  return read_number(self, *cursor - size, size);
}

static void print_argument(thread self, FILE *to, const char *conversion, uint64_t *cursor) {
  char letter = conversion[strlen(conversion) - 1];
  if (!strchr("diouxXcaAeEfgGsp", letter) || strpbrk(conversion, "*zjt"))
    die("the device printf conversion %s is not modelled", conversion);
  bool is_wide = !strchr("diouxXc", letter) || strchr(conversion, 'l');
  uint64_t bits = next_argument(self, cursor, is_wide ? 8 : 4);
  if (letter == 's') {
    char *text = bits ? read_string(self, bits) : NULL;
    fprintf(to, conversion, text ? text : "(null)");
    free(text);
  } else if (letter == 'p') {
    fprintf(to, conversion, (void *)(uintptr_t)bits);
  } else if (strchr("aAeEfgG", letter)) {
    double value;
    memcpy(&value, &bits, sizeof value);
    fprintf(to, conversion, value);
  } else if (is_wide) {
    fprintf(to, conversion, (long long)bits);
  } else {
    fprintf(to, conversion, (int)bits);
  }
}

static uint64_t print(thread self, const uint64_t *arguments) {
  char *format = read_string(self, arguments[0]);
  uint64_t cursor = arguments[1], count = 0;
  char *text = NULL;
  size_t size = 0;
  FILE *to = open_memstream(&text, &size);
  if (!to)
    die("out of memory");
  for (const char *at = format; *at; at++) {
    if (*at != '%' || at[1] == '%' || !at[1]) {
      fputc(*at, to);
      at += at[0] == '%' && at[1] == '%';
      continue;
    }
    char conversion[32];
    int length = 2 + (int)strspn(at + 1, "-+ #.*0123456789hlzjt");
    snprintf(conversion, sizeof conversion, "%.*s", length, at);
    print_argument(self, to, conversion, &cursor);
    at += strlen(conversion) - 1;
    if (++count > 32)
      die("the device's printf takes at most 32 arguments");
  }
  fclose(to);
  self.machine->launch->print(text, size);
  free(text);
  free(format);
  return count;
}

static uint64_t fail_assertion(thread self, const uint64_t *arguments) {
  char *condition = read_string(self, arguments[0]), *file = read_string(self, arguments[1]);
  fprintf(stderr, "%s:%u: Assertion `%s` failed.\n", file, (unsigned)arguments[2], condition);
  free(condition);
  free(file);
  ptx_raise(self.machine, PTX_ASSERTED, 0);
  return 0;
}

static uint64_t allocate(thread self, const uint64_t *arguments) {
  const ptx_launch *launch = self.machine->launch;
  return launch->allocate(launch->device, arguments[0]);
}

static uint64_t release(thread self, const uint64_t *arguments) {
  const ptx_launch *launch = self.machine->launch;
  if (arguments[0] && !launch->release(launch->device, arguments[0]))
    ptx_raise(self.machine, PTX_ILLEGAL_ADDRESS, arguments[0]);
  memset(self.machine->spans, 0, sizeof self.machine->spans);
  return 0;
}

typedef uint64_t library_function(thread self, const uint64_t *arguments);

static library_function *find(const char *name) {
  static const struct {
    const char *name;
    library_function *call;
  } functions[] = {{"vprintf", print},
                   {"__assertfail", fail_assertion},
                   {"malloc", allocate},
                   {"free", release}};
  for (size_t i = 0; i < COUNT_OF(functions); i++)
    if (strcmp(functions[i].name, name) == 0)
      return functions[i].call;
  return NULL;
}

bool ptx_is_library_function(const char *name) { return find(name) != NULL; }

uint64_t ptx_call_library(ptx_machine *machine, uint32_t lane, const char *name,
                          const uint64_t arguments[5]) {
  library_function *call = find(name);
  if (!call)
    die("device code called %s, which nothing defines", name);
  return call((thread){machine, lane}, arguments);
}
