/* Finds the GPU that a cubin was compiled for. NVIDIA documents none of these fields, so they were
 * worked out from the output of ptxas. */
#include "image/formats/elf_file.h"

/* Up to ABI version 7 the SM is the low byte of e_flags; from 8 it is the second. */
enum { NEW_HEADER_VERSION = 8, OLD_FLAG_SPECIFIC = 0x800, NEW_FLAG_SPECIFIC = 0x8 };

/* A record of .nv.compat is a format byte, an attribute byte and 16 bits: a value or, in the sized
 * format, the length of what follows. */
enum { RECORD_SIZE = 4, FORMAT_SIZED = 4, ATTRIBUTE_SPECIFIC = 9 };

static bool records_say_specific(struct lt_bytes records) {
  for (size_t at = 0; lt_bytes_hold(records, at, RECORD_SIZE); at += RECORD_SIZE) {
    if (records.data[at] == FORMAT_SIZED)
      at += lt_bytes_u16(records, at + 2);
    else if (records.data[at + 1] == ATTRIBUTE_SPECIFIC)
      return records.data[at + 2] != 0;
  }
  return false;
}

/* CUDA 13 moved the `a` suffix out of the header. */
static bool section_says_specific(const struct lt_elf *elf) {
  for (size_t i = 0; i < elf->section_count; i++) {
    Elf64_Shdr section = lt_elf_section(elf, i);
    if (strcmp((const char *)elf->section_names.data + section.sh_name, ".nv.compat") == 0)
      return records_say_specific(lt_elf_section_contents(elf, &section));
  }
  return false;
}

lt_status lt_cubin_read_target(const struct lt_elf *elf, struct lt_target *out) {
  uint32_t flags = elf->header.e_flags;
  unsigned version = elf->header.e_ident[EI_ABIVERSION];
  if (version > NEW_HEADER_VERSION)
    return LT_MALFORMED("the cubin has ABI version %u, and the newest that Lighter knows is %d",
                        version, NEW_HEADER_VERSION);
  bool is_new = version == NEW_HEADER_VERSION;
  uint32_t sm = (is_new ? flags >> 8 : flags) & 0xff;
  if (sm < LT_MIN_SM)
    return LT_MALFORMED("the cubin names no GPU: its ABI version is %u and its flags are %#x",
                        version, flags);
  bool specific = is_new ? (flags & NEW_FLAG_SPECIFIC) || section_says_specific(elf)
                         : (flags & OLD_FLAG_SPECIFIC) != 0;
  *out = (struct lt_target){.family = LT_FAMILY_NVIDIA,
                            .processor = sm,
                            .variant = specific ? LT_SM_SPECIFIC : LT_SM_PLAIN};
  return NULL;
}
