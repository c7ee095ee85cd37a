/* Fuzzes the settings, by taking the input as the value of every environment variable. */
#include <inttypes.h>

#include "fuzz/fuzz.h"

static char *input;

/* A process reads its settings only once. Including the source lets each input call the function
 * that reads them, and the macros leave nothing to free. */
#define secure_getenv(name) ((void)(name), input)
#define strdup(text) (text)
#include "base/settings.c" /* NOLINT(bugprone-suspicious-include) */

static void ignore(enum lt_log_level level, const char *text) { (void)level, (void)text; }

static void check_number(void) {
  uint64_t value, again;
  char plain[32];
  if (!lt_parse_number(input, &value))
    return;
  snprintf(plain, sizeof plain, "%" PRIu64, value);
  FUZZ_ASSERT(lt_parse_number(plain, &again) && again == value);
  FUZZ_ASSERT(!strchr(input, '-'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  lt_log_set_sink(ignore);
  input = fuzz_text(data, size);
  check_number();
  struct lt_text complaints = {0};
  read_all(&complaints);
  FUZZ_ASSERT(settings.log_level <= LT_LOG_DEBUG);
  FUZZ_ASSERT(lt_setting_or(settings.cpu_devices, 1) <= LT_MAX_PLATFORM_DEVICES);
  FUZZ_ASSERT(lt_setting_or(settings.omp_num_teams, 1) - 1 < INT32_MAX);
  lt_text_free(&complaints);
  FUZZ_ASSERT(lt_setting_or(lt_compile_settings().cache_limit, 0) <= INT64_MAX);
  free(input);
  return 0;
}
