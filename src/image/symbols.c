/* Builds a hash table of an ELF image's symbols, and rebinds the symbols that an image imports. */
#include "image/symbols.h"
#include "image/formats/elf_file.h"

#include <stdlib.h>

/* The index is open-addressed and at most half full. A slot holds a position in `all` plus one. */
static uint32_t *find_slot(const struct lt_symbols *symbols, const char *name) {
  size_t mask = symbols->index_size - 1;
  for (size_t at = lt_text_hash(name) & mask;; at = (at + 1) & mask) {
    uint32_t *slot = &symbols->index[at];
    if (*slot == 0 || strcmp(symbols->all[*slot - 1].name, name) == 0)
      return slot;
  }
}

static const unsigned char *find_initial(const struct lt_elf *elf, size_t index,
                                         const Elf64_Sym *symbol) {
  struct lt_bytes contents;
  uint64_t offset = 0;
  if (lt_elf_is_cubin(elf)) {
    Elf64_Shdr section = lt_elf_section(elf, lt_elf_symbol_section(elf, index));
    contents = lt_elf_section_contents(elf, &section);
    offset = symbol->st_value;
  } else {
    contents = lt_elf_contents_at(elf, symbol->st_value);
  }
  bool present = contents.size > 0 && lt_bytes_hold(contents, offset, symbol->st_size);
  return present ? contents.data + offset : NULL;
}

static lt_status add_symbols(const struct lt_elf *elf, struct lt_symbols *symbols) {
  size_t name_budget = elf->symbol_names.size * LT_MAX_NAME_SHARING;
  for (size_t i = 0; i < lt_elf_symbol_count(elf->symbols); i++) {
    Elf64_Sym symbol = lt_elf_symbol(elf->symbols, i);
    const char *name = (const char *)elf->symbol_names.data + symbol.st_name;
    if (!lt_elf_defines(elf, &symbol) || !name[0])
      continue;
    size_t length = strlen(name);
    if (length > name_budget)
      return LT_MALFORMED("the image's symbol names add up to more than %d times its string "
                          "table, which is the limit",
                          LT_MAX_NAME_SHARING);
    name_budget -= length;

    /* Local symbols come first and may share a name; a global one takes the name from them. */
    uint32_t *slot = find_slot(symbols, name);
    if (*slot && ELF64_ST_BIND(symbol.st_info) == STB_LOCAL)
      continue;
    if (!*slot)
      *slot = (uint32_t)++symbols->count;
    symbols->all[*slot - 1] = (struct lt_image_symbol){
        .name = name,
        .is_function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC,
        .value = symbol.st_value,
        .size = symbol.st_size,
        .initial = find_initial(elf, i, &symbol),
    };
  }
  return NULL;
}

_Static_assert(LT_MAX_IMAGE_SIZE / sizeof(Elf64_Sym) < UINT32_MAX, "a slot can hold any position");

static bool has_elf_symbols(enum lt_format format) {
  switch (format) {
  case LT_FORMAT_ELF:
    return true;
  case LT_FORMAT_PTX:
  case LT_FORMAT_BITCODE:
    break;
  }
  return false;
}

lt_status lt_symbols_read(const struct lt_image *image, struct lt_symbols *out) {
  if (image->compression != LT_COMPRESSION_NONE)
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "a compressed image has to be unpacked first");
  struct lt_elf elf;
  size_t most = 0;
  if (has_elf_symbols(image->format)) {
    LT_TRY(lt_elf_open((struct lt_bytes){image->bytes, image->size}, &elf));
    most = lt_elf_symbol_count(elf.symbols);
  }
  if (most == 0) {
    *out = (struct lt_symbols){0};
    return NULL;
  }

  struct lt_symbols symbols = {.index_size = 2};
  while (symbols.index_size < most * 2)
    symbols.index_size *= 2;
  symbols.all = calloc(most, sizeof *symbols.all);
  symbols.index = calloc(symbols.index_size, sizeof *symbols.index);
  lt_status error = symbols.all && symbols.index ? add_symbols(&elf, &symbols) : &lt_no_host_memory;
  if (error)
    lt_symbols_free(&symbols);
  else
    *out = symbols;
  return error;
}

/* The import becomes a local, absolute symbol. The loader uses such a symbol's value as it is,
 * without a lookup, for every kind of relocation. */
bool lt_image_visit_imports(const struct lt_image *image,
                            void (*visit)(const char *name, void *data), void *data) {
  struct lt_elf elf;
  if (image->compression != LT_COMPRESSION_NONE || image->format != LT_FORMAT_ELF ||
      lt_elf_open((struct lt_bytes){image->bytes, image->size}, &elf))
    return false;
  for (size_t i = 0; i < lt_elf_symbol_count(elf.symbols); i++) {
    Elf64_Sym symbol = lt_elf_symbol(elf.symbols, i);
    if (symbol.st_shndx == SHN_UNDEF)
      visit((const char *)elf.symbol_names.data + symbol.st_name, data);
  }
  return true;
}

lt_status lt_image_bind_import(const struct lt_image *image, const struct lt_import *import) {
  struct lt_elf elf;
  LT_TRY(lt_elf_open((struct lt_bytes){image->bytes, image->size}, &elf));
  for (size_t i = 0; i < lt_elf_symbol_count(elf.symbols); i++) {
    Elf64_Sym symbol = lt_elf_symbol(elf.symbols, i);
    if (symbol.st_shndx != SHN_UNDEF ||
        strcmp((const char *)elf.symbol_names.data + symbol.st_name, import->name) != 0)
      continue;
    symbol.st_info = ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE);
    symbol.st_shndx = SHN_ABS;
    symbol.st_value = (uintptr_t)import->function;
    memcpy((unsigned char *)elf.symbols.data + i * sizeof symbol, &symbol, sizeof symbol);
  }
  return NULL;
}

/* Goes backwards, since a file's static symbols come first and may have the same name. */
static bool find_in_table(struct lt_bytes table, struct lt_bytes names, const char *name,
                          uint64_t *offset) {
  for (size_t i = lt_elf_symbol_count(table); i-- > 0;) {
    Elf64_Sym symbol = lt_elf_symbol(table, i);
    unsigned type = ELF64_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
        (type == STT_FUNC || type == STT_OBJECT) &&
        !strcmp((const char *)names.data + symbol.st_name, name)) {
      *offset = symbol.st_value;
      return true;
    }
  }
  return false;
}

bool lt_image_find_definition(const struct lt_image *image, const char *name, uint64_t *offset) {
  struct lt_elf elf;
  return !lt_elf_open((struct lt_bytes){image->bytes, image->size}, &elf) &&
         (find_in_table(elf.symbols, elf.symbol_names, name, offset) ||
          find_in_table(elf.linker_symbols, elf.linker_symbol_names, name, offset));
}

void lt_symbols_free(struct lt_symbols *symbols) {
  free(symbols->all);
  free(symbols->index);
  *symbols = (struct lt_symbols){0};
}

const struct lt_image_symbol *lt_symbols_find(const struct lt_symbols *symbols, const char *name) {
  if (symbols->count == 0)
    return NULL;
  uint32_t slot = *find_slot(symbols, name);
  return slot ? &symbols->all[slot - 1] : NULL;
}
