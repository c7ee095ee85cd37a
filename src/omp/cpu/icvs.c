/* Reads the initial values from libomp's environment variables. libomp itself cannot be asked,
 * since it keeps only the current values of each task. It also warns of any that is invalid. */
#include "omp/cpu/icvs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/once.h"
#include "base/settings.h"
#include "omp/libomp/libomp.h"

#define MONOTONIC 0x80000000U

static const char *text_of(const char *variable) {
  const char *text = getenv(variable);
  return text ? text + strspn(text, " \t") : "";
}

static int number_or(const char *text, int least, int otherwise) {
  char *end;
  long number = strtol(text, &end, 10);
  return end == text || number < least ? otherwise : number > INT_MAX ? INT_MAX : (int)number;
}

static bool starts_with(const char *text, const char *word) {
  return !strncasecmp(text, word, strlen(word));
}

static bool is_true(const char *variable) {
  const char *text = text_of(variable);
  return (*text && strchr("1tTyY", *text)) || starts_with(text, "on");
}

/* Reads "[modifier:]kind[,chunk]". */
static void read_schedule(const char *text, struct omp_initial_icvs *icvs) {
  static const char kinds[][8] = {"static", "dynamic", "guided", "auto"};
  const char *colon = strchr(text, ':'), *comma = strchr(text, ',');
  const char *kind = colon ? colon + 1 + strspn(colon + 1, " \t") : text;
  icvs->schedule = 1;
  for (unsigned i = 0; i < LT_COUNT(kinds); i++)
    if (starts_with(kind, kinds[i]))
      icvs->schedule = i + 1;
  if (starts_with(text, "monotonic"))
    icvs->schedule |= MONOTONIC;
  icvs->chunk = comma ? number_or(comma + 1, 1, 0) : 0;
}

static struct omp_initial_icvs initial;

static lt_status read_initial(void *processors) {
  const char *threads = text_of("OMP_NUM_THREADS");
  bool nests =
      strchr(threads, ',') || strchr(text_of("OMP_PROC_BIND"), ',') || is_true("OMP_NESTED");
  initial.league_threads = number_or(text_of("KMP_TEAMS_THREAD_LIMIT"), 1, *(int *)processors);
  initial.threads = number_or(threads, 1, *(int *)processors);
  initial.thread_limit = number_or(text_of("OMP_THREAD_LIMIT"), 1, INT_MAX);
  initial.max_active_levels = number_or(text_of("OMP_MAX_ACTIVE_LEVELS"), 0, nests ? INT_MAX : 1);
  initial.is_dynamic = is_true("OMP_DYNAMIC");
  initial.checks_constructs = *text_of("KMP_CONSISTENCY_CHECK");
  read_schedule(text_of("OMP_SCHEDULE"), &initial);
  return NULL;
}

/* libomp may call back into Lighter, so it is asked before the once. */
const struct omp_initial_icvs *lt_omp_initial_icvs(void) {
  static struct lt_once once;
  static atomic_bool is_read;
  if (LT_UNLIKELY(!is_read)) {
    int processors = lt_libomp_routines()->omp_get_num_procs();
    lt_once(&once, read_initial, &processors);
    is_read = true;
  }
  return &initial;
}

int lt_omp_icv_thread_limit(void) {
  enum { UNLIMITED = 32768 }; /* the least that a build of libomp reports if nothing sets it */
  int limit = lt_libomp_routines()->omp_get_thread_limit();
  return limit < UNLIMITED ? limit : INT_MAX;
}

bool lt_omp_icvs_are_initial(void) {
  const struct omp_routines *libomp = lt_libomp_routines();
  const struct omp_initial_icvs *icvs = lt_omp_initial_icvs();
  return !libomp->omp_get_level() && libomp->omp_get_max_threads() == icvs->threads &&
         libomp->omp_get_max_active_levels() == icvs->max_active_levels &&
         !libomp->omp_get_dynamic() == !icvs->is_dynamic && icvs->thread_limit == INT_MAX;
}

struct omp_device_icvs *lt_omp_device_icvs(const struct lt_device *device) {
  static struct omp_device_icvs devices[LT_MAX_DEVICES];
  return &devices[device ? device->index : 0];
}

static int value_or_setting(int value, uint64_t setting) {
  return value ? value : (int)lt_min(lt_setting_or(setting, 0), INT_MAX);
}

int lt_omp_icv_teams(const struct lt_device *device) {
  return value_or_setting(lt_omp_device_icvs(device)->teams, lt_settings()->omp_num_teams);
}

int lt_omp_icv_teams_thread_limit(const struct lt_device *device) {
  return value_or_setting(lt_omp_device_icvs(device)->teams_thread_limit,
                          lt_settings()->omp_teams_thread_limit);
}
