/* A wrapper that clang's NVIDIA linker runs under the names ptxas and nvlink, and that runs the
 * real tools. It is the only way to pass ptxas an option at link time.
 *
 * `lighter cc` sets LIGHTER_CC_PTXAS to the real ptxas, and LIGHTER_CC_PTXAS_OPTIONS to the user's
 * options for it. */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CANNOT_RUN = 127 };

struct ptx {
  bool is_for_debugging;
  unsigned long largest_team; /* the greatest .maxntid of any kernel, in threads */
};

static int cannot_run(const char *program) {
  fprintf(stderr, "lighter: error: cannot run %s: %s\n", program, strerror(errno));
  return CANNOT_RUN;
}

/* `text` is what follows .maxntid, such as " 128, 2, 1". */
static unsigned long threads_in(char *text) {
  unsigned long threads = strtoul(text, &text, 10);
  while (*text == ',')
    threads *= strtoul(text + 1, &text, 10);
  return threads;
}

static void read_ptx(const char *path, struct ptx *ptx) {
  FILE *file = fopen(path, "r");
  if (!file)
    return;
  char *line = NULL;
  for (size_t room = 0; getline(&line, &room, file) > 0;) {
    if (!strncmp(line, ".target ", strlen(".target ")) && strstr(line, "debug"))
      ptx->is_for_debugging = true;
    if (!strncmp(line, ".maxntid ", strlen(".maxntid "))) {
      unsigned long threads = threads_in(line + strlen(".maxntid "));
      ptx->largest_team = threads > ptx->largest_team ? threads : ptx->largest_team;
    }
  }
  free(line);
  fclose(file);
}

/* Returns how many registers each thread can have in a block of that size. A multiprocessor has
 * four banks of 512 registers per lane, and allocates them to warps in units of 8. */
static unsigned long registers_for(unsigned long threads) {
  enum { THREADS_ACROSS_BANKS = 4 * 32, BANK = 512, UNIT = 8 };
  unsigned long warps_in_bank = (threads + THREADS_ACROSS_BANKS - 1) / THREADS_ACROSS_BANKS;
  return BANK / UNIT / warps_in_bank * UNIT;
}

static int run_ptxas(char *ptxas, int argc, char **argv) {
  enum { LARGEST_TEAM_WITH_ALL_REGISTERS = 256 };
  struct ptx ptx = {0};
  for (int i = 1; i < argc; i++)
    if (strrchr(argv[i], '.') && !strcmp(strrchr(argv[i], '.'), ".s"))
      read_ptx(argv[i], &ptx);
  char *options = getenv("LIGHTER_CC_PTXAS_OPTIONS"), limit[64];
  char **command =
      (char **)calloc((size_t)argc + (options ? strlen(options) : 0) + 3, sizeof *argv);
  if (!command)
    return cannot_run(ptxas);
  char **next = command;
  *next++ = ptxas;

  /* Unoptimised code with any -g makes PTX that ptxas refuses to optimise, but clang chooses
   * ptxas's -O from the link's options alone. */
  for (int i = 1; i < argc; i++)
    *next++ = ptx.is_for_debugging && !strncmp(argv[i], "-O", 2) ? "-O0" : argv[i];

  /* A function that was not inlined does not know its callers' launch bounds, and cannot be linked
   * into a kernel that is allowed fewer registers than the function uses. */
  if (ptx.largest_team > LARGEST_TEAM_WITH_ALL_REGISTERS &&
      !(options && strstr(options, "maxrregcount"))) {
    snprintf(limit, sizeof limit, "--device-function-maxrregcount=%lu",
             registers_for(ptx.largest_team));
    *next++ = limit;
  }
  for (char *option; (option = strsep(&options, " "));)
    if (*option)
      *next++ = option;
  execv(ptxas, command);
  int status = cannot_run(ptxas);
  free((void *)command);
  return status;
}

/* Returns only if there is no nvlink in the folder of `ptxas`. */
static void try_nvlink_beside(const char *ptxas, char **argv) {
  static char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*snvlink", (int)(basename(ptxas) - ptxas), ptxas);
  argv[0] = path;
  execv(path, argv);
}

static int run_nvlink(const char *ptxas, char **argv) {
  char real[PATH_MAX];
  try_nvlink_beside(ptxas, argv);
  if (realpath(ptxas, real))
    try_nvlink_beside(real, argv);
  argv[0] = "nvlink";
  execvp("nvlink", argv);
  return cannot_run("nvlink");
}

int main(int argc, char **argv) {
  char *ptxas = getenv("LIGHTER_CC_PTXAS");
  if (!ptxas || argc < 1) {
    fputs("lighter: error: only `lighter cc` and its relatives can run this program\n", stderr);
    return CANNOT_RUN;
  }
  return strcmp(basename(argv[0]), "nvlink") != 0 ? run_ptxas(ptxas, argc, argv)
                                                  : run_nvlink(ptxas, argv);
}
