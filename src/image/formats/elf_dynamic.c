/* Checks a shared object as its loader reads it: through the segments and the dynamic section,
 * without the section table. Loaders trust all of this, and crash where it is wrong. */
#include "image/formats/elf_file.h"

/* Older C libraries lack these. */
enum { TAG_RELRSZ = 35, TAG_RELR = 36 };

/* The values of the dynamic entries; 0 if absent, as no table can start where the header does. */
struct tags {
  uint64_t standard[TAG_RELR + 1];
  uint64_t gnu_hash, versions, needed_versions, defined_versions, flags;
  uint64_t last_name; /* the greatest offset into the string table */
};

static lt_status add_load(struct lt_elf *elf, size_t index, const Elf64_Phdr *segment) {
  if (elf->load_count == LT_MAX_LOADED_SEGMENTS)
    return LT_MALFORMED("the ELF image has more than %d loaded segments, which is the limit",
                        LT_MAX_LOADED_SEGMENTS);
  if (segment->p_filesz > segment->p_memsz || segment->p_memsz > UINT64_MAX - segment->p_vaddr)
    return LT_ELF_CORRUPT("segment %zu puts %" PRIu64 " bytes into %" PRIu64 " at %#" PRIx64, index,
                          segment->p_filesz, segment->p_memsz, segment->p_vaddr);
  if (elf->load_count > 0) {
    const struct lt_elf_load *previous = &elf->loads[elf->load_count - 1];
    if (segment->p_vaddr < previous->address + previous->memory_size)
      return LT_ELF_CORRUPT("segment %zu starts before the previous one ends", index);
  }
  size_t offset = segment->p_filesz ? segment->p_offset : 0;
  elf->loads[elf->load_count++] = (struct lt_elf_load){
      segment->p_vaddr, segment->p_memsz, lt_bytes_slice(elf->file, offset, segment->p_filesz)};
  return NULL;
}

struct lt_bytes lt_elf_contents_at(const struct lt_elf *elf, uint64_t address) {
  for (size_t i = 0; i < elf->load_count; i++) {
    const struct lt_elf_load *load = &elf->loads[i];
    if (address >= load->address && address - load->address < load->contents.size)
      return lt_bytes_from(load->contents, address - load->address);
  }
  return lt_bytes_slice(elf->file, 0, 0);
}

static bool is_loaded(const struct lt_elf *elf, uint64_t address, uint64_t size) {
  for (size_t i = 0; i < elf->load_count; i++) {
    const struct lt_elf_load *load = &elf->loads[i];
    if (address >= load->address && size <= load->memory_size &&
        address - load->address <= load->memory_size - size)
      return true;
  }
  return false;
}

static lt_status require(const struct lt_elf *elf, uint64_t address, uint64_t size,
                         const char *what) {
  if (size <= lt_elf_contents_at(elf, address).size)
    return NULL;
  return LT_ELF_CORRUPT("its %s (%" PRIu64 " bytes at %#" PRIx64 ") is outside the loaded segments",
                        what, size, address);
}

static lt_status read_segments(struct lt_elf *elf, struct lt_bytes *dynamic_out) {
  Elf64_Phdr dynamic = {0};
  for (size_t i = 0; i < elf->segment_count; i++) {
    Elf64_Phdr segment = lt_elf_segment(elf, i);
    if (segment.p_type == PT_LOAD)
      LT_TRY(add_load(elf, i, &segment));
    else if (segment.p_type == PT_DYNAMIC)
      dynamic = segment;
  }
  if (elf->load_count == 0)
    return LT_MALFORMED("the ELF image has no loadable segment");
  if (dynamic.p_filesz == 0)
    return LT_MALFORMED("the ELF image has no dynamic section; link it with -shared");
  LT_TRY(require(elf, dynamic.p_vaddr, dynamic.p_filesz, "dynamic section"));
  *dynamic_out = lt_bytes_slice(lt_elf_contents_at(elf, dynamic.p_vaddr), 0, dynamic.p_filesz);
  return NULL;
}

static void note_tag(struct tags *tags, uint64_t tag, uint64_t value) {
  switch (tag) {
  case DT_NEEDED:
  case DT_SONAME:
  case DT_RPATH:
  case DT_RUNPATH:
  case DT_AUXILIARY:
  case DT_FILTER:
    tags->last_name = lt_max(tags->last_name, value);
    break;
  case DT_GNU_HASH:
    tags->gnu_hash = value;
    break;
  case DT_VERSYM:
    tags->versions = value;
    break;
  case DT_VERNEED:
    tags->needed_versions = value;
    break;
  case DT_VERDEF:
    tags->defined_versions = value;
    break;
  case DT_FLAGS_1:
    tags->flags = value;
    break;
  default:
    if (tag < LT_COUNT(tags->standard))
      tags->standard[tag] = value;
  }
}

static lt_status read_tags(struct lt_bytes dynamic, struct tags *tags) {
  for (size_t at = 0; lt_bytes_hold(dynamic, at, sizeof(Elf64_Dyn)); at += sizeof(Elf64_Dyn)) {
    uint64_t tag = lt_bytes_u64(dynamic, at);
    if (tag == DT_NULL)
      return NULL;
    note_tag(tags, tag, lt_bytes_u64(dynamic, at + offsetof(Elf64_Dyn, d_un)));
  }
  return LT_ELF_CORRUPT("its dynamic section has no final entry");
}

static lt_status check_tables(const struct lt_elf *elf, const struct tags *tags) {
  const uint64_t *value = tags->standard;
  const struct {
    uint64_t address, size;
    const char *name;
  } tables[] = {
      {value[DT_STRTAB], value[DT_STRSZ], "dynamic string table"},
      {value[DT_RELA], value[DT_RELASZ], "relocation table"},
      {value[DT_REL], value[DT_RELSZ], "relocation table"},
      {value[TAG_RELR], value[TAG_RELRSZ], "packed relocation table"},
      {value[DT_JMPREL], value[DT_PLTRELSZ], "table of call relocations"},
      {value[DT_INIT_ARRAY], value[DT_INIT_ARRAYSZ], "list of constructors"},
      {value[DT_FINI_ARRAY], value[DT_FINI_ARRAYSZ], "list of destructors"},
      {value[DT_INIT], 1, "initialisation function"},
      {value[DT_FINI], 1, "finalisation function"},
      {tags->needed_versions, sizeof(Elf64_Verneed), "list of needed versions"},
      {tags->defined_versions, sizeof(Elf64_Verdef), "list of defined versions"},
  };
  for (size_t i = 0; i < LT_COUNT(tables); i++)
    if (tables[i].address)
      LT_TRY(require(elf, tables[i].address, tables[i].size, tables[i].name));
  return NULL;
}

/* The dynamic section does not say how many symbols there are; only the hash tables imply it. */
static lt_status count_by_hash(const struct lt_elf *elf, uint64_t address, size_t *out) {
  LT_TRY(require(elf, address, 8, "hash table"));
  struct lt_bytes table = lt_elf_contents_at(elf, address);
  size_t buckets = lt_bytes_u32(table, 0), count = lt_bytes_u32(table, 4);
  size_t size = 8 + (buckets + count) * 4;
  LT_TRY(require(elf, address, size, "hash table"));
  for (size_t at = 8; at < size; at += 4) {
    uint32_t symbol = lt_bytes_u32(table, at);
    if (symbol != 0 && symbol >= count)
      return LT_ELF_CORRUPT("its hash table refers to symbol %u of %zu", symbol, count);
  }
  *out = count;
  return NULL;
}

static lt_status count_by_gnu_hash(const struct lt_elf *elf, uint64_t address, size_t *out) {
  LT_TRY(require(elf, address, 16, "GNU hash table"));
  struct lt_bytes table = lt_elf_contents_at(elf, address);
  size_t buckets = lt_bytes_u32(table, 0), first = lt_bytes_u32(table, 4);
  size_t filter_words = lt_bytes_u32(table, 8);
  if (filter_words == 0 || (filter_words & (filter_words - 1)) != 0)
    return LT_ELF_CORRUPT("its GNU hash table has a filter of %zu words", filter_words);
  size_t buckets_at = 16 + filter_words * 8, chains_at = buckets_at + buckets * 4;
  LT_TRY(require(elf, address, chains_at, "GNU hash table"));

  size_t last = 0;
  for (size_t at = buckets_at; at < chains_at; at += 4) {
    size_t symbol = lt_bytes_u32(table, at);
    if (symbol != 0 && symbol < first)
      return LT_ELF_CORRUPT("its GNU hash table starts at symbol %zu, but refers to %zu", first,
                            symbol);
    last = lt_max(last, symbol);
  }
  if (last == 0) {
    *out = first;
    return NULL;
  }
  /* The chain that starts last ends, with an odd word, at the last symbol. */
  for (size_t at = chains_at + (last - first) * 4; lt_bytes_hold(table, at, 4); at += 4, last++) {
    if (lt_bytes_u32(table, at) & 1) {
      *out = last + 1;
      return NULL;
    }
  }
  return LT_ELF_CORRUPT("a chain of its GNU hash table has no end");
}

static lt_status read_symbols(struct lt_elf *elf, const struct tags *tags) {
  const uint64_t *value = tags->standard;
  if (!value[DT_SYMTAB] || !value[DT_STRTAB])
    return LT_ELF_CORRUPT("its dynamic section lacks a symbol or string table");
  size_t count = 0, gnu_count = 0;
  if (value[DT_HASH])
    LT_TRY(count_by_hash(elf, value[DT_HASH], &count));
  if (tags->gnu_hash)
    LT_TRY(count_by_gnu_hash(elf, tags->gnu_hash, &gnu_count));
  count = lt_max(count, gnu_count);

  size_t size = count * sizeof(Elf64_Sym);
  LT_TRY(require(elf, value[DT_SYMTAB], size, "dynamic symbol table"));
  if (tags->versions)
    LT_TRY(require(elf, tags->versions, count * sizeof(Elf64_Versym), "table of symbol versions"));
  elf->symbols = lt_bytes_slice(lt_elf_contents_at(elf, value[DT_SYMTAB]), 0, size);
  elf->symbol_names = lt_bytes_slice(lt_elf_contents_at(elf, value[DT_STRTAB]), 0, value[DT_STRSZ]);
  LT_TRY(lt_elf_check_symbol_names(elf->symbols, elf->symbol_names));
  if (tags->last_name >= elf->symbol_names.size)
    return LT_ELF_CORRUPT("a library name is at byte %" PRIu64 " of a string table of %zu",
                          tags->last_name, elf->symbol_names.size);

  for (size_t i = 0; i < count; i++) {
    Elf64_Sym symbol = lt_elf_symbol(elf->symbols, i);
    if (lt_elf_defines(elf, &symbol) && symbol.st_size > 0 &&
        !is_loaded(elf, symbol.st_value, symbol.st_size))
      return LT_ELF_CORRUPT("symbol %zu (%" PRIu64 " bytes at %#" PRIx64
                            ") is outside the loaded segments",
                            i, symbol.st_size, symbol.st_value);
  }
  return NULL;
}

static lt_status check_relocations(const struct lt_elf *elf, const struct tags *tags,
                                   unsigned table_tag, unsigned size_tag) {
  if (!tags->standard[table_tag])
    return NULL;
  struct lt_bytes table = lt_elf_contents_at(elf, tags->standard[table_tag]);
  /* A GNU hash table with no definitions leaves undefined symbols uncounted. */
  size_t symbols = lt_elf_symbol_count(lt_elf_contents_at(elf, tags->standard[DT_SYMTAB]));
  for (size_t i = 0; i < tags->standard[size_tag] / sizeof(Elf64_Rela); i++) {
    Elf64_Rela entry;
    memcpy(&entry, table.data + i * sizeof entry, sizeof entry);
    if (ELF64_R_TYPE(entry.r_info) == 0)
      continue;
    if (!is_loaded(elf, entry.r_offset, sizeof(uint32_t)))
      return LT_ELF_CORRUPT("relocation %zu writes to %#" PRIx64 ", outside the loaded segments", i,
                            entry.r_offset);
    if (ELF64_R_SYM(entry.r_info) >= symbols)
      return LT_ELF_CORRUPT("relocation %zu refers to symbol %" PRIu64 ", which does not exist", i,
                            ELF64_R_SYM(entry.r_info));
  }
  return NULL;
}

lt_status lt_elf_open_dynamic(struct lt_elf *elf) {
  struct lt_bytes dynamic = {0};
  struct tags tags = {0};
  LT_TRY(read_segments(elf, &dynamic));
  LT_TRY(read_tags(dynamic, &tags));
  if (tags.flags & DF_1_PIE)
    return LT_MALFORMED("the ELF image is a position-independent executable; link it with -shared");
  LT_TRY(check_tables(elf, &tags));
  LT_TRY(read_symbols(elf, &tags));
  LT_TRY(check_relocations(elf, &tags, DT_RELA, DT_RELASZ));
  return check_relocations(elf, &tags, DT_JMPREL, DT_PLTRELSZ);
}
