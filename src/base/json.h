/* Writes JSON into an lt_text. This is the static library lighter_json, which is not part of
 * liblighter. Only one thread may use a writer at a time. Strings are copied, and no call blocks or
 * fails: if memory runs out, the text's `is_cut` is set. */
#pragma once
#include "base/text.h"

/* Appends `string` in quotes, escaped. Each byte that is not part of valid UTF-8 becomes U+FFFD. */
void lt_json_quote(struct lt_text *text, const char *string);

/* A writer, which puts the commas between values. Initialise it to {0}. The caller frees `text`,
 * and may do so between values to write a long document in pieces. */
struct lt_json {
  struct lt_text text;
  bool needs_comma;
};

/* The functions that take a `key` add a value: the member `key` of an object, or the next element
 * of an array if `key` is null. */

/* `bracket` is '{' or '[' to open an object or an array, and '}' or ']' to close it. */
void lt_json_open(struct lt_json *json, const char *key, char bracket);
void lt_json_close(struct lt_json *json, char bracket);

/* A null `value` is written as null. */
void lt_json_string(struct lt_json *json, const char *key, const char *value);
void lt_json_number(struct lt_json *json, const char *key, uint64_t value);
void lt_json_bool(struct lt_json *json, const char *key, bool value);

/* Writes `thousandths` / 1000, with a decimal point whatever the program's locale is. */
void lt_json_decimal(struct lt_json *json, const char *key, uint64_t thousandths);
