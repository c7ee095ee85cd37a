/* Reads a compiler's command line: takes out Lighter's options and those that choose targets, and
 * notes what the rest ask for. */
#include "cli/compile/openmp.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_RESPONSE_FILE = 32 };

bool compile_option_takes_value(const char *option) {
  return (word_starts(option, "-X") && option[2] && !word_starts(option, "-Xclang=")) ||
         word_is_among(option, " -o -x -B -D -I -J -L -T -U -l -u -z -MF -MJ -MQ -MT -include "
                               "-imacros -isystem -iquote -idirafter -isysroot -mllvm -mmlir "
                               "-module-dir -rpath -target --config --param --sysroot ");
}

static const char *value_of(const char *option) { return strchr(option, '=') + 1; }

static bool is_arch_list(const char *word) {
  return word_starts(word, "--offload-arch=") || word_starts(word, "--cuda-gpu-arch=");
}

static bool is_triple_list(const char *word) {
  return word_starts(word, "-fopenmp-targets=") || word_starts(word, "--offload-targets=");
}

/* As in -march=sm_90. */
static bool names_gpu(const char *word) {
  return (word_starts(word, "-march=") || word_starts(word, "-mcpu=")) &&
         (!strncasecmp(value_of(word), "sm_", 3) || !strncasecmp(value_of(word), "gfx", 3));
}

static bool take_targets(struct request *request, const char *word) {
  if (is_arch_list(word) || (names_gpu(word) && request->has_triples))
    words_add(&request->arch_lists, value_of(word));
  else if (word_starts(word, "--no-offload-arch="))
    words_add(&request->removed_arch_lists, value_of(word));
  else if (!strcmp(word, "--offload-arch"))
    exit(cli_fail(CLI_USAGE_ERROR, "write --offload-arch=LIST, as in --offload-arch=sm_90,cpu"));
  else if (is_triple_list(word))
    words_add_list(&request->triples, value_of(word));
  else
    return false;
  return true;
}

static bool take_own(struct request *request, const char *word) {
  if (word_is_among(word, " --help -h "))
    request->help = true;
  else if (!strcmp(word, "--show"))
    request->show = true;
  else if (!strcmp(word, "--kernels"))
    request->kernels = true;
  else if (word_is_among(word, " -fopenmp-target-jit -fno-openmp-target-jit "))
    request->jit = !word_starts(word, "-fno-");
  else if (word_starts(word, "--cuda-path="))
    request->cuda_path = value_of(word);
  else if (word_starts(word, "--rocm-path="))
    request->rocm_path = value_of(word);
  else if (word_starts(word, "--rocm-device-lib-path="))
    request->rocm_libraries = value_of(word);
  else
    return take_targets(request, word);
  return true;
}

/* Takes out an option and its value, if they are for one device's compiler. */
static bool take_for_device(struct request *request, const char *option, const char *value) {
  bool is_for_triple = word_starts(option, "-Xopenmp-target");
  if (!strcmp(option, "-Xcuda-ptxas"))
    words_add(&request->ptxas_options, value);
  else if ((is_for_triple || word_starts(option, "-Xarch_")) &&
           (is_arch_list(value) || names_gpu(value)))
    words_add(&request->arch_lists, value_of(value));
  else if (is_for_triple)
    WORDS_ADD(&request->triple_options, strchr(option, '=') ? value_of(option) : "", value);
  else
    return false;
  return true;
}

static void note_for_linker(struct request *request, const char *word) {
  if (word_starts(word, "-L"))
    words_add(&request->library_folders, word + 2);
  else if (word_starts(word, "-l"))
    words_add(&request->libraries, word + 2);
  else if (word_is_among(word, " -static -Bstatic "))
    request->prefers_archives = true;
  else if (word_ends(word, ".a") || word_ends(word, ".o"))
    words_add(&request->files, word);
}

/* `language` is that of the last -x, or null. */
static void note_file(struct request *request, const char *file, const char *language) {
  request->has_input = true;
  request->has_source |= !word_ends(file, ".o") && !word_ends(file, ".a") && !strstr(file, ".so");
  words_add(&request->files, file);
  if (language ? word_ends(language, "cpp-output")
               : word_ends(file, ".i") || word_ends(file, ".ii"))
    words_add(&request->preprocessed, file);
}

static void note_option(struct request *request, const char *word) {
  request->has_input |= word_starts(word, "-l");
  request->preprocesses |= !strcmp(word, "-E");
  request->makes_assembly |= !strcmp(word, "-S");
  if (word_is_among(word, " -c -S -E -M -MM -fsyntax-only --precompile --analyze "))
    request->stops_before_link = true;
  else if (word_is_among(word, " -fopenmp -fno-openmp ") || word_starts(word, "-fopenmp="))
    request->openmp_off = word_starts(word, "-fno-");
  else if (word_starts(word, "-fsanitize="))
    request->sanitizes = true;
  else if (word_starts(word, "-fvisibility="))
    request->hides_symbols = word_is_among(value_of(word), " hidden internal ");
  else if (word_starts(word, "-o") && word[2])
    request->output = word + 2;
  else if (word_starts(word, "-Wl,"))
    for (char *rest = word_format("%s", word + strlen("-Wl,")), *part; (part = strsep(&rest, ","));)
      note_for_linker(request, part);
  else if (word_starts(word, "-L") || word_starts(word, "-l") || !strcmp(word, "-static"))
    note_for_linker(request, word);
}

static void read_with_value(struct request *request, const char *option, const char *value) {
  if (!value)
    exit(cli_fail(CLI_USAGE_ERROR, "%s needs a value", option));
  if (take_for_device(request, option, value))
    return;
  WORDS_ADD(&request->passed, option, value);
  if (word_is_among(option, " -o -L -l "))
    note_option(request, word_format("%s%s", option, value));
  else if (!strcmp(option, "-Xlinker"))
    note_for_linker(request, value);
}

static void read_words(struct request *request, const char *const *word) {
  const char *language = NULL;
  for (bool only_files = false; word && *word; word++) {
    if (only_files || (*word)[0] != '-' || !(*word)[1]) {
      note_file(request, *word, language);
      words_add(&request->passed, *word);
      continue;
    }
    only_files = !strcmp(*word, "--");
    if (word_starts(*word, "-x")) {
      language = (*word)[2] ? *word + 2 : word[1];
      language = language && !strcmp(language, "none") ? NULL : language;
    }
    if (compile_option_takes_value(*word)) {
      read_with_value(request, word[0], word[1]);
      word++;
    } else if (compile_option_is_for_host(*word) && request->language != LANGUAGE_FORTRAN &&
               !request->kernels) {
      WORDS_ADD(&request->passed, "-Xarch_host", *word);
    } else if (!take_own(request, *word)) {
      note_option(request, *word);
      words_add(&request->passed, *word);
    }
  }
}

/* Puts the contents of each response file in its place. */
static void expand(const char *const *word, unsigned depth, struct words *out) {
  for (; word && *word; word++) {
    struct words contents = {0};
    if ((*word)[0] != '@' || !words_read(*word + 1, &contents))
      words_add(out, *word);
    else if (depth < DEEPEST_RESPONSE_FILE)
      expand(contents.items, depth + 1, out);
    else
      exit(cli_fail(CLI_USAGE_ERROR, "the response file %s includes itself", *word + 1));
  }
}

struct request compile_read_request(char **argv) {
  struct request request = {.language = !strcmp(argv[0], "cc")    ? LANGUAGE_C
                                        : !strcmp(argv[0], "c++") ? LANGUAGE_CXX
                                                                  : LANGUAGE_FORTRAN};
  struct words words = {0};
  expand((const char *const *)argv + 1, 0, &words);
  request.kernels = words_have(&words, "--kernels");
  for (size_t i = 0; i < words.count; i++)
    request.has_triples |= is_triple_list(words.items[i]);
  read_words(&request, words.items);
  return request;
}
