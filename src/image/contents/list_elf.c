/* Lists the kernels and globals of an ELF image, linked or not. */
#include "image/contents/internal.h"

#include "image/amd_kernels.h"

enum { STO_CUDA_ENTRY = 0x10 };

/* In a cubin, shared memory and parameters have symbols too, so a global is known by
 * its section. */
static bool is_cubin_global(const struct lt_elf *elf, size_t index) {
  Elf64_Shdr section = lt_elf_section(elf, lt_elf_symbol_section(elf, index));
  const char *name = (const char *)elf->section_names.data + section.sh_name;
  return !strcmp(name, ".nv.global") || !strcmp(name, ".nv.global.init") ||
         !strcmp(name, ".nv.constant3");
}

/* If the symbol stands for a kernel, makes *name the kernel's name. */
static bool is_kernel(const struct lt_elf *elf, const Elf64_Sym *symbol, struct lt_bytes *name) {
  bool is_function = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
  switch (lt_elf_family(elf)) {
  case LT_FAMILY_NVIDIA:
    return is_function && symbol->st_other & STO_CUDA_ENTRY;
  case LT_FAMILY_AMD:
    if (is_function || !lt_bytes_end_with(*name, LT_AMD_DESCRIPTOR_SUFFIX))
      return false;
    name->size -= strlen(LT_AMD_DESCRIPTOR_SUFFIX);
    return true;
  case LT_FAMILY_CPU: /* lt_listing_add knows these kernels by their names */
  case LT_FAMILY_UNKNOWN:
    break;
  }
  return false;
}

static lt_status add_symbol(struct lt_listing *listing, const struct lt_elf *elf, size_t index) {
  Elf64_Sym symbol = lt_elf_symbol(elf->symbols, index);
  bool is_cubin = lt_elf_is_cubin(elf), is_function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
  /* A name is measured only if it will count against the listing's budget. */
  if (!lt_elf_defines(elf, &symbol) || (is_cubin && !is_function && !is_cubin_global(elf, index)))
    return NULL;
  struct lt_bytes name = lt_bytes_of((const char *)elf->symbol_names.data + symbol.st_name);
  if (is_kernel(elf, &symbol, &name))
    return lt_listing_add(listing, name, LT_LISTED_KERNEL, 0);
  return is_function ? lt_listing_add(listing, name, LT_LISTED_FUNCTION, 0)
                     : lt_listing_add(listing, name, LT_LISTED_GLOBAL, symbol.st_size);
}

/* An object has no dynamic symbols yet. */
static void take_static_symbols(struct lt_elf *elf) {
  for (size_t i = 0; i < elf->section_count; i++) {
    Elf64_Shdr section = lt_elf_section(elf, i), names = lt_elf_section(elf, section.sh_link);
    if (section.sh_type == SHT_SYMTAB) {
      elf->symbols = lt_elf_section_contents(elf, &section);
      elf->symbol_names = lt_elf_section_contents(elf, &names);
    }
  }
}

lt_status lt_elf_list(struct lt_listing *listing, struct lt_bytes bytes) {
  struct lt_elf elf;
  LT_TRY(lt_elf_open_any(bytes, &elf));
  if (elf.header.e_type == ET_REL && !lt_elf_is_cubin(&elf))
    take_static_symbols(&elf);
  else
    LT_TRY(lt_elf_open(bytes, &elf));
  for (size_t i = 0; i < lt_elf_symbol_count(elf.symbols); i++)
    LT_TRY(add_symbol(listing, &elf, i));
  return NULL;
}
