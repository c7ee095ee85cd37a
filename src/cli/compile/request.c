/* Scans a compiler's command line. It takes out Lighter's options and those that choose targets,
 * and notes what the others ask for. getopt cannot do this, since unknown options must pass
 * through. */
#include "cli/compile/request.h"

#include <stdlib.h>
#include <string.h>

#include "cli/compile/compiler_options.h"
#include "cli/compile/response_file.h"
#include "core/vendors.h"

enum { MAX_RESPONSE_FILE_DEPTH = 32 };

static const char *value_of(const char *option) { return strchr(option, '=') + 1; }

static bool is_arch_list(const char *arg) {
  return string_starts_with(arg, "--offload-arch=") || string_starts_with(arg, "--cuda-gpu-arch=");
}

static bool is_triple_list(const char *arg) {
  return string_starts_with(arg, "-fopenmp-targets=") ||
         string_starts_with(arg, "--offload-targets=");
}

/* Recognises -march=sm_90 and the like, by the letters that start a vendor's architectures. */
static bool names_gpu(const char *arg) {
  if (!string_starts_with(arg, "-march=") && !string_starts_with(arg, "-mcpu="))
    return false;
  const struct lt_vendor *vendor;
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++) {
    const char *example = vendor->example_architecture;
    if (!vendor->is_host && !strncasecmp(value_of(arg), example, strcspn(example, "0123456789")))
      return true;
  }
  return false;
}

/* Each take_ function returns true if it has consumed the argument. */
static bool take_target_option(struct request *request, const char *arg) {
  if (is_arch_list(arg) || (names_gpu(arg) && request->has_triples))
    strings_add(&request->arch_lists, value_of(arg));
  else if (string_starts_with(arg, "--no-offload-arch="))
    strings_add(&request->removed_arch_lists, value_of(arg));
  else if (!strcmp(arg, "--offload-arch"))
    exit(cli_fail(CLI_USAGE_ERROR, "write --offload-arch=LIST, as in --offload-arch=sm_90,cpu"));
  else if (is_triple_list(arg))
    strings_add_split(&request->triples, value_of(arg));
  else
    return false;
  return true;
}

static bool take_driver_option(struct request *request, const char *arg) {
  if (string_is_one_of(arg, " --help -h "))
    request->help = true;
  else if (!strcmp(arg, "--show"))
    request->show = true;
  else if (!strcmp(arg, "--kernels"))
    request->kernels = true;
  else if (string_is_one_of(arg, " -fopenmp-target-jit -fno-openmp-target-jit "))
    request->jit = !string_starts_with(arg, "-fno-");
  else if (string_starts_with(arg, "--cuda-path="))
    request->cuda_path = value_of(arg);
  else if (string_starts_with(arg, "--rocm-path="))
    request->rocm_path = value_of(arg);
  else if (string_starts_with(arg, "--rocm-device-lib-path="))
    request->rocm_libraries = value_of(arg);
  else
    return take_target_option(request, arg);
  return true;
}

/* Takes out an option and its value, if they are for one device's compiler. */
static bool take_device_option(struct request *request, const char *option, const char *value) {
  bool is_for_triple = string_starts_with(option, "-Xopenmp-target");
  if (!strcmp(option, "-Xcuda-ptxas"))
    strings_add(&request->ptxas_options, value);
  else if ((is_for_triple || string_starts_with(option, "-Xarch_")) &&
           (is_arch_list(value) || names_gpu(value)))
    strings_add(&request->arch_lists, value_of(value));
  else if (is_for_triple)
    STRINGS_ADD(&request->triple_options, strchr(option, '=') ? value_of(option) : "", value);
  else
    return false;
  return true;
}

static void note_for_linker(struct request *request, const char *arg) {
  if (string_starts_with(arg, "-L"))
    strings_add(&request->library_folders, arg + 2);
  else if (string_starts_with(arg, "-l"))
    strings_add(&request->libraries, arg + 2);
  else if (string_is_one_of(arg, " -static -Bstatic "))
    request->prefers_archives = true;
  else if (string_ends_with(arg, ".a") || string_ends_with(arg, ".o"))
    strings_add(&request->files, arg);
}

/* `language` is that of the last -x, or null. */
static void note_file(struct request *request, const char *file, const char *language) {
  request->has_input = true;
  request->has_source |=
      !string_ends_with(file, ".o") && !string_ends_with(file, ".a") && !strstr(file, ".so");
  strings_add(&request->files, file);
  if (language ? string_ends_with(language, "cpp-output")
               : string_ends_with(file, ".i") || string_ends_with(file, ".ii"))
    strings_add(&request->preprocessed, file);
}

static void note_option(struct request *request, const char *arg) {
  request->has_input |= string_starts_with(arg, "-l");
  request->preprocesses |= !strcmp(arg, "-E");
  request->makes_assembly |= !strcmp(arg, "-S");
  if (string_is_one_of(arg, " -c -S -E -M -MM -fsyntax-only --precompile --analyze "))
    request->stops_before_link = true;
  else if (string_is_one_of(arg, " -fopenmp -fno-openmp ") || string_starts_with(arg, "-fopenmp="))
    request->openmp_off = string_starts_with(arg, "-fno-");
  else if (string_starts_with(arg, "-fsanitize="))
    request->sanitizes = true;
  else if (string_starts_with(arg, "-fvisibility="))
    request->hides_symbols = string_is_one_of(value_of(arg), " hidden internal ");
  else if (string_starts_with(arg, "-o") && arg[2])
    request->output = arg + 2;
  else if (string_starts_with(arg, "-Wl,"))
    for (char *rest = string_format("%s", arg + strlen("-Wl,")), *part;
         (part = strsep(&rest, ","));)
      note_for_linker(request, part);
  else if (string_starts_with(arg, "-L") || string_starts_with(arg, "-l") ||
           !strcmp(arg, "-static"))
    note_for_linker(request, arg);
}

static void read_with_value(struct request *request, const char *option, const char *value) {
  if (!value)
    exit(cli_fail(CLI_USAGE_ERROR, "%s needs a value", option));
  if (take_device_option(request, option, value))
    return;
  STRINGS_ADD(&request->forwarded, option, value);
  if (string_is_one_of(option, " -o -L -l "))
    note_option(request, string_format("%s%s", option, value));
  else if (!strcmp(option, "-Xlinker"))
    note_for_linker(request, value);
}

static void read_arguments(struct request *request, const char *const *arg) {
  const char *language = NULL;
  for (bool only_files = false; arg && *arg; arg++) {
    if (only_files || (*arg)[0] != '-' || !(*arg)[1]) {
      note_file(request, *arg, language);
      strings_add(&request->forwarded, *arg);
      continue;
    }
    only_files = !strcmp(*arg, "--");
    if (string_starts_with(*arg, "-x")) {
      language = (*arg)[2] ? *arg + 2 : arg[1];
      language = language && !strcmp(language, "none") ? NULL : language;
    }
    if (option_takes_value(*arg)) {
      read_with_value(request, arg[0], arg[1]);
      arg++;
    } else if (option_is_for_host(*arg) && request->language != LANGUAGE_FORTRAN &&
               !request->kernels) {
      STRINGS_ADD(&request->forwarded, "-Xarch_host", *arg);
    } else if (!take_driver_option(request, *arg)) {
      note_option(request, *arg);
      strings_add(&request->forwarded, *arg);
    }
  }
}

/* Replaces each @FILE that can be read with its contents. */
static void expand_response_files(const char *const *arg, unsigned depth, struct strings *out) {
  for (; arg && *arg; arg++) {
    struct strings contents = {0};
    if ((*arg)[0] != '@' || !response_file_read(*arg + 1, &contents))
      strings_add(out, *arg);
    else if (depth < MAX_RESPONSE_FILE_DEPTH)
      expand_response_files(contents.items, depth + 1, out);
    else
      exit(cli_fail(CLI_USAGE_ERROR, "the response file %s includes itself", *arg + 1));
  }
}

struct request request_parse(char **argv) {
  struct request request = {.language = !strcmp(argv[0], "cc")    ? LANGUAGE_C
                                        : !strcmp(argv[0], "c++") ? LANGUAGE_CXX
                                                                  : LANGUAGE_FORTRAN};
  struct strings args = {0};
  expand_response_files((const char *const *)argv + 1, 0, &args);
  request.kernels = strings_contain(&args, "--kernels");
  for (size_t i = 0; i < args.count; i++)
    request.has_triples |= is_triple_list(args.items[i]);
  read_arguments(&request, args.items);
  return request;
}
