/* Decides which images a device can run, and ranks them so that the best can be chosen. */
#include "image/internal.h"

/* A higher tier beats any image of a lower one. */
enum tier { TIER_BITCODE = 1, TIER_PTX, TIER_COMPATIBLE, TIER_EXACT };

/* `closeness` orders the images of one tier. */
static unsigned rank(enum tier tier, unsigned closeness) {
  return (unsigned)tier << 24 | closeness;
}

/* The newest target wins, and then the one that may use the most of that GPU's instructions. */
static unsigned sm_closeness(const struct lt_target *code) {
  unsigned features = code->variant == LT_SM_SPECIFIC ? 2 : code->variant == LT_SM_FAMILY;
  return code->processor * 4 + features;
}

/* CUDA 13 renamed sm_101 to sm_110. Under either name, it is not compatible with sm_100
 * or sm_103. */
static uint32_t sm_renamed(uint32_t sm) { return sm == 101 ? 110 : sm; }

static bool sm_is_compatible(uint32_t code, uint32_t device) {
  return device >= code && device / 10 == code / 10;
}

/* A Tegra's machine code runs on no other GPU, and no other GPU's runs on a Tegra. */
static bool is_tegra(uint32_t sm) { return sm == 53 || sm == 62 || sm == 72 || sm == 87; }

static bool nvidia_runs(const struct lt_image *image, uint32_t device) {
  uint32_t sm = image->target.processor;
  enum lt_sm_variant variant = image->target.variant;
  bool is_ptx = image->format == LT_FORMAT_PTX;
  if (is_ptx && variant == LT_SM_PLAIN)
    return device >= sm;
  if (!is_ptx && !sm_is_compatible(sm, device))
    return false;
  if (variant == LT_SM_SPECIFIC || is_tegra(sm) || is_tegra(device))
    return sm_renamed(sm) == sm_renamed(device);
  return sm_is_compatible(sm_renamed(sm), sm_renamed(device));
}

static unsigned fit_nvidia(const struct lt_image *image, uint32_t device, struct lt_text *why) {
  const struct lt_target *code = &image->target;
  uint32_t sm = code->processor;
  bool is_ptx = image->format == LT_FORMAT_PTX;
  if (nvidia_runs(image, device))
    return rank(is_ptx         ? TIER_PTX
                : device == sm ? TIER_EXACT
                               : TIER_COMPATIBLE,
                sm_closeness(code));
  if (!why)
    return LT_FIT_NONE;

  lt_text_add(why, "%s %s ", lt_target_name(code).text, is_ptx ? "PTX" : "machine code");
  if (is_ptx && code->variant == LT_SM_PLAIN)
    lt_text_add(why, "needs sm_%u or newer", sm);
  else if (code->variant == LT_SM_SPECIFIC || sm_renamed(sm) != sm || is_tegra(sm))
    lt_text_add(why, "runs only on sm_%u", sm);
  else if (sm_renamed(device) != device || is_tegra(device))
    lt_text_add(why, "does not run on sm_%u", device);
  else if (sm % 10 == 0)
    lt_text_add(why, "runs only on sm_%ux", sm / 10);
  else
    lt_text_add(why, "runs only on sm_%ux from sm_%u up", sm / 10, sm);
  return LT_FIT_NONE;
}

static bool is_explicit(enum lt_amd_feature feature) {
  return feature == LT_AMD_ON || feature == LT_AMD_OFF;
}

static bool feature_fits(const char *name, enum lt_amd_feature code, enum lt_amd_feature device,
                         struct lt_text *why) {
  if (!is_explicit(code) || code == device)
    return true;
  lt_text_add(why, "it needs %s %s, and the device %s", name, code == LT_AMD_ON ? "on" : "off",
              device == LT_AMD_ON    ? "has it on"
              : device == LT_AMD_OFF ? "has it off"
                                     : "has no such setting");
  return false;
}

static bool features_fit(const struct lt_target *code, const struct lt_target *device,
                         struct lt_text *why) {
  return feature_fits("xnack", code->xnack, device->xnack, why) &&
         feature_fits("sramecc", code->sramecc, device->sramecc, why);
}

static unsigned fit_amd(const struct lt_target *code, const struct lt_target *device,
                        struct lt_text *why) {
  bool exact = code->processor == device->processor;
  if (!exact && code->processor != lt_amdgpu_generic(device->processor)) {
    if (why) {
      struct lt_target built = {.family = LT_FAMILY_AMD, .processor = code->processor};
      struct lt_target wanted = {.family = LT_FAMILY_AMD, .processor = device->processor};
      lt_text_add(why, "%s code does not run on %s", lt_target_name(&built).text,
                  lt_target_name(&wanted).text);
    }
    return LT_FIT_NONE;
  }
  if (!features_fit(code, device, why))
    return LT_FIT_NONE;
  /* gfx9-generic has no sramecc setting, and its 16-bit loads go wrong when ECC is on. */
  const char *name = lt_amdgpu_name(code->processor);
  if (device->sramecc == LT_AMD_ON && name && !strcmp(name, "gfx9-generic")) {
    lt_text_add(why, "gfx9-generic code needs sramecc off, and the device has it on");
    return LT_FIT_NONE;
  }
  return rank(exact ? TIER_EXACT : TIER_COMPATIBLE,
              is_explicit(code->xnack) + is_explicit(code->sramecc));
}

static unsigned fit_cpu(const struct lt_target *code, const struct lt_target *device,
                        struct lt_text *why) {
  if (code->processor == device->processor)
    return rank(TIER_EXACT, 0);
  if (why)
    lt_text_add(why, "%s code does not run on %s", lt_target_name(code).text,
                lt_target_name(device).text);
  return LT_FIT_NONE;
}

/* Bitcode for a newer GPU compiles too, unless it uses that GPU's instructions by name. */
static unsigned fit_nvidia_bitcode(const struct lt_target *code, uint32_t device,
                                   struct lt_text *why) {
  if (nvidia_runs(&(struct lt_image){.format = LT_FORMAT_PTX, .target = *code}, device))
    return rank(TIER_BITCODE, (LT_MAX_SM + 1) + sm_closeness(code));
  if (code->variant == LT_SM_PLAIN)
    return rank(TIER_BITCODE, LT_MAX_SM - code->processor);
  lt_text_add(why, "%s bitcode does not compile for sm_%u", lt_target_name(code).text, device);
  return LT_FIT_NONE;
}

static unsigned wave_size(uint32_t processor) {
  const char *name = lt_amdgpu_name(processor);
  return name && !strncmp(name, "gfx1", 4) ? 32 : 64;
}

/* If bitcode names a processor, the optimiser has already built that processor's wavefront size
 * into it. */
static unsigned fit_amd_bitcode(const struct lt_target *code, const struct lt_target *device,
                                struct lt_text *why) {
  if (code->processor && wave_size(code->processor) != wave_size(device->processor)) {
    lt_text_add(why, "it is for waves of %u threads, and the device's have %u",
                wave_size(code->processor), wave_size(device->processor));
    return LT_FIT_NONE;
  }
  if (!features_fit(code, device, why))
    return LT_FIT_NONE;
  unsigned as_machine_code = fit_amd(code, device, NULL) >> 24;
  return rank(TIER_BITCODE, as_machine_code);
}

static unsigned fit_bitcode(const struct lt_target *code, const struct lt_target *device,
                            struct lt_text *why) {
  switch (code->family) {
  case LT_FAMILY_CPU:
    return fit_cpu(code, device, why) ? rank(TIER_BITCODE, 0) : LT_FIT_NONE;
  case LT_FAMILY_NVIDIA:
    return fit_nvidia_bitcode(code, device->processor, why);
  case LT_FAMILY_AMD:
    return fit_amd_bitcode(code, device, why);
  case LT_FAMILY_UNKNOWN:
    break;
  }
  return LT_FIT_NONE;
}

static unsigned fit_elf(const struct lt_image *image, const struct lt_target *device,
                        struct lt_text *why) {
  switch (image->target.family) {
  case LT_FAMILY_CPU:
    return fit_cpu(&image->target, device, why);
  case LT_FAMILY_NVIDIA:
    return fit_nvidia(image, device->processor, why);
  case LT_FAMILY_AMD:
    return fit_amd(&image->target, device, why);
  case LT_FAMILY_UNKNOWN:
    break;
  }
  return LT_FIT_NONE;
}

static const char *describe_family_code(enum lt_family family) {
  switch (family) {
  case LT_FAMILY_CPU:
    return "CPU code";
  case LT_FAMILY_NVIDIA:
    return "NVIDIA code";
  case LT_FAMILY_AMD:
    return "AMD GPU code";
  case LT_FAMILY_UNKNOWN:
    break;
  }
  return "code for an unknown processor";
}

unsigned lt_image_fit(const struct lt_image *image, const struct lt_target *device,
                      struct lt_text *why) {
  enum lt_family family = image->target.family;
  if (family != device->family || family == LT_FAMILY_UNKNOWN) {
    lt_text_add(why, "it is %s", describe_family_code(family));
    return LT_FIT_NONE;
  }
  switch (image->format) {
  case LT_FORMAT_ELF:
    return fit_elf(image, device, why);
  case LT_FORMAT_PTX:
    return fit_nvidia(image, device->processor, why);
  case LT_FORMAT_BITCODE:
    return fit_bitcode(&image->target, device, why);
  }
  return LT_FIT_NONE;
}
