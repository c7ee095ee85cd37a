/* Describes the host's processors. lt_cpu_describe reads no file, because every program that uses
 * the CPU device waits for it. The Offload API's HOST device has the same answers, so neither
 * function may depend on the backend having started. */
#include "backends/cpu/internal.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#if defined(__x86_64__)
#include <cpuid.h>
#include <x86intrin.h>
#endif

#include "base/sync.h"
#include "base/thread.h"

#if defined(__x86_64__)
static void identify(struct lt_device_info *info) {
  unsigned brand[13] = {0};
  for (unsigned i = 0, *part = brand; i < 3; i++, part += 4)
    __cpuid(0x80000002 + i, part[0], part[1], part[2], part[3]);
  const char *name = (const char *)brand + strspn((const char *)brand, " ");
  int length = (int)strlen(name);
  while (length && name[length - 1] == ' ')
    length--;
  snprintf(info->name, sizeof info->name, "%.*s", length ? length : 6, length ? name : "x86_64");

  bool amd = strstr(name, "AMD"), intel = strstr(name, "Intel") || strstr(name, "INTEL");
  snprintf(info->vendor, sizeof info->vendor, "%s", amd ? "AMD" : intel ? "Intel" : "unknown");
  info->vendor_id = amd ? 0x1022 : intel ? 0x8086 : 0;
  info->target.processor = EM_X86_64;
  info->has_fma = __builtin_cpu_supports("fma");
  info->vector_bytes = __builtin_cpu_supports("avx512f") ? 64
                       : __builtin_cpu_supports("avx2")  ? 32
                                                         : 16;
}

/* The time-stamp counter runs at the processor's nominal clock. Of a few measurements this takes
 * the highest, since being preempted can only lower one. */
static uint64_t measure_clock_mhz(void) {
  enum { TRIALS = 3, TRIAL_NS = 200 * 1000 };
  uint64_t highest = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    uint64_t start = lt_clock_now(), first_tick = __rdtsc();
    while (lt_clock_now() - start < TRIAL_NS) {
    }
    uint64_t ticks = __rdtsc() - first_tick;
    highest = lt_max(highest, ticks * 1000 / (lt_clock_now() - start));
  }
  return highest;
}
#elif defined(__aarch64__)
static uint64_t measure_clock_mhz(void) { return 0; }

static void identify(struct lt_device_info *info) {
  snprintf(info->name, sizeof info->name, "AArch64");
  snprintf(info->vendor, sizeof info->vendor, "Arm");
  info->vendor_id = 0x13b5;
  info->target.processor = EM_AARCH64;
  info->has_fma = true;
  info->vector_bytes = 16;
}
#else
#error "Lighter runs on x86-64 and AArch64 hosts"
#endif

lt_status lt_cpu_describe(unsigned index, struct lt_device_info *info) {
  struct sysinfo system;
  if (sysinfo(&system) != 0)
    return lt_fail(LT_ERR_HOST_IO, "cannot find out how much memory the host has");
  identify(info);
  snprintf(info->uid, sizeof info->uid, "CPU-%u", index);
  info->target.family = LT_FAMILY_CPU;
  info->memory = ((uint64_t)system.totalram + system.totalswap) * system.mem_unit;
  info->group_memory = LT_CPU_GROUP_MEMORY;
  info->compute_units = lt_thread_cores();
  info->threads_per_unit = info->warp_size = 1;
  info->max_group_size = LT_CPU_MAX_GROUP_SIZE;
  for (int axis = 0; axis < 3; axis++) {
    info->max_items[axis] = LT_CPU_MAX_GROUP_SIZE;
    info->max_groups[axis] = axis == 0 ? INT32_MAX : UINT16_MAX;
  }
  info->reaches_host_memory = true;
  return NULL;
}

/* Returns the first number after `key` in the file that is not 0, or else 0. */
static uint64_t read_number(const char *path, const char *key) {
  FILE *file = fopen(path, "re");
  if (!file)
    return 0;
  uint64_t value = 0;
  char line[256];
  while (!value && fgets(line, sizeof line, file)) {
    const char *found = strstr(line, key);
    if (found)
      value = strtoull(found + strcspn(found, "0123456789"), NULL, 10);
  }
  fclose(file);
  return value;
}

/* Only /proc counts the file cache that the kernel could give up. */
static uint64_t free_memory(void) {
  uint64_t bytes = read_number("/proc/meminfo", "MemAvailable") * LT_KIB;
  struct sysinfo system;
  if (!bytes && sysinfo(&system) == 0)
    bytes = ((uint64_t)system.freeram + system.bufferram) * system.mem_unit;
  return bytes;
}

static uint64_t clock_mhz(void) {
  uint64_t megahertz =
      read_number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", "") / 1000;
  if (!megahertz)
    megahertz = read_number("/proc/cpuinfo", "cpu MHz");
  return megahertz ? megahertz : measure_clock_mhz();
}

/* Only root may read the firmware's table of memory modules, but udev keeps a copy. It counts
 * transfers, of which each cycle has two. A virtual machine has no such table, and there the
 * processor's clock stands in, because callers divide by this. */
static uint64_t memory_clock_mhz(void) {
  uint64_t megahertz = read_number("/run/udev/data/+dmi:id", "_CONFIGURED_SPEED_MTS=") / 2;
  return megahertz ? megahertz : clock_mhz();
}

lt_status lt_cpu_query(unsigned index, void *context, enum lt_query what, uint64_t *value) {
  (void)index, (void)context;
  *value = 0; /* there is no native context */
  if (what == LT_QUERY_FREE_MEMORY)
    *value = free_memory();
  if (what == LT_QUERY_CLOCK_MHZ)
    *value = clock_mhz();
  if (what == LT_QUERY_MEMORY_CLOCK_MHZ)
    *value = memory_clock_mhz();
  return NULL;
}
