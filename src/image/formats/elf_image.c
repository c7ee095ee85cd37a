/* Checks that an ELF file is an image that a loader would accept, and finds its target. */
#include "image/formats/elf_file.h"

static lt_status check_is_shared_object(const struct lt_elf *elf) {
  unsigned type = elf->header.e_type;
  switch (type) {
  case ET_DYN:
    return NULL;
  case ET_REL:
    return LT_MALFORMED("the ELF image is a relocatable object; link it with -shared");
  case ET_EXEC:
    return LT_MALFORMED("the ELF image is an executable; link it with -shared");
  default:
    return LT_MALFORMED("the ELF image has type %u, and is not a shared object", type);
  }
}

static lt_status check_cubin(const struct lt_elf *elf) {
  unsigned type = elf->header.e_type;
  if (type != ET_EXEC && type != ET_REL)
    return LT_MALFORMED("the cubin has ELF type %u, which is not loadable code", type);
  for (size_t i = 0; i < lt_elf_symbol_count(elf->symbols); i++) {
    Elf64_Sym symbol = lt_elf_symbol(elf->symbols, i);
    if (lt_elf_defines(elf, &symbol) && lt_elf_symbol_section(elf, i) >= elf->section_count)
      return LT_ELF_CORRUPT("symbol %zu is in none of its %zu sections", i, elf->section_count);
  }
  return NULL;
}

lt_status lt_elf_open(struct lt_bytes file, struct lt_elf *elf) {
  LT_TRY(lt_elf_open_any(file, elf));
  switch (lt_elf_family(elf)) {
  case LT_FAMILY_NVIDIA:
    return check_cubin(elf);
  case LT_FAMILY_CPU:
  case LT_FAMILY_AMD:
  case LT_FAMILY_UNKNOWN:
    break;
  }
  LT_TRY(check_is_shared_object(elf));
  return lt_elf_open_dynamic(elf);
}

lt_status lt_elf_identify(const struct lt_elf *elf, struct lt_image *out) {
  struct lt_target target = {.family = lt_elf_family(elf)};
  switch (target.family) {
  case LT_FAMILY_CPU:
    target.processor = elf->header.e_machine;
    break;
  case LT_FAMILY_NVIDIA:
    LT_TRY(lt_cubin_read_target(elf, &target));
    break;
  case LT_FAMILY_AMD:
    LT_TRY(lt_amdgpu_read_target(elf, &target));
    break;
  case LT_FAMILY_UNKNOWN:
    break;
  }
  *out = lt_image_make(LT_FORMAT_ELF, target, elf->file);
  return NULL;
}

lt_status lt_elf_parse(struct lt_bytes bytes, struct lt_image *out) {
  struct lt_elf elf;
  LT_TRY(lt_elf_open(bytes, &elf));
  return lt_elf_identify(&elf, out);
}
