/* Tests the ELF reader on shared objects, AMD code objects and cubins, valid and damaged. */
#include "image/checks.h"
#include "image/limits.h"

#include <stdio.h>
#include <stdlib.h>

/* Each makes one change to a valid image. */
#define assert_shared_refused(member, value, cause)          \
  do {                                                       \
    struct shared_object so = make_shared_object(EM_X86_64); \
    so.member = (value);                                     \
    assert_refused(BLOB(so), cause);                         \
  } while (0)
#define assert_cubin_refused(member, value, cause)  \
  do {                                              \
    struct cubin cubin = make_cubin(8, 0x06005a04); \
    cubin.member = (value);                         \
    assert_refused(BLOB(cubin), cause);             \
  } while (0)

static struct blob host(uint16_t machine) {
  struct shared_object so = make_shared_object(machine);
  return BLOB(so);
}

static struct blob amd(uint32_t flags) {
  struct shared_object so = make_code_object(flags);
  return BLOB(so);
}

static struct blob nvidia(unsigned abi_version, uint32_t flags) {
  struct cubin cubin = make_cubin(abi_version, flags);
  return BLOB(cubin);
}

static void assert_symbols_in(struct blob blob) {
  struct lt_image image = parse_one(blob.data, blob.size);
  assert_usual_symbols(&image);
}

TEST(targets_come_from_the_header) {
  assert_holds(host(EM_X86_64), "x86_64 ELF");
  assert_holds(host(EM_AARCH64), "aarch64 ELF");
  assert_holds(amd(0x53f), "gfx90a code object");
  assert_holds(amd(0xb3f), "gfx90a:sramecc-:xnack+ code object");
  assert_holds(amd(0x01000054), "gfx11-generic code object");
  assert_holds(amd(0xf0), "amdgcn-0xf0 code object");
  assert_holds(nvidia(7, 0x005a055a), "sm_90 cubin");
  assert_holds(nvidia(7, 0x005a0d5a), "sm_90a cubin");
  assert_holds(nvidia(8, 0x06006402), "sm_100 cubin");
  assert_holds(nvidia(8, 0x0600640a), "sm_100a cubin");
}

TEST(cuda_13_keeps_the_suffix_in_a_section) {
  struct cubin cubin = make_cubin(8, 0x06005a04);
  assert_holds(BLOB(cubin), "sm_90 cubin");
  cubin.compat[14] = 1;
  assert_holds(BLOB(cubin), "sm_90a cubin");
}

TEST(each_unusable_kind_has_its_own_cause) {
  assert_shared_refused(header.e_ident[EI_CLASS], ELFCLASS32, "32-bit");
  assert_shared_refused(header.e_ident[EI_DATA], ELFDATA2MSB, "big-endian");
  assert_shared_refused(header.e_ident[EI_VERSION], 9, "version 9");
  assert_shared_refused(header.e_machine, 243, "machine 243");
  assert_shared_refused(header.e_type, ET_REL, "relocatable object");
  assert_shared_refused(header.e_type, ET_EXEC, "is an executable");
  assert_shared_refused(header.e_type, ET_CORE, "type 4");
  assert_shared_refused(dynamic[TAG_SPARE], ((Elf64_Dyn){DT_FLAGS_1, {DF_1_PIE}}),
                        "position-independent executable");
  assert_cubin_refused(header.e_type, ET_CORE, "type 4");
  assert_cubin_refused(header.e_flags, 0, "names no GPU");
  assert_cubin_refused(header.e_ident[EI_ABIVERSION], 9, "ABI version 9");
  assert_refused(blob_with(amd(0x53f), EI_ABIVERSION, 1, 2), "code object version 4");
  assert_refused(blob_with(amd(0x53f), EI_ABIVERSION, 1, 5), "code object version 7");
  assert_refused(blob_with(amd(0x53f), EI_OSABI, 1, 65), "not HSA");
  assert_refused(blob_with(amd(0x53f), offsetof(Elf64_Ehdr, e_shoff), 8, 0), "no section table");
  assert_refused(amd(0), "names no processor");
}

TEST(truncation_is_described_with_numbers) {
  struct blob blob = make_plain_cubin(90);
  char cause[128];
  snprintf(cause, sizeof cause,
           "the ELF image is cut short: its section table ends at byte %zu, but there are only 64",
           blob.size);
  blob.size = 64;
  assert_refused(blob, cause);
}

TEST(sections_are_checked) {
  assert_cubin_refused(header.e_shoff, UINT64_MAX - 8, "impossible size");
  assert_cubin_refused(header.e_shentsize, 40, "40 bytes, not 64");
  assert_cubin_refused(header.e_shnum, 0, "section table is empty");
  assert_cubin_refused(header.e_shstrndx, 99, "names in section 99");
  assert_cubin_refused(header.e_shstrndx, CUBIN_DATA, "not a string table");
  assert_cubin_refused(names[39], 'x', "ends in a NUL");
  assert_cubin_refused(sections[CUBIN_DATA].sh_size, 5000, "section 3: the ELF image is cut short");
  assert_cubin_refused(sections[CUBIN_DATA].sh_name, 40, "name of section 3");
  assert_cubin_refused(sections[CUBIN_DATA].sh_link, 6, "refers to section 6");
  assert_cubin_refused(sections[CUBIN_DATA].sh_type, SHT_SYMTAB, "second symbol table");
  assert_cubin_refused(sections[CUBIN_SYMBOLS].sh_entsize, 0, "entries of 0");
  assert_cubin_refused(symbols[1].st_name, 40, "name of symbol 1");
  assert_cubin_refused(symbols[1].st_shndx, CUBIN_SECTIONS, "symbol 1 is in none");
  assert_cubin_refused(symbols[1].st_shndx, SHN_XINDEX, "symbol 1 is in none");
}

TEST(what_a_loader_follows_is_checked) {
  assert_shared_refused(header.e_phnum, 500, "program header table ends at");
  assert_shared_refused(header.e_phentsize, 32, "32 bytes, not 56");
  assert_shared_refused(load.p_filesz, 5000, "segment 0: the ELF image is cut short");
  assert_shared_refused(load.p_memsz, 8, "into 8");
  assert_shared_refused(load.p_type, PT_NULL, "no loadable segment");
  assert_shared_refused(dynamic_segment.p_type, PT_LOAD, "before the previous one ends");
  assert_shared_refused(dynamic_segment.p_type, PT_NULL, "no dynamic section");
  assert_shared_refused(dynamic_segment.p_vaddr, 8, "its dynamic section (");
  assert_shared_refused(dynamic[TAG_NULL].d_tag, DT_DEBUG, "no final entry");
  assert_shared_refused(dynamic[TAG_SYMTAB].d_tag, DT_DEBUG, "lacks a symbol or string table");
  assert_shared_refused(dynamic[TAG_SYMTAB].d_un.d_ptr, 8, "its dynamic symbol table (");
  assert_shared_refused(dynamic[TAG_STRSZ].d_un.d_val, 5000, "its dynamic string table (");
  assert_shared_refused(dynamic[TAG_STRSZ].d_un.d_val, 3, "do not end in a NUL");
  assert_shared_refused(dynamic[TAG_RELASZ].d_un.d_val, UINT64_MAX, "its relocation table (");
  assert_shared_refused(dynamic[TAG_SPARE], ((Elf64_Dyn){DT_NEEDED, {32}}), "a library name");
  assert_shared_refused(dynamic[TAG_SPARE], ((Elf64_Dyn){DT_INIT, {8}}), "initialisation function");
  assert_shared_refused(dynamic[TAG_SPARE], ((Elf64_Dyn){DT_HASH, {8}}), "its hash table (");
  assert_shared_refused(gnu_hash[0], 5000, "its GNU hash table (");
  assert_shared_refused(gnu_hash[2], 3, "filter of 3 words");
  assert_shared_refused(gnu_hash[6], 1, "but refers to 1");
  assert_shared_refused(gnu_hash[6], 5000, "has no end");
  assert_shared_refused(symbols[4].st_size, SHARED_BSS + 1, "symbol 4 (");
  assert_shared_refused(relocation.r_offset, 8, "relocation 0 writes to 0x8");
  assert_shared_refused(relocation.r_info, ELF64_R_INFO(5000, 1), "symbol 5000");
}

TEST(loaded_segments_are_limited) {
  struct shared_object so = make_shared_object(EM_X86_64);
  so.header.e_phoff = sizeof so;
  so.header.e_phnum = LT_MAX_LOADED_SEGMENTS + 1;
  struct blob blob = BLOB(so);
  for (unsigned i = 0; i < so.header.e_phnum; i++, so.load.p_vaddr += 0x1000)
    blob_append(&blob, &so.load, sizeof so.load);
  assert_refused(blob, "more than 64 loaded segments");
}

TEST(symbols_are_found_in_every_kind) {
  assert_symbols_in(host(EM_X86_64));
  assert_symbols_in(amd(0x53f));
  assert_symbols_in(make_plain_cubin(90));
}

TEST(symbols_are_found_without_sections_through_either_hash_table) {
  struct shared_object so = make_shared_object(EM_X86_64);
  so.header.e_shoff = so.header.e_shnum = so.header.e_shstrndx = 0;
  size_t size = offsetof(struct shared_object, sections);
  assert_symbols_in(blob_of(&so, size));
  assert_robust(blob_of(&so, size));
  so.dynamic[TAG_HASH] = (Elf64_Dyn){DT_HASH, {SHARED_BASE + offsetof(struct shared_object, hash)}};
  assert_symbols_in(blob_of(&so, size));
  assert_robust(blob_of(&so, size));
  so.hash[2] = 5;
  assert_refused(blob_of(&so, size), "symbol 5 of 5");
}

TEST(a_global_symbol_hides_a_local_one) {
  struct cubin cubin = make_cubin(8, 0x06005a04);
  cubin.symbols[1].st_name = cubin.symbols[3].st_name;
  struct lt_image image = parse_one(&cubin, sizeof cubin);
  struct lt_symbols symbols = {0};
  assert_ok(lt_symbols_read(&image, &symbols));
  const struct lt_image_symbol *kernel = lt_symbols_find(&symbols, "kernel");
  assert_true(kernel && kernel->is_function);
  assert_int_equal(symbols.count, 2);
  lt_symbols_free(&symbols);
}

TEST(names_that_share_too_much_are_refused) {
  struct cubin cubin = make_cubin(8, 0x06005a04);
  enum { COUNT = 2 * LT_MAX_NAME_SHARING };
  memset(cubin.names, 'x', sizeof cubin.names - 1);
  cubin.sections[CUBIN_SYMBOLS].sh_offset = sizeof cubin;
  cubin.sections[CUBIN_SYMBOLS].sh_size = COUNT * sizeof(Elf64_Sym);
  struct blob blob = BLOB(cubin);
  for (unsigned i = 0; i < COUNT; i++)
    blob_append(&blob, &cubin.symbols[3], sizeof(Elf64_Sym));
  struct lt_image image = parse_one(blob.data, blob.size);
  struct lt_symbols symbols;
  assert_error(lt_symbols_read(&image, &symbols), LT_ERR_INVALID_BINARY, "which is the limit");
}

TEST(section_numbers_may_exceed_16_bits) {
  enum { COUNT = 70000, NAMES = COUNT - 1, DATA = COUNT - 2, INDEXES = COUNT - 3 };
  static struct large {
    struct cubin cubin;
    uint32_t indexes[4];
    Elf64_Shdr sections[COUNT];
  } large;
  large.cubin = make_cubin(8, 0x06005a04);
  memcpy(large.sections, large.cubin.sections, sizeof large.cubin.sections);
  large.cubin.header.e_shoff = offsetof(struct large, sections);
  large.cubin.header.e_shnum = 0;
  large.cubin.header.e_shstrndx = SHN_XINDEX;
  large.sections[0] = (Elf64_Shdr){.sh_size = COUNT, .sh_link = NAMES};
  large.sections[NAMES] = large.sections[CUBIN_NAMES];
  large.sections[DATA] = large.sections[CUBIN_DATA];
  large.sections[INDEXES] = (Elf64_Shdr){.sh_type = SHT_SYMTAB_SHNDX,
                                         .sh_offset = offsetof(struct large, indexes),
                                         .sh_size = sizeof large.indexes,
                                         .sh_link = CUBIN_SYMBOLS};
  large.cubin.symbols[1].st_shndx = SHN_XINDEX;
  large.indexes[1] = DATA;
  struct lt_image image = parse_one(&large, sizeof large);
  assert_usual_symbols(&image);
  assert_contains(describe(&large, sizeof large - 1), "cut short");
  large.sections[0].sh_size = (uint64_t)1 << 58;
  assert_contains(describe(&large, sizeof large), "impossible size");
}

TEST(damage_is_harmless) {
  assert_robust(host(EM_AARCH64));
  assert_robust(amd(0x53f));
  assert_robust(make_plain_cubin(90));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(targets_come_from_the_header),
      cmocka_unit_test(cuda_13_keeps_the_suffix_in_a_section),
      cmocka_unit_test(each_unusable_kind_has_its_own_cause),
      cmocka_unit_test(truncation_is_described_with_numbers),
      cmocka_unit_test(sections_are_checked),
      cmocka_unit_test(what_a_loader_follows_is_checked),
      cmocka_unit_test(loaded_segments_are_limited),
      cmocka_unit_test(symbols_are_found_in_every_kind),
      cmocka_unit_test(symbols_are_found_without_sections_through_either_hash_table),
      cmocka_unit_test(a_global_symbol_hides_a_local_one),
      cmocka_unit_test(names_that_share_too_much_are_refused),
      cmocka_unit_test(section_numbers_may_exceed_16_bits),
      cmocka_unit_test(damage_is_harmless),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
