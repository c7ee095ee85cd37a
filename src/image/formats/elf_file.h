/* A view of an ELF file whose tables have been checked to lie within its bytes. It borrows those
 * bytes and owns nothing. Private to src/image. */
#pragma once
#include "image/internal.h"

#include <elf.h>

/* Older C libraries lack these. */
enum { LT_EM_CUDA = 190, LT_EM_AMDGPU = 224 };

#define LT_ELF_CORRUPT(...) LT_MALFORMED("the ELF image is corrupt: " __VA_ARGS__)

struct lt_elf_load {
  uint64_t address, memory_size;
  struct lt_bytes contents;
};

struct lt_elf {
  struct lt_bytes file;
  Elf64_Ehdr header;
  size_t segment_count, section_count; /* with extended numbering resolved */
  struct lt_bytes section_names;

  /* The symbols that a loader sees: dynamic ones in a shared object, all of them in a cubin. */
  struct lt_bytes symbols, symbol_names;
  struct lt_bytes linker_symbols, linker_symbol_names; /* SHT_SYMTAB; empty if it was stripped */
  struct lt_bytes symbol_sections; /* SHT_SYMTAB_SHNDX; empty, or one word for each symbol */

  struct lt_elf_load loads[LT_MAX_LOADED_SEGMENTS]; /* of a shared object, in address order */
  size_t load_count;
};

/* Checks that the file is an image that a loader would accept, and every table that the loader
 * would follow. After a failure, *elf holds nothing of use. */
lt_status lt_elf_open(struct lt_bytes file, struct lt_elf *elf);

/* Checks only the header and the segment and section tables, so it also accepts executables and
 * objects. */
lt_status lt_elf_open_any(struct lt_bytes file, struct lt_elf *elf);

/* Finds the file's target. The image borrows the file's bytes. */
lt_status lt_elf_identify(const struct lt_elf *elf, struct lt_image *out);

/* Opening a file fails if this is unknown. The message in elf.c lists these machines too. */
static inline enum lt_family lt_elf_family(const struct lt_elf *elf) {
  switch (elf->header.e_machine) {
  case EM_X86_64:
  case EM_AARCH64:
    return LT_FAMILY_CPU;
  case LT_EM_CUDA:
    return LT_FAMILY_NVIDIA;
  case LT_EM_AMDGPU:
    return LT_FAMILY_AMD;
  default:
    return LT_FAMILY_UNKNOWN;
  }
}

static inline bool lt_elf_is_cubin(const struct lt_elf *elf) {
  return elf->header.e_machine == LT_EM_CUDA;
}

static inline Elf64_Phdr lt_elf_segment(const struct lt_elf *elf, size_t index) {
  Elf64_Phdr segment;
  memcpy(&segment, elf->file.data + elf->header.e_phoff + index * sizeof segment, sizeof segment);
  return segment;
}

static inline Elf64_Shdr lt_elf_section(const struct lt_elf *elf, size_t index) {
  Elf64_Shdr section;
  memcpy(&section, elf->file.data + elf->header.e_shoff + index * sizeof section, sizeof section);
  return section;
}

static inline size_t lt_elf_symbol_count(struct lt_bytes table) {
  return table.size / sizeof(Elf64_Sym);
}

static inline Elf64_Sym lt_elf_symbol(struct lt_bytes table, size_t index) {
  Elf64_Sym symbol;
  memcpy(&symbol, table.data + index * sizeof symbol, sizeof symbol);
  return symbol;
}

/* Returns no bytes for a section that takes no room in the file. */
struct lt_bytes lt_elf_section_contents(const struct lt_elf *elf, const Elf64_Shdr *section);

/* Whether a symbol is a function or variable that the image defines. */
bool lt_elf_defines(const struct lt_elf *elf, const Elf64_Sym *symbol);

/* Returns the index of the section of a cubin's symbol, for which lt_elf_defines must hold. */
size_t lt_elf_symbol_section(const struct lt_elf *elf, size_t index);

/* Checks that `names` ends in a NUL, and that every symbol's name starts within it. */
lt_status lt_elf_check_symbol_names(struct lt_bytes symbols, struct lt_bytes names);

/* The part of lt_elf_open for shared objects: follows what a dynamic loader would. */
lt_status lt_elf_open_dynamic(struct lt_elf *elf);

/* Returns the file's bytes from `address` to the end of its segment, which may be none. */
struct lt_bytes lt_elf_contents_at(const struct lt_elf *elf, uint64_t address);

lt_status lt_cubin_read_target(const struct lt_elf *elf, struct lt_target *out);
lt_status lt_amdgpu_read_target(const struct lt_elf *elf, struct lt_target *out);
