/* Prints the report of `lighter inspect` as tables: images, symbols, and what each device runs. */
#include "cli/inspect/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/print.h"
#include "cli/inspect/choice.h"
#include "cli/inspect/describe.h"

/* Appends ascending numbers as ranges, such as "0-3,7". */
static void add_ranges(struct lt_text *text, const size_t *numbers, size_t count) {
  for (size_t first = 0, last; first < count; first = last + 1) {
    for (last = first; last + 1 < count && numbers[last + 1] == numbers[last] + 1;)
      last++;
    lt_text_add(text, "%s%zu", first ? "," : "", numbers[first]);
    if (last > first)
      lt_text_add(text, "%s%zu", last == first + 1 ? "," : "-", numbers[last]);
  }
}

static void print_summary(const char *path, const struct lt_contents *contents) {
  cli_print(CLI_HEADING, path);
  printf(": %s", inspect_file_kind(contents));
  if (contents->linkage.runtime.text[0])
    printf(", linked to %s", contents->linkage.runtime.text);
  putchar('\n');
  if (contents->linkage.runtime.text[0] && contents->linkage.has_rpath)
    puts("Its run path comes before LD_LIBRARY_PATH; `lighter run` overrides that.");
  if (contents->is_plain_library)
    puts("It has no embedded device code. The Offload API can load it as an image for the CPU.");
  if (contents->requires_shared_memory)
    puts("It requires unified_shared_memory.");
  if (contents->passed_over.text[0])
    printf("It also has %s, which Lighter does not run.\n", contents->passed_over.text);
}

static void print_images(const struct lt_contents *contents) {
  struct cli_table table = cli_table_start(
      (const char *[]){"IMAGE", "MEMBER", "TARGET", "FORMAT", "SIZE", "NOTE", NULL});
  for (size_t i = 0; i < contents->count; i++) {
    const struct lt_listed_image *listed = &contents->images[i];
    const struct lt_image *image = &listed->image;
    bool known = inspect_is_identified(listed);
    cli_table_add(&table, CLI_PLAIN, "%zu", i);
    cli_table_add(&table, CLI_PLAIN, "%s", listed->member ? listed->member : "");
    cli_table_add(&table, CLI_PLAIN, "%s", lt_target_name(&image->target).text);
    cli_table_add(&table, CLI_PLAIN, "%s", known ? inspect_format(image) : "");
    cli_table_add(&table, CLI_PLAIN, "%s", known ? cli_size(image->size).text : "");
    if (listed->defect)
      cli_table_add(&table, CLI_BAD, "%s", listed->defect);
    else if (image->compression != LT_COMPRESSION_NONE)
      cli_table_add(&table, CLI_PLAIN, "compressed from %s with %s",
                    cli_size(image->unpacked_size).text, inspect_compression(image));
    else
      cli_table_add(&table, CLI_PLAIN, "%s", listed->needs_linking ? "not linked yet" : "");
  }
  cli_table_finish(&table, "\n");
}

/* A symbol in one image. All occurrences of a symbol share one row of the table. */
struct occurrence {
  const struct lt_listed_symbol *symbol;
  struct lt_demangled readable;
  size_t image;
};

static int compare_numbers(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int compare_occurrences(const void *left, const void *right) {
  const struct occurrence *a = left, *b = right;
  int result = strcmp(a->readable.name, b->readable.name);
  result = result ? result : compare_numbers(a->readable.line, b->readable.line);
  result = result ? result : strcmp(a->symbol->name, b->symbol->name);
  return result ? result : compare_numbers(a->image, b->image);
}

/* Returns the symbols of one kind in all images, sorted. The caller frees the array and names. */
static struct occurrence *collect_symbols(const struct lt_contents *contents,
                                          enum lt_listed_kind kind, size_t *count) {
  size_t capacity = 1;
  for (size_t i = 0; i < contents->count; i++)
    capacity += contents->images[i].symbol_count;
  struct occurrence *all = cli_check_alloc(calloc(capacity, sizeof *all));
  *count = 0;
  for (size_t i = 0; i < contents->count; i++)
    for (size_t s = 0; s < contents->images[i].symbol_count; s++) {
      const struct lt_listed_symbol *symbol = &contents->images[i].symbols[s];
      if (symbol->kind == kind)
        all[(*count)++] = (struct occurrence){symbol, inspect_readable(symbol->name), i};
    }
  qsort(all, *count, sizeof *all, compare_occurrences);
  return all;
}

static void print_symbols(const struct lt_contents *contents, enum lt_listed_kind kind,
                          const char *heading) {
  struct cli_table table =
      cli_table_start((const char *[]){heading, "LINE", "SIZE", "IMAGES", NULL});
  size_t count, *images = cli_check_alloc(calloc(contents->count, sizeof *images));
  struct occurrence *all = collect_symbols(contents, kind, &count);
  for (size_t next = 0; next < count;) {
    const struct occurrence *first = &all[next];
    uint64_t size = LT_SIZE_UNKNOWN;
    size_t found = 0;
    for (; next < count && !strcmp(all[next].symbol->name, first->symbol->name); next++) {
      images[found++] = all[next].image;
      size = lt_min(size, all[next].symbol->size);
    }
    struct lt_text list = {0};
    add_ranges(&list, images, contents->count > 1 ? found : 0);
    bool has_size = kind == LT_LISTED_GLOBAL && size != LT_SIZE_UNKNOWN;
    cli_table_add(&table, CLI_PLAIN, "%s", first->readable.name);
    cli_table_add(&table, CLI_PLAIN, "%.0u", first->readable.line);
    cli_table_add(&table, CLI_PLAIN, "%s", has_size ? cli_size(size).text : "");
    cli_table_add(&table, CLI_PLAIN, "%s", lt_text_get(&list));
    lt_text_free(&list);
  }
  cli_table_finish(&table, "\n");
  for (size_t i = 0; i < count; i++)
    free(all[i].readable.name);
  free(all);
  free(images);
}

static void print_choices(const struct lt_contents *contents, const struct cli_devices *devices) {
  struct cli_table table =
      cli_table_start((const char *[]){"DEVICE", "ARCHITECTURE", "RUNS", NULL});
  for (size_t i = 0; i < devices->count; i++) {
    const struct lt_device *device = devices->all[i];
    struct inspect_choice choice = inspect_choice_make(contents, device);
    struct lt_text list = {0};
    add_ranges(&list, choice.images, choice.count);
    cli_table_add(&table, CLI_PLAIN, "%s", device->label);
    cli_table_add(&table, CLI_PLAIN, "%s", lt_target_name(&device->info.target).text);
    if (choice.count)
      cli_table_add(&table, CLI_GOOD, "image%s %s", choice.count > 1 ? "s" : "",
                    lt_text_get(&list));
    else
      cli_table_add(&table, CLI_BAD, "nothing (%s)", lt_text_get(&choice.reason));
    lt_text_free(&list);
    inspect_choice_free(&choice);
  }
  cli_table_finish(&table, "\n");
  for (size_t i = 0; lt_platform_at(i); i++) {
    struct cli_problem problem = inspect_problem(contents, lt_platform_at(i));
    if (problem.reason)
      cli_problem_print(lt_platform_at(i)->backend->name, "no devices", problem);
  }
}

void inspect_print_text(const char *path, const struct lt_contents *contents,
                        const struct cli_devices *devices) {
  print_summary(path, contents);
  print_images(contents);
  print_symbols(contents, LT_LISTED_KERNEL, "KERNEL");
  print_symbols(contents, LT_LISTED_FUNCTION, "FUNCTION");
  print_symbols(contents, LT_LISTED_GLOBAL, "GLOBAL");
  print_choices(contents, devices);
}
