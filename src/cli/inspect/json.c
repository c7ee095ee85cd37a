/* Prints the report of `lighter inspect --json`. docs/tool.md describes the format. */
#include "cli/inspect/output.h"

#include <stdlib.h>

#include "cli/common/print.h"
#include "cli/inspect/choice.h"
#include "cli/inspect/describe.h"

enum { FORMAT_VERSION = 1 };

static void add_symbols(struct lt_json *json, const char *key, const struct lt_listed_image *listed,
                        enum lt_listed_kind kind) {
  lt_json_open(json, key, '[');
  for (size_t i = 0; i < listed->symbol_count; i++) {
    const struct lt_listed_symbol *symbol = &listed->symbols[i];
    if (symbol->kind != kind)
      continue;
    struct lt_demangled readable = inspect_readable(symbol->name);
    lt_json_open(json, NULL, '{');
    lt_json_string(json, "symbol", symbol->name);
    lt_json_string(json, "name", readable.name);
    if (readable.line)
      lt_json_number(json, "line", readable.line);
    if (kind == LT_LISTED_GLOBAL && symbol->size != LT_SIZE_UNKNOWN)
      lt_json_number(json, "size", symbol->size);
    lt_json_close(json, '}');
    free(readable.name);
  }
  lt_json_close(json, ']');
}

static void add_image(struct lt_json *json, const struct lt_listed_image *listed) {
  const struct lt_image *image = &listed->image;
  bool known = inspect_is_identified(listed);
  lt_json_open(json, NULL, '{');
  lt_json_string(json, "member", listed->member);
  lt_json_string(json, "target", known ? lt_target_name(&image->target).text : NULL);
  lt_json_string(json, "format", known ? inspect_format(image) : NULL);
  lt_json_number(json, "size", image->size);
  lt_json_string(json, "compression", inspect_compression(image));
  lt_json_bool(json, "linked", !listed->needs_linking);
  lt_json_string(json, "error", listed->defect);
  add_symbols(json, "kernels", listed, LT_LISTED_KERNEL);
  add_symbols(json, "functions", listed, LT_LISTED_FUNCTION);
  add_symbols(json, "globals", listed, LT_LISTED_GLOBAL);
  lt_json_close(json, '}');
}

static void add_choice(struct lt_json *json, const struct lt_contents *contents,
                       const struct lt_device *device) {
  struct inspect_choice choice = inspect_choice_make(contents, device);
  lt_json_open(json, NULL, '{');
  lt_json_string(json, "device", device->label);
  lt_json_string(json, "architecture", lt_target_name(&device->info.target).text);
  lt_json_open(json, "images", '[');
  for (size_t i = 0; i < choice.count; i++)
    lt_json_number(json, NULL, choice.images[i]);
  lt_json_close(json, ']');
  lt_json_string(json, "reason", choice.reason.data);
  lt_json_close(json, '}');
  inspect_choice_free(&choice);
}

static const char *or_null(const struct lt_name *name) { return *name->text ? name->text : NULL; }

void inspect_print_json(const char *path, const struct lt_contents *contents,
                        const struct cli_devices *devices) {
  struct lt_json json = cli_json_start(FORMAT_VERSION);
  lt_json_string(&json, "file", path);
  lt_json_string(&json, "kind", inspect_file_kind(contents));
  lt_json_string(&json, "runtime", or_null(&contents->linkage.runtime));
  lt_json_string(&json, "passed_over", or_null(&contents->passed_over));
  lt_json_open(&json, "images", '[');
  for (size_t i = 0; i < contents->count; i++)
    add_image(&json, &contents->images[i]);
  lt_json_close(&json, ']');
  lt_json_open(&json, "devices", '[');
  for (size_t i = 0; i < devices->count; i++)
    add_choice(&json, contents, devices->all[i]);
  lt_json_close(&json, ']');
  lt_json_open(&json, "empty_platforms", '[');
  for (size_t i = 0; lt_platform_at(i); i++) {
    struct cli_problem problem = inspect_problem(contents, lt_platform_at(i));
    if (!problem.reason)
      continue;
    lt_json_open(&json, NULL, '{');
    lt_json_string(&json, "name", lt_platform_at(i)->backend->name);
    cli_problem_add_json(&json, problem);
    lt_json_close(&json, '}');
  }
  lt_json_close(&json, ']');
  cli_json_finish(&json);
}
