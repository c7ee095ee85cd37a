/* Implements `lighter inspect`, which lists the device code in files and says which image each
 * device would run. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/common/input.h"
#include "cli/common/options.h"
#include "cli/inspect/describe.h"
#include "cli/inspect/output.h"

static int report_no_device_code(const char *path, const struct lt_contents *contents) {
  if (contents->passed_over.text[0])
    return cli_fail(CLI_FAILED, "%s has no device code that Lighter can run, only %s", path,
                    contents->passed_over.text);
  bool uses_offload_api = strstr(contents->linkage.runtime.text, "LLVMOffload") != NULL;
  return cli_fail(CLI_FAILED, "the %s %s has no device code; %s", inspect_file_kind(contents), path,
                  uses_offload_api
                      ? "it uses the Offload API, so inspect the images that it loads"
                      : "build it with `lighter cc`, or inspect the libraries that it uses");
}

static int report(const char *path, const struct lt_contents *contents, bool as_json) {
  if (contents->count == 0)
    return report_no_device_code(path, contents);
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
  int operands = cli_options_parse(&syntax, argc, argv), status = 0;
  if (operands == 0)
    return cli_fail(CLI_USAGE_ERROR, "inspect needs a file; see `lighter inspect --help`");
  for (int i = 1; i <= operands; i++) {
    if (i > 1 && !json.value)
      putchar('\n');
    status |= inspect(argv[i], json.value != NULL);
  }
  return status;
}
