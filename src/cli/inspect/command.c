/* lighter inspect */
#include "cli/inspect/describe.h"

#include <stdio.h>
#include <string.h>

#include "cli/common/input.h"
#include "cli/common/options.h"

struct lt_readable inspect_readable(const char *symbol) {
  struct lt_readable readable = lt_readable(symbol);
  readable.name = cli_allocated(readable.name);
  return readable;
}

const char *inspect_file_kind(const struct lt_contents *contents) {
  static const char *const kinds[] = {[LT_FILE_IMAGE] = "image",
                                      [LT_FILE_EXECUTABLE] = "executable",
                                      [LT_FILE_LIBRARY] = "library",
                                      [LT_FILE_OBJECT] = "object",
                                      [LT_FILE_ARCHIVE] = "archive"};
  return kinds[contents->kind];
}

const char *inspect_compression(const struct lt_image *image) {
  static const char *const names[] = {
      [LT_COMPRESSION_NONE] = NULL, [LT_COMPRESSION_LZ4] = "lz4", [LT_COMPRESSION_ZSTD] = "zstd"};
  return names[image->compression];
}

const char *inspect_format(const struct lt_image *image) {
  if (image->format != LT_FORMAT_ELF)
    return image->format == LT_FORMAT_PTX ? "ptx" : "bitcode";
  enum lt_family family = image->target.family;
  return family == LT_FAMILY_NVIDIA ? "cubin" : family == LT_FAMILY_AMD ? "hsaco" : "elf";
}

struct cli_trouble inspect_trouble(const struct lt_contents *contents,
                                   struct lt_platform *platform) {
  for (size_t i = 0; i < contents->count; i++)
    if (contents->images[i].image.target.family == platform->vendor->family)
      return cli_platform_trouble(platform);
  return (struct cli_trouble){0};
}

static int explain_absence(const char *path, const struct lt_contents *contents) {
  if (contents->passed_over.text[0])
    return cli_fail(CLI_FAILED, "%s has no device code that Lighter can run, only %s", path,
                    contents->passed_over.text);
  bool is_client = strstr(contents->linkage.runtime.text, "LLVMOffload") != NULL;
  return cli_fail(CLI_FAILED, "the %s %s has no device code; %s", inspect_file_kind(contents), path,
                  is_client ? "it uses the Offload API, so inspect the images that it loads"
                            : "build it with `lighter cc`, or inspect the libraries that it uses");
}

static int report(const char *path, const struct lt_contents *contents, bool as_json) {
  if (contents->count == 0)
    return explain_absence(path, contents);
  struct cli_devices devices;
  cli_devices_list(&devices);
  (as_json ? inspect_print_json : inspect_print_text)(path, contents, &devices);
  fflush(stdout);
  for (size_t i = 0; i < contents->count; i++)
    if (contents->images[i].defect)
      return cli_fail(CLI_FAILED, "%s: image %zu cannot be used: %s", path, i,
                      contents->images[i].defect);
  return 0;
}

static int inspect(const char *path, bool as_json) {
  struct cli_input input;
  struct lt_contents contents;
  lt_status error = cli_input_open(path, &input);
  if (error)
    return cli_fail(CLI_FAILED, "cannot read '%s': %s", path, error->text);
  error = lt_contents_read(input.bytes, input.size, &contents);
  int status = error ? cli_fail(CLI_FAILED, "cannot inspect '%s': %s", path, error->text)
                     : report(path, &contents, as_json);
  if (!error)
    lt_contents_free(&contents);
  cli_input_close(&input);
  return status;
}

int cli_inspect(int argc, char **argv) {
  struct cli_option json = {"--json", .help = "Write JSON, on one line for each file"};
  const struct cli_syntax syntax = {
      .operands = " FILE...",
      .about = "Shows the images, kernels and globals in an executable, library, object, archive\n"
               "or bare image, and which image each device here would run, or why none. Nothing\n"
               "in the file is run, and no device is opened. The FILE - is standard input.",
      .example = "lighter inspect ./solver",
      .options = &json,
      .option_count = 1};
  int operands = cli_parse(&syntax, argc, argv), status = 0;
  if (operands == 0)
    return cli_fail(CLI_MISUSED, "inspect needs a file; see `lighter inspect --help`");
  for (int i = 1; i <= operands; i++) {
    if (i > 1 && !json.value)
      putchar('\n');
    status |= inspect(argv[i], json.value != NULL);
  }
  return status;
}
