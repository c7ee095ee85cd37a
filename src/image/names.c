/* Names targets and images for messages, and parses the names and triples of targets. */
#include "image/internal.h"

#include <elf.h>
#include <stdio.h>

bool lt_sm_parse(struct lt_bytes name, struct lt_target *out) {
  if (!lt_bytes_skip(&name, "sm_") && !lt_bytes_skip(&name, "compute_"))
    return false;
  struct lt_target target = {.family = LT_FAMILY_NVIDIA};
  for (; name.size > 0 && name.data[0] >= '0' && name.data[0] <= '9';
       name = lt_bytes_from(name, 1)) {
    target.processor = target.processor * 10 + (name.data[0] - '0');
    if (target.processor > LT_MAX_SM)
      return false;
  }
  if (lt_bytes_skip(&name, "a"))
    target.variant = LT_SM_SPECIFIC;
  else if (lt_bytes_skip(&name, "f"))
    target.variant = LT_SM_FAMILY;
  if (name.size > 0 || target.processor < LT_MIN_SM)
    return false;
  *out = target;
  return true;
}

struct lt_target lt_target_from_triple(struct lt_bytes triple, struct lt_bytes processor) {
  struct lt_target target = {.family = LT_FAMILY_UNKNOWN};
  if (lt_bytes_start_with(triple, "x86_64-")) {
    target = (struct lt_target){.family = LT_FAMILY_CPU, .processor = EM_X86_64};
  } else if (lt_bytes_start_with(triple, "aarch64-")) {
    target = (struct lt_target){.family = LT_FAMILY_CPU, .processor = EM_AARCH64};
  } else if (lt_bytes_start_with(triple, "nvptx64")) {
    if (!lt_sm_parse(processor, &target))
      target.family = LT_FAMILY_NVIDIA;
  } else if (lt_bytes_start_with(triple, "amdgcn") || lt_bytes_start_with(triple, "amdgpu")) {
    if (!lt_amdgpu_parse(processor, &target))
      target.family = LT_FAMILY_AMD;
  }
  return target;
}

bool lt_target_parse(const char *name, struct lt_target *out) {
  struct lt_bytes text = lt_bytes_of(name);
  if (lt_bytes_equal(text, "x86_64") || lt_bytes_equal(text, "aarch64")) {
    *out = (struct lt_target){.family = LT_FAMILY_CPU,
                              .processor = name[0] == 'x' ? EM_X86_64 : EM_AARCH64};
    return true;
  }
  if (lt_bytes_skip(&text, "amdgcn-amd-amdhsa--"))
    return lt_amdgpu_parse(text, out);
  return lt_sm_parse(text, out) || lt_amdgpu_parse(text, out);
}

static const char *feature_text(enum lt_amd_feature feature, const char *off, const char *on) {
  return feature == LT_AMD_OFF ? off : feature == LT_AMD_ON ? on : "";
}

static struct lt_name name_amd(const struct lt_target *target) {
  struct lt_name name;
  char unknown[24];
  const char *processor = target->processor ? lt_amdgpu_name(target->processor) : "amdgcn";
  if (!processor) {
    snprintf(unknown, sizeof unknown, "amdgcn-%#x", target->processor);
    processor = unknown;
  }
  snprintf(name.text, sizeof name.text, "%s%s%s", processor,
           feature_text(target->sramecc, ":sramecc-", ":sramecc+"),
           feature_text(target->xnack, ":xnack-", ":xnack+"));
  return name;
}

static struct lt_name name_nvidia(const struct lt_target *target) {
  struct lt_name name = {"nvptx64"};
  const char *suffix = target->variant == LT_SM_SPECIFIC ? "a"
                       : target->variant == LT_SM_FAMILY ? "f"
                                                         : "";
  if (target->processor)
    snprintf(name.text, sizeof name.text, "sm_%u%s", target->processor, suffix);
  return name;
}

static struct lt_name name_cpu(const struct lt_target *target) {
  if (target->processor == EM_X86_64)
    return (struct lt_name){"x86_64"};
  if (target->processor == EM_AARCH64)
    return (struct lt_name){"aarch64"};
  struct lt_name name;
  snprintf(name.text, sizeof name.text, "machine %u", target->processor);
  return name;
}

struct lt_name lt_target_name(const struct lt_target *target) {
  switch (target->family) {
  case LT_FAMILY_CPU:
    return name_cpu(target);
  case LT_FAMILY_NVIDIA:
    return name_nvidia(target);
  case LT_FAMILY_AMD:
    return name_amd(target);
  case LT_FAMILY_UNKNOWN:
    break;
  }
  return (struct lt_name){"unknown"};
}

/* What each vendor calls its ELF images. */
static const char *elf_name(enum lt_family family) {
  switch (family) {
  case LT_FAMILY_NVIDIA:
    return "cubin";
  case LT_FAMILY_AMD:
    return "code object";
  case LT_FAMILY_CPU:
  case LT_FAMILY_UNKNOWN:
    break;
  }
  return "ELF";
}

static const char *format_name(const struct lt_image *image) {
  switch (image->format) {
  case LT_FORMAT_ELF:
    return elf_name(image->target.family);
  case LT_FORMAT_PTX:
    return "PTX";
  case LT_FORMAT_BITCODE:
    return "bitcode";
  }
  return "image";
}

struct lt_name lt_image_name(const struct lt_image *image) {
  struct lt_name name;
  snprintf(name.text, sizeof name.text, "%.48s %s", lt_target_name(&image->target).text,
           format_name(image));
  return name;
}

struct lt_name lt_name_quote(struct lt_bytes text) {
  struct lt_name name = {{0}};
  for (size_t i = 0; i < lt_min(text.size, sizeof name.text - 1); i++)
    name.text[i] = (char)(text.data[i] >= ' ' && text.data[i] <= '~' ? text.data[i] : '?');
  return name;
}
