/* Builds small valid images in memory, for tests to parse and to damage. */
#pragma once
#include "base/base.h"

#include <elf.h>

struct blob {
  unsigned char data[8192];
  size_t size;
};

struct blob blob_of(const void *bytes, size_t size);
struct blob blob_of_text(const char *text);
void blob_append(struct blob *blob, const void *bytes, size_t size);
/* A copy in which the `width` bytes at `at` hold `value`. */
struct blob blob_with(struct blob blob, size_t at, size_t width, uint64_t value);

enum { MACHINE_CUDA = 190, MACHINE_AMDGPU = 224 };

/* Defines the function `kernel`, the variable `counter` (7) and the zeroed variable `zeros`, and
 * refers to `absent`. It is loaded SHARED_BASE bytes above its place in the file. */
enum { SHARED_BASE = 0x1000, SHARED_BSS = 64 };
enum {
  TAG_SYMTAB,
  TAG_STRTAB,
  TAG_STRSZ,
  TAG_RELA,
  TAG_RELASZ,
  TAG_HASH,
  TAG_SPARE,
  TAG_NULL,
  TAG_END
};
struct shared_object {
  Elf64_Ehdr header;
  Elf64_Phdr load, dynamic_segment;
  Elf64_Dyn dynamic[TAG_END];
  Elf64_Sym symbols[5];
  Elf64_Rela relocation;
  uint32_t hash[8];
  uint32_t gnu_hash[10];
  char names[32];
  uint32_t code, counter;
  Elf64_Shdr sections[3];
};
struct shared_object make_shared_object(uint16_t machine);
struct shared_object make_code_object(uint32_t flags);

/* Defines the same three symbols, the variables as local ones. */
enum { CUBIN_NAMES = 1, CUBIN_SYMBOLS, CUBIN_DATA, CUBIN_BSS, CUBIN_COMPAT, CUBIN_SECTIONS };
struct cubin {
  Elf64_Ehdr header;
  char names[40];
  Elf64_Sym symbols[4];
  uint32_t data[2];
  unsigned char compat[16];
  Elf64_Shdr sections[CUBIN_SECTIONS];
};
struct cubin make_cubin(unsigned abi_version, uint32_t flags);
/* The cubin has the header that CUDA 13 writes. */
struct blob make_plain_cubin(unsigned sm);

#define BLOB(object) blob_of(&(object), sizeof(object))

struct blob make_ptx(const char *target);

/* A null triple or processor is left out. */
struct blob make_bitcode(const char *triple, const char *processor);

enum { FATBIN_PTX = 1, FATBIN_CUBIN = 2, FATBIN_LTO = 8, FIRST_MEMBER = 16 };
enum { FATBIN_LZ4 = 0x2000, FATBIN_ZSTD = 0x8000, FATBIN_A = 0x100000, FATBIN_F = 0x200000 };
struct blob make_fatbin(void);
/* Stores the contents in the compressed format that the flags ask for. */
void fatbin_add(struct blob *fatbin, unsigned kind, unsigned sm, uint64_t flags,
                struct blob contents);

enum { WRAPPED_OBJECT = 1, WRAPPED_BITCODE = 2, WRAPPED_FATBIN = 4, WRAPPED_SPIRV = 6 };
enum { FIRST_ENTRY = 32, ENTRY_SIZE = 40 };
struct entry {
  unsigned kind;
  const char *triple, *arch;
  struct blob image;
};
struct blob make_wrapper(unsigned version, const struct entry *entries, size_t count);
