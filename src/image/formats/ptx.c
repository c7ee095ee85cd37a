/* Reads the target of PTX, and checks that the text is complete. Parsing it fully is the driver's
 * job. */
#include "image/internal.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define CUT_SHORT(...) LT_MALFORMED("the PTX is cut short: " __VA_ARGS__)

enum scan_error { SCAN_OK, SCAN_NOT_TEXT, SCAN_OPEN_COMMENT, SCAN_OPEN_STRING };

/* Yields tokens: words, strings and single punctuation marks. An error ends the text, and stays in
 * `error` for the caller to see. */
struct scanner {
  struct lt_bytes text;
  size_t at, line;
  enum scan_error error;
};

static bool is_space(unsigned char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static bool is_digit(unsigned char c) { return c >= '0' && c <= '9'; }

static bool is_word(unsigned char c) {
  return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '.' ||
         c == '$' || c == '%';
}

static bool has_more(const struct scanner *s) { return s->at < s->text.size && !s->error; }

static bool looks_at(const struct scanner *s, const char *text) {
  return lt_bytes_start_with(lt_bytes_from(s->text, s->at), text);
}

/* Comments and strings may hold any text, in any encoding, but no control codes. */
static void advance(struct scanner *s) {
  unsigned char c = s->text.data[s->at];
  if (c < ' ' && !is_space(c)) {
    s->error = SCAN_NOT_TEXT;
    return;
  }
  s->line += c == '\n';
  s->at++;
}

static void skip_block_comment(struct scanner *s) {
  s->at += 2;
  while (has_more(s) && !looks_at(s, "*/"))
    advance(s);
  if (has_more(s))
    s->at += 2;
  else if (!s->error)
    s->error = SCAN_OPEN_COMMENT;
}

static void skip_blanks(struct scanner *s) {
  while (has_more(s)) {
    if (is_space(s->text.data[s->at])) {
      advance(s);
    } else if (looks_at(s, "//") || looks_at(s, "#")) { /* '#' is from a preprocessor */
      while (has_more(s) && !looks_at(s, "\n"))
        advance(s);
    } else if (looks_at(s, "/*")) {
      skip_block_comment(s);
    } else {
      return;
    }
  }
}

/* A string ends with its line at the latest, so a path that ends in a backslash does no harm. */
static void skip_string(struct scanner *s) {
  s->at++;
  while (has_more(s) && !looks_at(s, "\"") && !looks_at(s, "\n")) {
    if (looks_at(s, "\\\"") || looks_at(s, "\\\\"))
      s->at++;
    advance(s);
  }
  if (has_more(s))
    s->at += looks_at(s, "\"");
  else if (!s->error)
    s->error = SCAN_OPEN_STRING;
}

/* Returns an empty token at the end of the text. */
static struct lt_bytes next_token(struct scanner *s) {
  skip_blanks(s);
  size_t start = s->at;
  if (has_more(s)) {
    unsigned char c = s->text.data[start];
    if (is_word(c)) {
      while (s->at < s->text.size && is_word(s->text.data[s->at]))
        s->at++;
    } else if (c == '"') {
      skip_string(s);
    } else if (c > '~') {
      s->error = SCAN_NOT_TEXT;
    } else {
      advance(s);
    }
  }
  return lt_bytes_slice(s->text, start, s->error ? 0 : s->at - start);
}

static bool accept_token(struct scanner *s, const char *text) {
  struct scanner ahead = *s;
  if (!lt_bytes_equal(next_token(&ahead), text))
    return false;
  *s = ahead;
  return true;
}

static lt_status describe_scan_error(const struct scanner *s) {
  if (s->error == SCAN_NOT_TEXT)
    return LT_MALFORMED("the PTX is corrupt: line %zu has the byte 0x%02x, which is not text",
                        s->line, s->text.data[s->at]);
  return CUT_SHORT("it ends on line %zu inside a %s", s->line,
                   s->error == SCAN_OPEN_COMMENT ? "comment" : "string");
}

static lt_status fail_expecting(const struct scanner *s, struct lt_bytes found, const char *what) {
  if (found.size == 0)
    return CUT_SHORT("it ends on line %zu, before %s", s->line, what);
  return LT_MALFORMED("the PTX has `%s` on line %zu, where %s belongs", lt_name_quote(found).text,
                      s->line, what);
}

static lt_status read_target(struct scanner *s, struct lt_target *out) {
  struct lt_bytes token = next_token(s);
  if (!lt_bytes_equal(token, ".target"))
    return fail_expecting(s, token, "`.target`");
  /* Options such as `debug` may come before or after the architecture. */
  bool found = false;
  do {
    token = next_token(s);
    if (token.size == 0)
      return fail_expecting(s, token, "a target");
    found = found || lt_sm_parse(token, out);
  } while (accept_token(s, ","));
  return found ? NULL : fail_expecting(s, token, "a target such as sm_80");
}

static lt_status read_header(struct scanner *s, struct lt_target *out) {
  next_token(s); /* .version */
  struct lt_bytes token = next_token(s);
  if (token.size < 3 || !is_digit(token.data[0]) || !is_digit(token.data[token.size - 1]) ||
      !memchr(token.data, '.', token.size))
    return fail_expecting(s, token, "a version such as 8.0");
  LT_TRY(read_target(s, out));
  if (accept_token(s, ".address_size")) {
    token = next_token(s);
    if (!lt_bytes_equal(token, "64"))
      return fail_expecting(s, token, "the address size 64");
  }
  return NULL;
}

/* Outside braces, these end without a semicolon. */
static bool starts_directive(struct lt_bytes token) {
  return lt_bytes_equal(token, ".file") || lt_bytes_equal(token, ".loc") ||
         lt_bytes_equal(token, ".target") || lt_bytes_equal(token, "@");
}

/* Checks only the outermost statements, each of which ends in a semicolon or with its body. */
static lt_status check_statements(struct scanner *s) {
  size_t depth = 0, open_since = 0, directive_line = 0;
  bool has_initializer = false;
  for (struct lt_bytes token = next_token(s); token.size > 0; token = next_token(s)) {
    unsigned char c = token.data[0];
    if (!open_since) {
      if (starts_directive(token))
        directive_line = s->line;
      if (directive_line == s->line && c != '{' && c != '}')
        continue;
      open_since = s->line;
      has_initializer = false;
    }
    if (c == '{') {
      depth++;
    } else if (c == '}') {
      if (depth == 0)
        return LT_MALFORMED("the PTX is corrupt: the `}` on line %zu closes nothing", s->line);
      if (--depth == 0 && !has_initializer)
        open_since = 0;
    } else if (depth == 0 && c == '=') {
      has_initializer = true;
    } else if (depth == 0 && c == ';') {
      open_since = 0;
    }
  }
  if (depth > 0)
    return CUT_SHORT("the braces of the statement on line %zu are never closed", open_since);
  if (open_since)
    return CUT_SHORT("the statement on line %zu has no end", open_since);
  return NULL;
}

static struct scanner start_scanning(struct lt_bytes bytes) {
  lt_bytes_skip(&bytes, BYTE_ORDER_MARK);
  return (struct scanner){.text = bytes, .line = 1};
}

bool lt_ptx_recognize(struct lt_bytes bytes) {
  struct scanner s = start_scanning(bytes);
  return accept_token(&s, ".version");
}

lt_status lt_ptx_parse(struct lt_bytes bytes, struct lt_image *out) {
  while (bytes.size > 0 && bytes.data[bytes.size - 1] == 0)
    bytes.size--;
  struct scanner s = start_scanning(bytes);
  struct lt_target target = {0};
  lt_status error = read_header(&s, &target);
  if (!error)
    error = check_statements(&s);
  /* To the steps above, a scan error looks like an early end, so it is the better explanation. */
  if (s.error)
    return describe_scan_error(&s);
  if (!error)
    *out = lt_image_make(LT_FORMAT_PTX, target, s.text);
  return error;
}

lt_status lt_ptx_scan(struct lt_bytes bytes, lt_status (*visit)(struct lt_bytes, void *),
                      void *data) {
  struct scanner s = start_scanning(bytes);
  for (struct lt_bytes token = next_token(&s); token.size > 0; token = next_token(&s))
    LT_TRY(visit(token, data));
  return NULL;
}
