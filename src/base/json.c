/* Implements the JSON writer. Strings are checked as UTF-8 while they are escaped, because names
 * from files and drivers may hold any bytes. */
#include "base/json.h"

#include <inttypes.h>

/* Returns the length of the UTF-8 character at `at`, or 0 if it is invalid or must be escaped. */
static size_t plain_length(const unsigned char *at) {
  if (*at < 0x80)
    return *at >= ' ' && *at != '"' && *at != '\\';
  if (*at < 0xc2 || *at > 0xf4)
    return 0;
  size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
  uint32_t code = *at & (0x7fu >> length);
  for (size_t i = 1; i < length; i++) {
    if ((at[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (at[i] & 0x3f);
  }
  static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void lt_json_quote(struct lt_text *text, const char *string) {
  const unsigned char *at = (const unsigned char *)string;
  lt_text_add(text, "\"");
  for (;; at++) {
    const unsigned char *start = at;
    for (size_t length; (length = plain_length(at));)
      at += length;
    lt_text_add(text, "%.*s", (int)(at - start), (const char *)start);
    if (!*at)
      break;
    if (*at == '"' || *at == '\\')
      lt_text_add(text, "\\%c", *at);
    else
      lt_text_add(text, "\\u%04x", *at < ' ' ? *at : 0xfffd);
  }
  lt_text_add(text, "\"");
}

static struct lt_text *begin_value(struct lt_json *json, const char *key) {
  if (json->needs_comma)
    lt_text_add(&json->text, ",");
  json->needs_comma = true;
  if (key) {
    lt_json_quote(&json->text, key);
    lt_text_add(&json->text, ":");
  }
  return &json->text;
}

void lt_json_open(struct lt_json *json, const char *key, char bracket) {
  lt_text_add(begin_value(json, key), "%c", bracket);
  json->needs_comma = false;
}

void lt_json_close(struct lt_json *json, char bracket) {
  lt_text_add(&json->text, "%c", bracket);
  json->needs_comma = true;
}

void lt_json_string(struct lt_json *json, const char *key, const char *value) {
  if (value)
    lt_json_quote(begin_value(json, key), value);
  else
    lt_text_add(begin_value(json, key), "null");
}

void lt_json_number(struct lt_json *json, const char *key, uint64_t value) {
  lt_text_add(begin_value(json, key), "%" PRIu64, value);
}

void lt_json_bool(struct lt_json *json, const char *key, bool value) {
  lt_text_add(begin_value(json, key), "%s", value ? "true" : "false");
}

void lt_json_decimal(struct lt_json *json, const char *key, uint64_t thousandths) {
  lt_text_add(begin_value(json, key), "%" PRIu64 ".%03u", thousandths / 1000,
              (unsigned)(thousandths % 1000));
}
