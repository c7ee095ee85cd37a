/* Parses the environment variables into settings, and collects all bad values into one warning. */
#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/once.h"
#include "base/text.h"

/* Also skips quotes, which files of variables such as Docker's leave in the value. */
static const char *skip_spaces(const char *text) { return text + strspn(text, " \t\r\n\"'"); }

static bool is_word(const char *text, const char *word) {
  text = skip_spaces(text);
  return !strncasecmp(text, word, strlen(word)) && !*skip_spaces(text + strlen(word));
}

bool lt_parse_switch(const char *text, bool *out) {
  static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};
  for (size_t i = 0; i < LT_COUNT(words); i++)
    if (is_word(text, words[i])) {
      *out = i % 2;
      return true;
    }
  return false;
}

/* Reads the ".5" of "1.5G". strtod would depend on the program's locale. */
static double parse_fraction(const char **cursor) {
  double fraction = 0, place = 1;
  if (**cursor == '.' && isdigit((unsigned char)(*cursor)[1]))
    while (isdigit((unsigned char)*++*cursor)) {
      place /= 10;
      fraction += (**cursor - '0') * place;
    }
  return fraction;
}

bool lt_parse_number(const char *text, uint64_t *out) {
  static const char units[] = "kmgt";
  text = skip_spaces(text);
  text += *text == '+';
  if (!isdigit((unsigned char)*text))
    return false;
  char *end;
  errno = 0;
  uint64_t value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
  if (errno)
    return false;
  const char *rest = end;
  double fraction = parse_fraction(&rest);

  rest = skip_spaces(rest);
  const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
  unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
  rest += unit != NULL;
  if (!is_word(rest, "") && !is_word(rest, "b") && !(unit && is_word(rest, "ib")))
    return false;
  if (value > UINT64_MAX >> shift || (fraction > 0 && !unit))
    return false;
  *out = (value << shift) + (uint64_t)(fraction * (double)((uint64_t)1 << shift));
  return true;
}

/* A blank variable counts as not set, as `VAR= command` intends. */
static const char *read_text(const char *name) {
  const char *value = secure_getenv(name);
  return value && *skip_spaces(value) ? value : NULL;
}

static const char *copy_text(const char *name) {
  const char *text = read_text(name);
  return text ? strdup(text) : NULL;
}

/* Reads a file name. If the value is a switch instead, "on" means `if_on` and "off" means null. */
static const char *read_file_name(const char *name, const char *if_on) {
  const char *text = read_text(name);
  bool on;
  if (text && lt_parse_switch(text, &on))
    return on ? if_on : NULL;
  return copy_text(name);
}

static void add_warning(struct lt_text *warnings, const char *name, const char *expected) {
  lt_text_add(warnings, "%signoring %s=\"%s\": expected %s", warnings->length ? "; " : "", name,
              read_text(name), expected);
}

static bool read_switch(const char *name, bool fallback, struct lt_text *warnings) {
  const char *text = read_text(name);
  bool value = fallback;
  if (text && !lt_parse_switch(text, &value))
    add_warning(warnings, name, "on or off");
  return value;
}

static uint64_t read_number(const char *name, uint64_t min, uint64_t max,
                            struct lt_text *warnings) {
  const char *text = read_text(name);
  uint64_t value;
  if (!text)
    return LT_UNSET;
  if (lt_parse_number(text, &value) && min <= value && value <= max)
    return value;
  if (max == INT64_MAX) {
    add_warning(warnings, name, "a size such as 4096 or 64M");
  } else {
    add_warning(warnings, name, "a number");
    lt_text_add(warnings, " from %" PRIu64 " to %" PRIu64, min, max);
  }
  return LT_UNSET;
}

static uint64_t read_size(const char *name, struct lt_text *warnings) {
  return read_number(name, 0, INT64_MAX, warnings);
}

/* Reads a bit mask, where -1 is the customary way to ask for all bits. */
static uint64_t read_bits(const char *name, struct lt_text *warnings) {
  const char *text = read_text(name);
  if (text && (is_word(text, "-1") || is_word(text, "all")))
    return UINT32_MAX;
  return read_number(name, 0, UINT32_MAX, warnings);
}

/* Reads a size, where "off" means 0 and "on" means the default. */
static uint64_t read_limit(const char *name, struct lt_text *warnings) {
  const char *text = read_text(name);
  bool on;
  if (text && lt_parse_switch(text, &on))
    return on ? LT_UNSET : 0;
  return read_size(name, warnings);
}

static enum lt_log_level read_log_level(const char *name, struct lt_text *warnings) {
  static const char *const levels[] = {"off", "error", "warn", "info", "debug"};
  const char *text = read_text(name);
  bool on;
  if (!text || is_word(text, "warning"))
    return LT_LOG_WARN;
  for (size_t i = 0; i < LT_COUNT(levels); i++)
    if (is_word(text, levels[i]))
      return (enum lt_log_level)i;
  if (lt_parse_switch(text, &on))
    return on ? LT_LOG_INFO : LT_LOG_OFF;
  add_warning(warnings, name, "off, error, warn, info or debug");
  return LT_LOG_WARN;
}

/* Slurm comes last, because its variable also reaches the ranks that mpirun starts in a job. */
static uint64_t read_rank(const char *open_mpi, const char *mpich, const char *slurm,
                          struct lt_text *warnings) {
  const char *const names[] = {open_mpi, mpich, slurm};
  uint64_t rank = LT_UNSET;
  for (size_t i = 0; i < LT_COUNT(names) && rank == LT_UNSET; i++)
    rank = read_number(names[i], 0, INT32_MAX, warnings);
  return rank;
}

static uint64_t read_local_rank(struct lt_text *warnings) {
  return read_rank("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID", warnings);
}

static struct lt_settings settings;

static lt_status read_all(void *warnings) {
  struct lt_text ignored = {0}; /* Slurm may give a list in place of a number */
  settings.log_level = read_log_level("LIGHTER_LOG", warnings);
  settings.devices = copy_text("LIGHTER_DEVICES");
  settings.rocm_path = copy_text("ROCM_PATH");
  settings.cpu_devices = read_number("LIGHTER_CPU_DEVICES", 0, LT_MAX_PLATFORM_DEVICES, warnings);
  settings.pool_limit = read_limit("LIGHTER_POOL_LIMIT", warnings);
  /* A threshold of 0 is how LLVM's runtime switches its pools off. */
  if (read_size("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", warnings) == 0)
    settings.pool_limit = lt_setting_or(settings.pool_limit, 0);
  settings.rank = read_rank("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", warnings);
  settings.local_rank = read_local_rank(warnings);
  settings.local_ranks =
      read_rank("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_NTASKS_PER_NODE", &ignored);
  lt_text_free(&ignored);
  read_switch("LIGHTER_WARMUP", false, warnings); /* only to warn of a bad value, once */
  settings.profile = read_file_name("LIGHTER_PROFILE", "");
  settings.trace = read_file_name("LIGHTER_TRACE", "lighter-trace.json");
  settings.check = read_switch("LIGHTER_CHECK", false, warnings);
  settings.offload_trace = read_switch("OFFLOAD_TRACE", false, warnings);
  settings.omp_info = read_bits("LIBOMPTARGET_INFO", warnings);
  settings.omp_device_debug = read_bits("LIBOMPTARGET_DEVICE_RTL_DEBUG", warnings);
  settings.omp_always_attach =
      read_switch("LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS", false, warnings);
  settings.omp_apu_maps = read_switch("OMPX_APU_MAPS", false, warnings);
  settings.omp_fewest_threads =
      read_number("LIBOMPTARGET_MIN_THREADS_FOR_LOW_TRIP_COUNT", 1, INT32_MAX, warnings);
  settings.omp_team_limit = read_number("OMP_TEAM_LIMIT", 1, INT32_MAX, warnings);
  settings.omp_num_teams = read_number("OMP_NUM_TEAMS", 1, INT32_MAX, warnings);
  settings.omp_teams_thread_limit = read_number("OMP_TEAMS_THREAD_LIMIT", 1, INT32_MAX, warnings);
  settings.omp_stack_size = read_size("LIBOMPTARGET_STACK_SIZE", warnings);
  settings.omp_heap_size = read_size("LIBOMPTARGET_HEAP_SIZE", warnings);
  settings.omp_shared_memory_size = read_size("LIBOMPTARGET_SHARED_MEMORY_SIZE", warnings);
  return NULL;
}

static void log_warnings(struct lt_text *warnings) {
  lt_log_sink sink = lt_log_get_sink();
  if (warnings->length && sink && lt_settings()->log_level >= LT_LOG_WARN)
    sink(LT_LOG_WARN, lt_text_get(warnings));
  lt_text_free(warnings);
}

const struct lt_settings *lt_settings(void) {
  static struct lt_once once;
  if (LT_UNLIKELY(!lt_once_is_done(&once))) {
    /* Warnings depend on the log level, so they wait until the settings are complete. */
    struct lt_text warnings = {0};
    lt_once(&once, read_all, &warnings);
    log_warnings(&warnings);
  }
  return &settings;
}

bool lt_settings_want_warmup(void) {
  const char *text = read_text("LIGHTER_WARMUP");
  bool on;
  return text && lt_parse_switch(text, &on) && on;
}

const char *lt_settings_devices_now(void) { return read_text("LIGHTER_DEVICES"); }

uint64_t lt_settings_local_rank_now(void) {
  struct lt_text ignored = {0};
  uint64_t rank = read_local_rank(&ignored);
  lt_text_free(&ignored);
  return rank;
}

uint64_t lt_settings_default_device(void) {
  const char *policy = read_text("OMP_TARGET_OFFLOAD"), *text = read_text("OMP_DEFAULT_DEVICE");
  uint64_t number;
  if (policy && is_word(policy, "disabled"))
    return LT_UNSET;
  return text && lt_parse_number(text, &number) ? number : 0;
}

struct lt_compile_settings lt_compile_settings(void) {
  struct lt_text warnings = {0};
  const char *cuda_home = read_text("CUDA_HOME");
  struct lt_compile_settings compile = {
      .clang = read_text("LIGHTER_CLANG"),
      .flang = read_text("LIGHTER_FLANG"),
      .ptxas = read_text("LIGHTER_PTXAS"),
      .path = read_text("PATH"),
      .cuda_home = cuda_home ? cuda_home : read_text("CUDA_PATH"),
      .temporary_folder = read_text("TMPDIR"),
      .offload_arch = read_text("LIGHTER_OFFLOAD_ARCH"),
      .cache_home = read_text("XDG_CACHE_HOME"),
      .home = read_text("HOME"),
      .cache_limit = read_limit("LIGHTER_CACHE_LIMIT", &warnings),
  };
  log_warnings(&warnings);
  return compile;
}
