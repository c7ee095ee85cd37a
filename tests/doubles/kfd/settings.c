/* Reads the environment variables that describe the simulated machine, and aborts on a mistake. */
#include "driver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct machine machine;

/* The variable being read, for messages. */
static const char *variable;

static uint64_t number(const char *text) {
  char *end = NULL;
  uint64_t value = text && *text >= '0' && *text <= '9' ? strtoull(text, &end, 10) : 0;
  int shift = !end ? 0 : *end == 'K' ? 10 : *end == 'M' ? 20 : *end == 'G' ? 30 : 0;
  if (!end || end[shift != 0])
    stop("%s: \"%s\" is not a number", variable, text ? text : "");
  return value << shift;
}

static int error_number(const char *text) {
  for (int error = 1; text && error <= EHWPOISON; error++)
    if (strerrorname_np(error) && strcmp(text, strerrorname_np(error)) == 0)
      return error;
  stop("%s: \"%s\" is not the name of an errno value", variable, text ? text : "");
}

/* The last two characters are the minor version and the step, in hexadecimal. */
static void set_processor(struct gpu *gpu, const char *name) {
  char *end = NULL;
  unsigned long digits = strncmp(name, "gfx", 3) == 0 ? strtoul(name + 3, &end, 16) : 0;
  unsigned long major = (digits >> 12) * 10 + (digits >> 8 & 15);
  if (!end || *end || major < 9 || major > 12)
    stop("%s: \"%s\" is not a processor from gfx900 to gfx12xx", variable, name);
  gpu->target = (uint32_t)(major * 10000 + (digits >> 4 & 15) * 100 + (digits & 15));
  gpu->no_xnack = major > 9;
  snprintf(gpu->processor, sizeof gpu->processor, "%s", name);
}

static void set_word(struct gpu *gpu, const char *word) {
  const struct {
    const char *word;
    bool *flag;
  } flags[] = {{"sramecc", &gpu->sramecc}, {"noxnack", &gpu->no_xnack},   {"svm", &gpu->svm},
               {"apu", &gpu->apu},         {"largebar", &gpu->large_bar}, {"nopeer", &gpu->no_peer},
               {"pcie", &gpu->pcie},       {"smallbar", &gpu->small_bar}};
  for (size_t i = 0; i < COUNT_OF(flags); i++)
    if (strcmp(word, flags[i].word) == 0) {
      *flags[i].flag = true;
      return;
    }
  if (strncmp(word, "mem=", 4) == 0)
    gpu->memory = number(word + 4);
  else if (strncmp(word, "cus=", 4) == 0)
    gpu->compute_units = (uint32_t)number(word + 4);
  else if (strncmp(word, "render=", 7) == 0)
    gpu->render_error = error_number(word + 7);
  else
    stop("%s: unknown word \"%s\"", variable, word);
}

static void add_gpu(char *words) {
  if (machine.gpu_count == MAX_GPUS)
    stop("%s names more than %d GPUs", variable, MAX_GPUS);
  int index = machine.gpu_count++;
  struct gpu *gpu = &machine.gpus[index];
  *gpu = (struct gpu){
      .index = index, .id = 0x5100U + index, .compute_units = 4, .memory = UINT64_C(4) << 30};
  set_processor(gpu, strsep(&words, ":"));
  while (words)
    set_word(gpu, strsep(&words, ":"));
  /* A machine that runs with xnack on has Instinct GPUs, which have a large BAR. */
  const char *xnack = getenv("HSA_XNACK");
  gpu->large_bar |= gpu->svm && xnack && *xnack == '1' && !gpu->small_bar;
}

static void add_failure(char *words) {
  const char *name = strsep(&words, ":");
  char *rest = strsep(&words, ":");
  const char *nth = strsep(&rest, "+");
  control_arm(name, number(nth), rest != NULL, error_number(words));
}

static void set_device_error(char *name) { machine.device_error = error_number(name); }
static void set_delay(char *microseconds) { machine.delay = number(microseconds) * MICROSECOND; }
static void set_overlap(char *milliseconds) {
  machine.overlap = number(milliseconds) * MILLISECOND;
}

static void read_all(void) {
  static const struct {
    const char *variable, *fallback;
    void (*take)(char *item);
  } settings[] = {{"KFD_DOUBLE_DEVICES", "gfx90a", add_gpu},
                  {"KFD_DOUBLE_OPEN", "", set_device_error},
                  {"KFD_DOUBLE_FAIL", "", add_failure},
                  {"KFD_DOUBLE_DELAY", "100", set_delay},
                  {"KFD_DOUBLE_OVERLAP", "20", set_overlap}};
  pthread_mutex_lock(&driver_lock);
  for (size_t i = 0; i < COUNT_OF(settings); i++) {
    variable = settings[i].variable;
    const char *value = getenv(variable);
    char *items = checked(strdup(value ? value : settings[i].fallback)), *rest = items;
    while (rest && *rest)
      settings[i].take(strsep(&rest, ","));
    free(items);
  }
  pthread_mutex_unlock(&driver_lock);
}

void settings_read(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_all);
}

struct gpu *gpu_with_id(uint32_t id) {
  for (int i = 0; i < machine.gpu_count; i++)
    if (machine.gpus[i].id == id)
      return &machine.gpus[i];
  return NULL;
}
