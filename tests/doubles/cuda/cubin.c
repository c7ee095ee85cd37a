/* Implements cubin.h, by reading a cubin's ELF sections and a fatbin's list of members. */
#include "cubin.h"

#include "support.h"

#include <elf.h>
#include <string.h>

enum {
  SYMBOL_IS_KERNEL = 0x10, /* In st_other. */
  SYMBOL_CUDA_OBJECT = 13,
  RECORD_HAS_PAYLOAD = 4,
  COMPAT_ARCH_SPECIFIC = 0x09,
  INFO_MAX_THREADS = 0x05,
  INFO_PARAMETER = 0x17,
};

/* Images need not be aligned, so every field is copied out. */
static uint64_t field(const void *base, uint64_t offset, size_t size) {
  uint64_t value = 0;
  memcpy(&value, (const char *)base + offset, size);
  return value;
}

static Elf64_Ehdr header_of(const void *cubin) {
  Elf64_Ehdr header;
  memcpy(&header, cubin, sizeof header);
  return header;
}

static Elf64_Shdr section_at(const void *cubin, unsigned index) {
  Elf64_Shdr section;
  memcpy(&section, (const char *)cubin + header_of(cubin).e_shoff + index * sizeof section,
         sizeof section);
  return section;
}

static const char *string_at(const void *cubin, unsigned table, uint64_t offset) {
  return (const char *)cubin + section_at(cubin, table).sh_offset + offset;
}

static const char *section_name(const void *cubin, unsigned index) {
  return string_at(cubin, header_of(cubin).e_shstrndx, section_at(cubin, index).sh_name);
}

/* Returns the section whose name is `prefix` followed by `rest`, or an empty section. */
static Elf64_Shdr find_section(const void *cubin, const char *prefix, const char *rest) {
  size_t length = strlen(prefix);
  for (unsigned i = 1; i < header_of(cubin).e_shnum; i++) {
    const char *name = section_name(cubin, i);
    if (strncmp(name, prefix, length) == 0 && strcmp(name + length, rest) == 0)
      return section_at(cubin, i);
  }
  return (Elf64_Shdr){0};
}

/* .nv.info and .nv.compat hold records: u8 form, u8 attribute, u16 value or payload size. */
static const unsigned char *next_record(const void *cubin, Elf64_Shdr *rest, unsigned attribute) {
  while (rest->sh_size >= 4) {
    const unsigned char *record = (const unsigned char *)cubin + rest->sh_offset;
    uint64_t size = 4 + (record[0] == RECORD_HAS_PAYLOAD ? field(record, 2, 2) : 0);
    if (size > rest->sh_size)
      break;
    rest->sh_offset += size;
    rest->sh_size -= size;
    if (record[1] == attribute)
      return record;
  }
  return NULL;
}

bool is_elf(const void *image) { return strncmp(image, ELFMAG, SELFMAG) == 0; }
bool is_fatbin(const void *image) { return strncmp(image, "\x50\xed\x55\xba", 4) == 0; }

bool cubin_architecture(const void *cubin, architecture *out) {
  Elf64_Ehdr header = header_of(cubin);
  unsigned version = header.e_ident[EI_ABIVERSION];
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA ||
      header.e_shentsize != sizeof(Elf64_Shdr) || header.e_shstrndx >= header.e_shnum ||
      (version != 7 && version != 8))
    return false;
  if (version == 7) {
    *out = (architecture){(int)(header.e_flags & 0xff), header.e_flags & 0x800 ? 'a' : 0};
    return true;
  }
  Elf64_Shdr compat = find_section(cubin, ".nv.compat", "");
  const unsigned char *record = next_record(cubin, &compat, COMPAT_ARCH_SPECIFIC);
  bool specific = (header.e_flags & 8) || (record && record[2]);
  *out = (architecture){(int)(header.e_flags >> 8 & 0xff), specific ? 'a' : 0};
  return true;
}

static bool is_tegra(int sm) { return sm == 53 || sm == 62 || sm == 72 || sm == 87; }

bool cubin_suits(architecture built_for, int device_sm) {
  if (built_for.suffix == 'a' || is_tegra(built_for.sm) || is_tegra(device_sm))
    return built_for.sm == device_sm;
  return built_for.sm / 10 == device_sm / 10 && built_for.sm <= device_sm;
}

bool ptx_suits(architecture written_for, int device_sm) {
  return written_for.suffix ? cubin_suits(written_for, device_sm) : written_for.sm <= device_sm;
}

/* ptxas -lineinfo stores its input with a zero byte for each line end. After nvlink there is one
 * such section for each object, with a number appended to its name. */
char *cubin_ptx(const void *cubin, unsigned nth) {
  static const char prefix[] = ".nv_debug_ptx_txt";
  for (unsigned i = 1; i < header_of(cubin).e_shnum; i++) {
    if (strncmp(section_name(cubin, i), prefix, sizeof prefix - 1) != 0 || nth--)
      continue;
    Elf64_Shdr section = section_at(cubin, i);
    char *text = must_allocate(section.sh_size + 1);
    memcpy(text, (const char *)cubin + section.sh_offset, section.sh_size);
    for (size_t at = 0; at < section.sh_size; at++)
      if (!text[at])
        text[at] = '\n';
    return text;
  }
  return NULL;
}

/* Advances to the next defined symbol in the table. Returns its name, or null after the last. */
static const char *next_symbol(const void *cubin, Elf64_Shdr *rest, Elf64_Sym *out) {
  while (rest->sh_size >= sizeof *out) {
    memcpy(out, (const char *)cubin + rest->sh_offset, sizeof *out);
    rest->sh_offset += sizeof *out;
    rest->sh_size -= sizeof *out;
    if (out->st_shndx != SHN_UNDEF && out->st_shndx < header_of(cubin).e_shnum)
      return string_at(cubin, rest->sh_link, out->st_name);
  }
  return NULL;
}

bool cubin_defines(const void *cubin, const char *name) {
  Elf64_Shdr table = find_section(cubin, ".symtab", "");
  Elf64_Sym symbol;
  for (const char *each; (each = next_symbol(cubin, &table, &symbol));)
    if (strcmp(each, name) == 0)
      return true;
  return false;
}

uint32_t cubin_needs(const void *cubin, const char *name, cubin_need need) {
  Elf64_Shdr table = find_section(cubin, ".symtab", ""), rest = find_section(cubin, ".nv.info", "");
  for (const unsigned char *record; (record = next_record(cubin, &rest, need));) {
    uint64_t symbol = table.sh_offset + field(record, 4, 4) * sizeof(Elf64_Sym);
    if (strcmp(string_at(cubin, table.sh_link, field(cubin, symbol, 4)), name) == 0)
      return (uint32_t)field(record, 8, 4);
  }
  return 0;
}

static void declare_kernel(const void *cubin, const char *name, ptx_program *program) {
  ptx_signature *signature = &ptx_declare(program, name, PTX_KERNEL)->signature;
  const Elf64_Shdr info = find_section(cubin, ".nv.info.", name);
  Elf64_Shdr rest = info;
  while (next_record(cubin, &rest, INFO_PARAMETER))
    signature->parameter_count++;
  signature->parameters = ptx_allocate(program, signature->parameter_count * sizeof(ptx_slot));
  rest = info;
  for (const unsigned char *record; (record = next_record(cubin, &rest, INFO_PARAMETER));) {
    uint64_t ordinal = field(record, 8, 2);
    if (ordinal < signature->parameter_count)
      signature->parameters[ordinal] =
          (ptx_slot){(uint32_t)field(record, 10, 2), (uint32_t)field(record, 12, 4) >> 18};
  }
  rest = info;
  const unsigned char *limit = next_record(cubin, &rest, INFO_MAX_THREADS);
  if (limit)
    signature->max_threads =
        (uint32_t)(field(limit, 4, 4) * field(limit, 8, 4) * field(limit, 12, 4));
}

static void declare_variable(const void *cubin, const char *name, const Elf64_Sym *symbol,
                             ptx_program *program) {
  const char *home = section_name(cubin, symbol->st_shndx);
  bool has_contents = strcmp(home, ".nv.global.init") == 0 || strcmp(home, ".nv.constant3") == 0;
  if (!has_contents && strcmp(home, ".nv.global") != 0)
    return;
  ptx_symbol *variable = ptx_declare(program, name, PTX_GLOBAL);
  variable->size = symbol->st_size;
  if (has_contents)
    variable->initial = memcpy(ptx_allocate(program, symbol->st_size),
                               (const char *)cubin + section_at(cubin, symbol->st_shndx).sh_offset +
                                   symbol->st_value,
                               symbol->st_size);
}

void cubin_declare_symbols(const void *cubin, ptx_program *program) {
  Elf64_Shdr table = find_section(cubin, ".symtab", "");
  Elf64_Sym symbol;
  for (const char *name; (name = next_symbol(cubin, &table, &symbol));) {
    unsigned type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && (symbol.st_other & SYMBOL_IS_KERNEL))
      declare_kernel(cubin, name, program);
    else if (type == STT_OBJECT || type == SYMBOL_CUDA_OBJECT)
      declare_variable(cubin, name, &symbol, program);
  }
}

const void *fatbin_choose(const void *fatbin, int device_sm) {
  enum { KIND_CUBIN = 2, COMPRESSED = 0xa000, SUFFIX_A = 0x100000, SUFFIX_F = 0x200000 };
  const char *member = (const char *)fatbin + field(fatbin, 6, 2), *best = NULL;
  const char *end = member + field(fatbin, 8, 8);
  int best_rank = 0;
  for (; member < end && field(member, 4, 4); member += field(member, 4, 4) + field(member, 8, 8)) {
    uint64_t flags = field(member, 40, 8);
    architecture target = {(int)field(member, 28, 4), 0};
    if (flags & (SUFFIX_A | SUFFIX_F))
      target.suffix = flags & SUFFIX_A ? 'a' : 'f';
    bool is_cubin = field(member, 0, 2) == KIND_CUBIN;
    int rank = target.sm + (is_cubin ? 1000 : 0);
    if (rank > best_rank && (is_cubin ? cubin_suits : ptx_suits)(target, device_sm)) {
      best = member;
      best_rank = rank;
    }
  }
  if (best && (field(best, 40, 8) & COMPRESSED))
    die("compressed fatbins are not modelled");
  return best ? best + field(best, 4, 4) : NULL;
}
