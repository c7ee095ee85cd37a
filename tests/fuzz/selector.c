/* Fuzzes the parsers of LIGHTER_DEVICES and of targets' names. */
#include "core/device/selector.h"
#include "fuzz/fuzz.h"

/* This table replaces core/vendors.c, which would bring in every backend. */
static const struct lt_backend cuda = {.name = "cuda"}, cpu = {.name = "cpu"};
static const struct lt_vendor vendors[] = {{.backend = &cuda, .toolchain = LT_TOOLCHAIN_PTXAS},
                                           {.backend = &cpu, .toolchain = LT_TOOLCHAIN_HOST}};

const struct lt_vendor *lt_vendor_at(size_t index) {
  return index < LT_COUNT(vendors) ? &vendors[index] : NULL;
}

static void check_selector(const struct lt_selector *selector) {
  enum { DEVICES = 3 };
  FUZZ_ASSERT(selector->count <= LT_COUNT(selector->terms));
  for (unsigned platform = 0; lt_vendor_at(platform); platform++)
    for (unsigned device = 0; device < DEVICES; device++) {
      const struct lt_selector_term *term =
          lt_selector_find_term(selector, platform, device, DEVICES);
      FUZZ_ASSERT(!term || (term->platform == platform && !term->excludes &&
                            lt_selector_admits_platform(selector, platform)));
    }
}

static void check_target(const struct lt_target *target) {
  struct lt_target again;
  FUZZ_ASSERT(lt_target_parse(lt_target_name(target).text, &again));
  FUZZ_ASSERT(again.family == target->family && again.processor == target->processor &&
              again.variant == target->variant && again.xnack == target->xnack &&
              again.sramecc == target->sramecc);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = fuzz_text(data, size);
  struct lt_selector selector;
  struct lt_target target;
  if (!fuzz_refused(lt_selector_parse(text, (unsigned)size, &selector), LT_ERR_INVALID_VALUE))
    check_selector(&selector);
  if (lt_target_parse(text, &target))
    check_target(&target);
  free(text);
  return 0;
}
