/* A view of an ELF image whose tables lie within its bytes. Private to this folder. */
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
  struct lt_bytes symbol_sections; /* SHT_SYMTAB_SHNDX; empty, or one word for each symbol */

  struct lt_elf_load loads[LT_MAX_LOADED_SEGMENTS]; /* of a shared object, in address order */
  size_t load_count;
};

/* Checks the header and the tables that it leads to. `elf` is scratch space on failure. */
lt_status lt_elf_open(struct lt_bytes file, struct lt_elf *elf);

/* The part of that which also suits executables and objects: the segment and section tables. */
lt_status lt_elf_open_any(struct lt_bytes file, struct lt_elf *elf);

lt_status lt_elf_identify(const struct lt_elf *elf, struct lt_image *out);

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

/* Empty for a section that takes no room in the file. */
struct lt_bytes lt_elf_section_contents(const struct lt_elf *elf, const Elf64_Shdr *section);

/* Whether a symbol is a function or variable that the image defines. */
bool lt_elf_defines(const struct lt_elf *elf, const Elf64_Sym *symbol);

/* The section of one of a cubin's symbols, for which lt_elf_defines holds. */
size_t lt_elf_symbol_section(const struct lt_elf *elf, size_t index);

/* Checks that the names end in a NUL and that every symbol's is among them. */
lt_status lt_elf_check_symbol_names(struct lt_bytes symbols, struct lt_bytes names);

/* The part of lt_elf_open for shared objects: follows what a dynamic loader would. */
lt_status lt_elf_open_dynamic(struct lt_elf *elf);

/* The file's bytes from `address` to the end of its segment; empty if there are none. */
struct lt_bytes lt_elf_contents_at(const struct lt_elf *elf, uint64_t address);

lt_status lt_cubin_read_target(const struct lt_elf *elf, struct lt_target *out);
lt_status lt_amdgpu_read_target(const struct lt_elf *elf, struct lt_target *out);

/* Whether a section type of NVIDIA's own describes memory without having contents. */
bool lt_cubin_section_is_empty(uint32_t type);
