/* Reads Lighter's environment variables, which docs/settings.md describes. Any thread may call. */
#pragma once
#include "base/log.h"

/* The value of a numeric setting that the user did not set. */
#define LT_UNSET UINT64_MAX

enum { LT_MAX_PLATFORM_DEVICES = 64 };

struct lt_settings {
  enum lt_log_level log_level;
  const char *devices; /* null if not set */
  uint64_t cpu_devices;
  uint64_t pool_limit;
  const char *rocm_path;                  /* null if not set */
  uint64_t rank, local_rank, local_ranks; /* from the job launcher; the last is a count */

  /* File names as typed, or null. An empty `profile` asks for the report on standard error. */
  const char *profile, *trace;
  bool check, offload_trace;

  uint64_t omp_info, omp_device_debug;
  uint64_t omp_num_teams, omp_team_limit, omp_teams_thread_limit, omp_fewest_threads;
  bool omp_always_attach, omp_apu_maps;
  uint64_t omp_stack_size, omp_heap_size, omp_shared_memory_size;
};

/* Reads the environment on the first call. A bad value causes a warning and counts as not set. The
 * result is constant, and lasts as long as the process. */
LT_API const struct lt_settings *lt_settings(void);

/* Whether LIGHTER_WARMUP is on. This reads no other variable, so the program can still set
 * those. */
LT_API bool lt_settings_want_warmup(void);

/* These read `devices` and `local_rank` from the environment as it is now, without a warning. They
 * are for the time of loading, when the program may yet change it. */
const char *lt_settings_devices_now(void);
uint64_t lt_settings_local_rank_now(void);

/* Returns OMP_DEFAULT_DEVICE, or LT_UNSET if OMP_TARGET_OFFLOAD disables offloading. It is for
 * callers that must not call libomp yet. It does not warn of bad values, since libomp will. */
LT_API uint64_t lt_settings_default_device(void);

/* The settings that only compiling needs. Each string is null if not set, and otherwise points into
 * the environment. */
struct lt_compile_settings {
  const char *clang, *flang, *ptxas;
  const char *path, *cuda_home, *temporary_folder;
  const char *offload_arch;
  const char *cache_home, *home;
  uint64_t cache_limit;
};

/* Reads the environment on each call, so that a program that compiles nothing never pays for it. */
LT_API struct lt_compile_settings lt_compile_settings(void);

static inline uint64_t lt_setting_or(uint64_t setting, uint64_t otherwise) {
  return setting == LT_UNSET ? otherwise : setting;
}

/* The parsers accept any letter case, and surrounding spaces or quotes. For text that they do not
 * recognise, they return false and leave *out unchanged. */

/* Parses on, true, yes and 1, and their opposites. */
LT_API bool lt_parse_switch(const char *text, bool *out);

/* Parses a decimal or 0x hexadecimal number, then optionally K, M, G or T (powers of 1024) and B or
 * iB. A number with a unit may have a fraction. */
bool lt_parse_number(const char *text, uint64_t *out);
