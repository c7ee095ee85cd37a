/* Parses LIGHTER_DEVICES into a list of terms, and matches devices against them. A term is
 * [!]platform[:number] or [!]platform:rank. */
#include "core/device/selector.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *skip(const char *text, const char *characters) {
  return text + strspn(text, characters);
}

static size_t word_length(const char *text) {
  size_t length = 0;
  while (isalnum((unsigned char)text[length]))
    length++;
  return length;
}

static bool is_word(const char *text, size_t length, const char *word) {
  return length == strlen(word) && !strncasecmp(text, word, length);
}

static lt_status parse_platform(const char **cursor, unsigned *platform) {
  const char *name = *cursor;
  size_t length = word_length(name);
  *cursor += length;
  for (*platform = 0; lt_vendor_at(*platform); ++*platform)
    if (is_word(name, length, lt_vendor_at(*platform)->backend->name))
      return NULL;
  struct lt_text names = {0};
  for (size_t i = 0; lt_vendor_at(i); i++)
    lt_text_add(&names, "%s%s",
                !i                    ? ""
                : lt_vendor_at(i + 1) ? ", "
                                      : " or ",
                lt_vendor_at(i)->backend->name);
  lt_status error =
      lt_fail(LT_ERR_INVALID_VALUE, "expected %s at \"%.32s\"", lt_text_get(&names), name);
  lt_text_free(&names);
  return error;
}

static lt_status parse_device(const char **cursor, int *device) {
  const char *text = *cursor;
  size_t length = word_length(text);
  *cursor += length;
  if (is_word(text, length, "rank")) {
    *device = LT_DEVICE_BY_RANK;
    return NULL;
  }
  char *end;
  unsigned long index = strtoul(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
  if (!length || end != text + length || index >= LT_MAX_PLATFORM_DEVICES)
    return lt_fail(LT_ERR_INVALID_VALUE,
                   "expected a device number below %d or \"rank\" at \"%.32s\"",
                   LT_MAX_PLATFORM_DEVICES, text);
  *device = (int)index;
  return NULL;
}

/* On entry *term is the previous term, because a bare number continues its list, as in
 * "cuda:0,1". */
static lt_status parse_term(const char **cursor, struct lt_selector_term *term) {
  static const char spaces[] = " \t\r\n";
  if (term->device != LT_EVERY_DEVICE && isdigit((unsigned char)**cursor))
    return parse_device(cursor, &term->device);
  *term = (struct lt_selector_term){.device = LT_EVERY_DEVICE, .excludes = **cursor == '!'};
  *cursor = skip(*cursor + term->excludes, spaces);
  LT_TRY(parse_platform(cursor, &term->platform));
  *cursor = skip(*cursor, spaces);
  if (**cursor != ':')
    return NULL;
  *cursor = skip(*cursor + 1, spaces);
  return parse_device(cursor, &term->device);
}

lt_status lt_selector_parse(const char *text, unsigned rank, struct lt_selector *out) {
  static const char separators[] = ",; \t\r\n\"'";
  struct lt_selector selector = {.rank = rank};
  struct lt_selector_term term = {.device = LT_EVERY_DEVICE};
  bool includes_any = false;
  while (text && text[strspn(text, separators)]) {
    text = skip(text, separators);
    LT_TRY(parse_term(&text, &term));
    if (selector.count == LT_MAX_SELECTOR_TERMS)
      return lt_fail(LT_ERR_INVALID_VALUE, "it has more than %d terms", LT_MAX_SELECTOR_TERMS);
    includes_any |= !term.excludes;
    selector.terms[selector.count++] = term;
  }
  for (unsigned platform = 0; !includes_any && lt_vendor_at(platform); platform++)
    selector.terms[selector.count++] = (struct lt_selector_term){platform, LT_EVERY_DEVICE, false};
  selector.includes_by_default = !includes_any;
  *out = selector;
  return NULL;
}

bool lt_selector_admits_platform(const struct lt_selector *selector, unsigned platform) {
  bool included = false;
  for (size_t i = 0; i < selector->count; i++) {
    const struct lt_selector_term *term = &selector->terms[i];
    if (term->platform != platform)
      continue;
    if (term->excludes && term->device == LT_EVERY_DEVICE)
      return false;
    included |= !term->excludes;
  }
  return included;
}

const struct lt_selector_term *lt_selector_find_term(const struct lt_selector *selector,
                                                     unsigned platform, unsigned device,
                                                     unsigned count) {
  const struct lt_selector_term *first = NULL;
  for (size_t i = 0; i < selector->count; i++) {
    const struct lt_selector_term *term = &selector->terms[i];
    int named = term->device == LT_DEVICE_BY_RANK ? (int)(selector->rank % count) : term->device;
    if (term->platform != platform || (named != LT_EVERY_DEVICE && named != (int)device))
      continue;
    if (term->excludes)
      return NULL;
    if (!first)
      first = term;
  }
  return first;
}
