/* Checks and reads what any ELF file has: the header, the segment and section tables, and the
 * string and symbol tables that the sections refer to. */
#include "image/formats/elf_file.h"

/* In a relocatable cubin, variables have a symbol type of NVIDIA's own. */
enum { STT_CUDA_OBJECT = 13 };

/* NVIDIA's section types that describe memory without having contents in the file. */
enum {
  SECTION_GLOBAL = SHT_LOPROC + 0x07,
  SECTION_LOCAL = SHT_LOPROC + 0x09,
  SECTION_SHARED = SHT_LOPROC + 0x0a,
  SECTION_RESERVED_SHARED = SHT_LOPROC + 0x15,
};

static lt_status require(const struct lt_elf *elf, uint64_t offset, uint64_t size,
                         const char *part) {
  return lt_bytes_require(elf->file, offset, size, "ELF image", part);
}

static lt_status read_header(struct lt_elf *elf) {
  LT_TRY(require(elf, 0, EI_NIDENT, "identification"));
  const unsigned char *ident = elf->file.data;
  if (ident[EI_CLASS] == ELFCLASS32)
    return LT_MALFORMED("the ELF image is 32-bit; only 64-bit code is supported");
  if (ident[EI_DATA] == ELFDATA2MSB)
    return LT_MALFORMED("the ELF image is big-endian; only little-endian code is supported");
  if (ident[EI_CLASS] != ELFCLASS64 || ident[EI_DATA] != ELFDATA2LSB ||
      ident[EI_VERSION] != EV_CURRENT)
    return LT_ELF_CORRUPT("it has class %u, byte order %u and version %u", ident[EI_CLASS],
                          ident[EI_DATA], ident[EI_VERSION]);

  LT_TRY(require(elf, 0, sizeof elf->header, "header"));
  memcpy(&elf->header, elf->file.data, sizeof elf->header);
  unsigned machine = elf->header.e_machine;
  if (lt_elf_family(elf) == LT_FAMILY_UNKNOWN)
    return LT_MALFORMED("the ELF image is for machine %u, which is none of x86-64 (62), AArch64 "
                        "(183), NVIDIA CUDA (190) and AMDGPU (224)",
                        machine);
  return NULL;
}

/* Counts too large for the header are in section 0. */
static lt_status locate_sections(struct lt_elf *elf) {
  const Elf64_Ehdr *header = &elf->header;
  if (header->e_shoff == 0) {
    /* Only the host's loader can do without sections. */
    if (lt_elf_family(elf) != LT_FAMILY_CPU)
      return LT_MALFORMED("the ELF image has no section table, which GPU drivers need");
    return NULL;
  }
  if (header->e_shentsize != sizeof(Elf64_Shdr))
    return LT_ELF_CORRUPT("its section headers have %u bytes, not 64", header->e_shentsize);
  uint64_t count = header->e_shnum;
  if (count == 0) {
    LT_TRY(require(elf, header->e_shoff, sizeof(Elf64_Shdr), "first section header"));
    count = lt_elf_section(elf, 0).sh_size;
    if (count == 0)
      return LT_ELF_CORRUPT("its section table is empty");
  }
  LT_TRY(require(elf, header->e_shoff, lt_table_size(count, sizeof(Elf64_Shdr)), "section table"));
  elf->section_count = count;
  return NULL;
}

static lt_status check_segments(struct lt_elf *elf) {
  const Elf64_Ehdr *header = &elf->header;
  size_t count = header->e_phnum;
  if (count == PN_XNUM && elf->section_count > 0)
    count = lt_elf_section(elf, 0).sh_info;
  if (count == 0)
    return NULL;
  if (header->e_phentsize != sizeof(Elf64_Phdr))
    return LT_ELF_CORRUPT("its program headers have %u bytes, not 56", header->e_phentsize);
  LT_TRY(require(elf, header->e_phoff, count * sizeof(Elf64_Phdr), "program header table"));
  elf->segment_count = count;

  for (size_t i = 0; i < count; i++) {
    Elf64_Phdr segment = lt_elf_segment(elf, i);
    if (segment.p_type == PT_NULL || segment.p_filesz == 0)
      continue;
    lt_status error = require(elf, segment.p_offset, segment.p_filesz, "segment");
    if (error)
      return lt_error_wrap(error, "segment %zu", i);
  }
  return NULL;
}

static bool is_empty_cubin_section(uint32_t type) {
  return type == SECTION_GLOBAL || type == SECTION_LOCAL || type == SECTION_SHARED ||
         type == SECTION_RESERVED_SHARED;
}

static bool has_contents(const struct lt_elf *elf, const Elf64_Shdr *section) {
  return section->sh_size > 0 && section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS &&
         !(lt_elf_is_cubin(elf) && is_empty_cubin_section(section->sh_type));
}

struct lt_bytes lt_elf_section_contents(const struct lt_elf *elf, const Elf64_Shdr *section) {
  if (!has_contents(elf, section))
    return lt_bytes_slice(elf->file, 0, 0);
  return lt_bytes_slice(elf->file, section->sh_offset, section->sh_size);
}

static lt_status check_section_extents(const struct lt_elf *elf) {
  for (size_t i = 0; i < elf->section_count; i++) {
    Elf64_Shdr section = lt_elf_section(elf, i);
    if (!has_contents(elf, &section))
      continue;
    lt_status error = require(elf, section.sh_offset, section.sh_size, "section");
    if (error)
      return lt_error_wrap(error, "section %zu", i);
  }
  return NULL;
}

static lt_status read_strings(const struct lt_elf *elf, size_t index, struct lt_bytes *out) {
  if (index >= elf->section_count)
    return LT_ELF_CORRUPT("it has names in section %zu, but only %zu sections", index,
                          elf->section_count);
  Elf64_Shdr section = lt_elf_section(elf, index);
  struct lt_bytes strings = lt_elf_section_contents(elf, &section);
  if (section.sh_type != SHT_STRTAB || strings.size == 0 || strings.data[strings.size - 1] != 0)
    return LT_ELF_CORRUPT("section %zu is not a string table that ends in a NUL", index);
  *out = strings;
  return NULL;
}

lt_status lt_elf_check_symbol_names(struct lt_bytes symbols, struct lt_bytes names) {
  if (names.size == 0 || names.data[names.size - 1] != 0)
    return LT_ELF_CORRUPT("its symbol names do not end in a NUL");
  for (size_t i = 0; i < lt_elf_symbol_count(symbols); i++) {
    uint32_t name = lt_elf_symbol(symbols, i).st_name;
    if (name >= names.size)
      return LT_ELF_CORRUPT("the name of symbol %zu is at byte %u of a string table of %zu", i,
                            name, names.size);
  }
  return NULL;
}

static lt_status read_symbol_table(struct lt_elf *elf, const Elf64_Shdr *section) {
  struct lt_bytes symbols = lt_elf_section_contents(elf, section), names = {0};
  if (section->sh_entsize != sizeof(Elf64_Sym) || symbols.size % sizeof(Elf64_Sym) != 0)
    return LT_ELF_CORRUPT("a symbol table of %zu bytes has entries of %" PRIu64, symbols.size,
                          section->sh_entsize);
  LT_TRY(read_strings(elf, section->sh_link, &names));
  LT_TRY(lt_elf_check_symbol_names(symbols, names));
  if (section->sh_type != SHT_SYMTAB)
    return NULL;
  elf->linker_symbols = symbols;
  elf->linker_symbol_names = names;
  if (lt_elf_is_cubin(elf)) {
    elf->symbols = symbols;
    elf->symbol_names = names;
  }
  return NULL;
}

static lt_status check_section_links(const struct lt_elf *elf, size_t index,
                                     const Elf64_Shdr *section) {
  if (elf->section_names.size > 0 && section->sh_name >= elf->section_names.size)
    return LT_ELF_CORRUPT("the name of section %zu is at byte %u of a string table of %zu", index,
                          section->sh_name, elf->section_names.size);
  size_t link = section->sh_link;
  if (section->sh_type == SHT_RELA || section->sh_type == SHT_REL)
    link = lt_max(link, section->sh_info);
  if (link >= elf->section_count)
    return LT_ELF_CORRUPT("section %zu refers to section %zu, but there are only %zu", index, link,
                          elf->section_count);
  return NULL;
}

static lt_status read_sections(struct lt_elf *elf) {
  if (elf->section_count == 0)
    return NULL;
  LT_TRY(check_section_extents(elf));
  size_t names = elf->header.e_shstrndx;
  if (names == SHN_XINDEX)
    names = lt_elf_section(elf, 0).sh_link;
  if (names != SHN_UNDEF || lt_elf_is_cubin(elf))
    LT_TRY(read_strings(elf, names, &elf->section_names));

  bool seen_static = false, seen_dynamic = false;
  for (size_t i = 0; i < elf->section_count; i++) {
    Elf64_Shdr section = lt_elf_section(elf, i);
    LT_TRY(check_section_links(elf, i, &section));
    if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) {
      bool *seen = section.sh_type == SHT_SYMTAB ? &seen_static : &seen_dynamic;
      if (*seen)
        return LT_ELF_CORRUPT("section %zu is a second symbol table of its kind", i);
      *seen = true;
      LT_TRY(read_symbol_table(elf, &section));
    } else if (section.sh_type == SHT_SYMTAB_SHNDX &&
               lt_elf_section(elf, section.sh_link).sh_type == SHT_SYMTAB) {
      elf->symbol_sections = lt_elf_section_contents(elf, &section);
    }
  }
  return NULL;
}

bool lt_elf_defines(const struct lt_elf *elf, const Elf64_Sym *symbol) {
  if (symbol->st_shndx == SHN_UNDEF ||
      (symbol->st_shndx >= SHN_LORESERVE && symbol->st_shndx != SHN_XINDEX))
    return false;
  unsigned type = ELF64_ST_TYPE(symbol->st_info);
  if (lt_elf_is_cubin(elf))
    return type == STT_FUNC || type == STT_OBJECT || type == STT_CUDA_OBJECT;
  return (type == STT_FUNC || type == STT_OBJECT) && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
}

size_t lt_elf_symbol_section(const struct lt_elf *elf, size_t index) {
  size_t section = lt_elf_symbol(elf->symbols, index).st_shndx;
  if (section != SHN_XINDEX)
    return section;
  size_t at = index * sizeof(Elf64_Word);
  return lt_bytes_hold(elf->symbol_sections, at, sizeof(Elf64_Word))
             ? lt_bytes_u32(elf->symbol_sections, at)
             : SIZE_MAX;
}

lt_status lt_elf_open_any(struct lt_bytes file, struct lt_elf *elf) {
  *elf = (struct lt_elf){.file = file};
  LT_TRY(read_header(elf));
  LT_TRY(locate_sections(elf));
  LT_TRY(check_segments(elf));
  return read_sections(elf);
}
