/* Lists the functions that the CPU backend binds to an image's imports when it loads the image. */
#include "omp/cpu/imports.h"

#include <string.h>

#include "omp/cpu/cancellation.h"
#include "omp/cpu/distribute.h"
#include "omp/cpu/forks.h"
#include "omp/cpu/league.h"
#include "omp/cpu/nest_locks.h"
#include "omp/cpu/parallel.h"
#include "omp/cpu/serial_teams.h"

/* omp_get_device_num has no argument, and runs on any of libomp's threads. So the only way to know
 * the answer is to give each image a function that returns its device's number. */
/* clang-format off */
#define SIXTEEN(X, n) \
  X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
  X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define EACH_NUMBER(X) \
  SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) \
  SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) \
  SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
  SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
/* clang-format on */
_Static_assert(LT_MAX_DEVICES == 0x100, "each device number needs a function");

#define DEFINE(number) \
  static int return_##number(void) { return number; }
EACH_NUMBER(DEFINE)

/* A switch, since a table of addresses would have to be relocated whenever Lighter is loaded. */
static int (*function_returning(unsigned number))(void) {
#define CASE(number) \
  case number:       \
    return return_##number;
  switch (number) {
    EACH_NUMBER(CASE)
  default:
    return NULL;
  }
}

/* X(name, replacement). Fortran that declares a query itself, without omp_lib, calls it with a
 * final underscore. */
#define QUERY(X, name) X("omp_" #name, lt_omp_team_##name) X("omp_" #name "_", lt_omp_team_##name)
#define ROUTINE(X, name) X("omp_" #name, lt_omp_team_##name)
#define ENTRY(X, name, prefix) X("__kmpc_" #name, prefix##name)
/* clang-format off */
#define REPLACEMENTS(X) \
  QUERY(X, get_team_num) QUERY(X, get_num_teams) QUERY(X, get_thread_limit) QUERY(X, get_level) \
  QUERY(X, get_active_level) QUERY(X, in_parallel) QUERY(X, get_max_active_levels) \
  ROUTINE(X, set_max_active_levels) ROUTINE(X, get_ancestor_thread_num) ROUTINE(X, get_team_size) \
  ROUTINE(X, get_nested) ROUTINE(X, set_nested) ROUTINE(X, get_max_teams) ROUTINE(X, set_num_teams) \
  ROUTINE(X, get_teams_thread_limit) ROUTINE(X, set_teams_thread_limit) \
  ENTRY(X, reduce, lt_omp_cancellable_) ENTRY(X, reduce_nowait, lt_omp_cancellable_) \
  ENTRY(X, end_reduce, lt_omp_team_) ENTRY(X, end_reduce_nowait, lt_omp_team_) \
  ENTRY(X, ordered, lt_omp_) ENTRY(X, end_ordered, lt_omp_) \
  ENTRY(X, push_num_teams, lt_omp_) ENTRY(X, push_num_teams_51, lt_omp_) ENTRY(X, fork_teams, lt_omp_) \
  ENTRY(X, for_static_init_4, lt_omp_) ENTRY(X, for_static_init_4u, lt_omp_) \
  ENTRY(X, for_static_init_8, lt_omp_) ENTRY(X, for_static_init_8u, lt_omp_)
#define LOCK(X, name, function) X("omp_" #name, lt_omp_##function) X("omp_" #name "_", lt_omp_##function)
#define FOR_NEST_LOCKS(X) \
  LOCK(X, init_nest_lock, init_nest_lock) LOCK(X, init_nest_lock_with_hint, init_nest_lock) \
  LOCK(X, set_nest_lock, set_nest_lock) LOCK(X, test_nest_lock, test_nest_lock) \
  LOCK(X, unset_nest_lock, unset_nest_lock) \
  ENTRY(X, omp_task_alloc, lt_) ENTRY(X, omp_task_begin_if0, lt_) ENTRY(X, omp_task_complete_if0, lt_) \
  ENTRY(X, serialized_parallel, lt_omp_) ENTRY(X, end_serialized_parallel, lt_omp_)
#define FOR_SERIAL_TEAMS(X) \
  ENTRY(X, push_num_threads, lt_omp_serial_) ENTRY(X, barrier, lt_omp_serial_) \
  ENTRY(X, for_static_fini, lt_omp_serial_) ENTRY(X, reduce, lt_omp_serial_) \
  ENTRY(X, reduce_nowait, lt_omp_serial_) ENTRY(X, end_reduce, lt_omp_serial_) \
  ENTRY(X, end_reduce_nowait, lt_omp_serial_)
/* clang-format on */

static bool starts_with(const char *name, const char *prefix) {
  return !strncmp(name, prefix, strlen(prefix));
}

/* `names` is a list of words, each between spaces. Fortran may add an underscore to a name. */
static bool is_among(const char *name, const char *names) {
  size_t length = strlen(name);
  length -= name[length - 1] == '_';
  for (const char *at = names; (at = memmem(at, strlen(at), name, length)); at += length)
    if (at[-1] == ' ' && at[length] == ' ')
      return true;
  return false;
}

/* These routines have nothing to do with a task. */
static bool is_stateless(const char *name) {
  return (strstr(name, "_lock") && !strstr(name, "_nest_")) ||
         is_among(name, " omp_is_initial_device omp_get_device_num omp_get_wtime omp_get_wtick"
                        " omp_get_num_devices omp_get_initial_device omp_get_num_procs ");
}

/* These read only what lt_omp_icvs_are_initial checks. */
static bool is_plain_query(const char *name) {
  return is_among(name, " omp_get_thread_num omp_get_num_threads omp_get_max_threads"
                        " omp_get_team_num omp_get_num_teams omp_get_level omp_get_active_level"
                        " omp_in_parallel omp_get_ancestor_thread_num omp_get_team_size"
                        " omp_get_thread_limit omp_get_dynamic omp_get_max_active_levels ");
}

/* These work in a parallel region that libomp does not know of, if it has one thread. */
static bool suits_serial_teams(const char *name) {
  return starts_with(name, "__kmpc_for_static_") || starts_with(name, "__kmpc_push_num_teams") ||
         is_among(name, " __kmpc_fork_teams __kmpc_fork_call __kmpc_push_num_threads __kmpc_barrier"
                        " __kmpc_global_thread_num __kmpc_reduce __kmpc_reduce_nowait __kmpc_flush"
                        " __kmpc_end_reduce __kmpc_end_reduce_nowait __kmpc_critical"
                        " __kmpc_end_critical __kmpc_single __kmpc_end_single __kmpc_masked"
                        " __kmpc_end_masked __kmpc_master __kmpc_end_master omp_get_thread_num"
                        " omp_get_num_threads omp_get_team_num omp_get_num_teams ") ||
         is_stateless(name);
}

struct scan {
  struct omp_imports *imports;
  unsigned device_number;
  bool has_tasks, has_gpu_style_regions, has_nest_locks, asks_for_teams, needs_libomps_regions;
};

/* The function takes the place of any that is listed under that name. */
static void add(struct omp_imports *imports, const char *name, void (*function)(void)) {
  size_t at = 0;
  while (at < imports->count && strcmp(imports->list[at].name, name) != 0)
    at++;
  imports->list[at] = (struct lt_import){name, function};
  imports->count += at == imports->count;
}

/* Here and below, a null name stands for every name. */
#define IS(prefix) (!name || starts_with(name, prefix))
#define ADD(name, function) add(imports, name, (void (*)(void))(function));
#define REPLACE(wanted, function)     \
  if (!name || !strcmp(name, wanted)) \
  ADD(wanted, function)

static void add_replacement(struct omp_imports *imports, const char *name) { REPLACEMENTS(REPLACE) }

/* A routine that is not known here, as one of a later version of OpenMP, gets all that it could
 * need. */
static void note_routine(struct omp_image_calls *calls, const char *name) {
  calls->uses_icvs = true;
  calls->needs_own_task |= !name || !is_plain_query(name);
  calls->sees_task |= IS("omp_in_final") || IS("omp_in_explicit_task");
  calls->sees_teams |= IS("omp_get_team_num") || IS("omp_get_num_teams");
  calls->tracks_team |=
      !name || !is_among(name, " omp_get_thread_num omp_get_num_threads omp_get_max_threads ");
}

static void note_entry_point(struct scan *scan, const char *name) {
  struct omp_image_calls *calls = &scan->imports->calls;
  bool is_task = IS("__kmpc_omp_task") || IS("__kmpc_taskloop");
  bool needs_own_task =
      is_task || IS("__kmpc_dispatch_init") || IS("__kmpc_alloc") || IS("__kmpc_aligned_alloc");
  scan->has_tasks |= is_task;
  scan->has_gpu_style_regions |= IS("__kmpc_parallel_60");
  scan->asks_for_teams |= IS("__kmpc_push_num_teams");
  calls->sees_task |= is_task;
  calls->needs_own_task |= needs_own_task;
  calls->uses_icvs |= needs_own_task || IS("__kmpc_fork_");
}

static void note_import(const char *name, void *argument) {
  struct scan *scan = argument;
  struct omp_imports *imports = scan->imports;
  if (!IS("omp_") && !IS("__kmpc_"))
    return;
  REPLACE("omp_get_device_num", function_returning(scan->device_number))
  REPLACE("omp_get_device_num_", function_returning(scan->device_number))
  REPLACE("omp_is_initial_device", function_returning(false))
  REPLACE("omp_is_initial_device_", function_returning(false))
  size_t before = imports->count;
  add_replacement(imports, name);
  if (!name || (IS("omp_") && !is_stateless(name)))
    note_routine(&imports->calls, name);
  if (IS("__kmpc_"))
    note_entry_point(scan, name);
  scan->has_nest_locks |= !name || strstr(name, "_nest_lock");
  scan->needs_libomps_regions |= !name || !suits_serial_teams(name);
  imports->needs_libomp |= imports->count > before || imports->calls.uses_icvs;
}

/* Adds the functions that depend on what else the image imports. */
static void add_combinations(const struct scan *scan) {
  struct omp_imports *imports = scan->imports;
  if (scan->has_gpu_style_regions) {
    ADD("__kmpc_barrier", lt_omp_cancellable_barrier)
    ADD("__kmpc_copyprivate", lt_omp_cancellable_copyprivate)
  }
  if (scan->has_nest_locks) {
    FOR_NEST_LOCKS(ADD)
  }
  if (scan->asks_for_teams && !scan->needs_libomps_regions) {
    imports->calls.allows_serial_teams = imports->calls.tracks_team = true;
    FOR_SERIAL_TEAMS(ADD)
  }
  if (imports->calls.tracks_team)
    ADD("__kmpc_fork_call", scan->has_tasks ? lt_omp_fork_call_with_tasks : lt_omp_fork_call)
}

void lt_omp_imports_list(const struct lt_image *image, unsigned device_number, bool is_linked,
                         struct omp_imports *out) {
  *out = (struct omp_imports){0};
  struct scan scan = {.imports = out, .device_number = device_number};
  if (is_linked || !lt_image_visit_imports(image, note_import, &scan))
    note_import(NULL, &scan);
  add_combinations(&scan);
}

/* An image that needs libomp has brought it in. So without one, the image was only taken to. */
struct omp_image_calls lt_omp_imports_prepare(const struct omp_imports *imports) {
  if (!imports->needs_libomp || !lt_libomp_find("__kmpc_fork_call"))
    return (struct omp_image_calls){0};
  lt_libomp_routines();
  return imports->calls;
}
