/* Describes the host's processors. lt_cpu_describe reads no file, because every program that uses
 * the CPU device waits for it. */
#include "backends/cpu/internal.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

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
#elif defined(__aarch64__)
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

/* Returns the number on the first line that starts with `key`, or 0. Closes the file, which may be
 * null. */
static uint64_t read_number(FILE *file, const char *key) {
  if (!file)
    return 0;
  uint64_t value = 0;
  char line[256];
  while (!value && fgets(line, sizeof line, file))
    if (!strncmp(line, key, strlen(key)))
      value = strtoull(line + strcspn(line, "0123456789"), NULL, 10);
  fclose(file);
  return value;
}

/* Only /proc counts the file cache that the kernel could give up. */
static uint64_t free_memory(void) {
  uint64_t bytes = read_number(fopen("/proc/meminfo", "re"), "MemAvailable") * LT_KIB;
  struct sysinfo system;
  if (!bytes && sysinfo(&system) == 0)
    bytes = ((uint64_t)system.freeram + system.bufferram) * system.mem_unit;
  return bytes;
}

lt_status lt_cpu_query(unsigned index, void *context, enum lt_query what, uint64_t *value) {
  (void)index, (void)context;
  *value = 0; /* the memory's clock is unknown, and there is no native context */
  if (what == LT_QUERY_FREE_MEMORY)
    *value = free_memory();
  if (what == LT_QUERY_CLOCK_MHZ) {
    *value = read_number(fopen("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", "re"), "") /
             1000;
    if (!*value)
      *value = read_number(fopen("/proc/cpuinfo", "re"), "cpu MHz");
  }
  return NULL;
}
