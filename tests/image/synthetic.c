/* Writes the ELF, PTX, bitcode, fatbin and offload wrapper images of synthetic.h, field by field.
 */
#include "image/synthetic.h"
#include "support/test.h"

#include <stdio.h>

void blob_append(struct blob *blob, const void *bytes, size_t size) {
  assert_true(size <= sizeof blob->data - blob->size);
  memcpy(blob->data + blob->size, bytes, size);
  blob->size += size;
}

struct blob blob_of(const void *bytes, size_t size) {
  struct blob blob = {0};
  blob_append(&blob, bytes, size);
  return blob;
}

struct blob blob_of_text(const char *text) { return blob_of(text, strlen(text)); }

static void set(struct blob *blob, size_t at, size_t width, uint64_t value) {
  memcpy(blob->data + at, &value, width);
}

static void put(struct blob *blob, size_t width, uint64_t value) {
  blob_append(blob, &value, width);
}

struct blob blob_with(struct blob blob, size_t at, size_t width, uint64_t value) {
  set(&blob, at, width, value);
  return blob;
}

#define NAMES "\0kernel\0counter\0zeros\0"
enum { NAME_KERNEL = 1, NAME_COUNTER = 8, NAME_ZEROS = 16, NAME_LAST = 22 };

static Elf64_Ehdr make_header(uint16_t type, uint16_t machine, size_t sections_at, uint16_t count) {
  return (Elf64_Ehdr){.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                      .e_type = type,
                      .e_machine = machine,
                      .e_version = EV_CURRENT,
                      .e_ehsize = sizeof(Elf64_Ehdr),
                      .e_phentsize = sizeof(Elf64_Phdr),
                      .e_shentsize = sizeof(Elf64_Shdr),
                      .e_shoff = sections_at,
                      .e_shnum = count,
                      .e_shstrndx = 1};
}

static Elf64_Shdr make_section(uint32_t type, size_t offset, size_t size) {
  bool has_symbols = type == SHT_SYMTAB || type == SHT_DYNSYM;
  return (Elf64_Shdr){.sh_type = type,
                      .sh_offset = offset,
                      .sh_size = size,
                      .sh_link = has_symbols,
                      .sh_entsize = has_symbols ? sizeof(Elf64_Sym) : 0};
}

#define OFFSET(member) offsetof(struct shared_object, member)
#define ADDRESS(member) (SHARED_BASE + OFFSET(member))

struct shared_object make_shared_object(uint16_t machine) {
  enum { FUNCTION = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) };
  enum { VARIABLE = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT) };
  struct shared_object so = {
      .header = make_header(ET_DYN, machine, OFFSET(sections), 3),
      .load = {PT_LOAD, PF_R | PF_W, 0, SHARED_BASE, 0, OFFSET(sections),
               OFFSET(sections) + SHARED_BSS, 0x1000},
      .dynamic_segment = {PT_DYNAMIC, PF_R, OFFSET(dynamic), ADDRESS(dynamic), 0, sizeof so.dynamic,
                          sizeof so.dynamic, 8},
      .dynamic = {{DT_SYMTAB, {ADDRESS(symbols)}},
                  {DT_STRTAB, {ADDRESS(names)}},
                  {DT_STRSZ, {sizeof so.names}},
                  {DT_RELA, {ADDRESS(relocation)}},
                  {DT_RELASZ, {sizeof so.relocation}},
                  {DT_GNU_HASH, {ADDRESS(gnu_hash)}},
                  {DT_DEBUG, {0}}},
      .symbols = {{0},
                  {NAME_LAST, FUNCTION, 0, SHN_UNDEF, 0, 0},
                  {NAME_KERNEL, FUNCTION, 0, 1, ADDRESS(code), 4},
                  {NAME_COUNTER, VARIABLE, 0, 1, ADDRESS(counter), 4},
                  {NAME_ZEROS, VARIABLE, 0, 1, ADDRESS(sections), SHARED_BSS}},
      .relocation = {ADDRESS(code), ELF64_R_INFO(1, 1), 0},
      /* Each has one bucket, with a chain of the three definitions. */
      .hash = {1, 5, 2, 0, 0, 3, 4, 0},
      .gnu_hash = {1, 2, 1, 0, ~0U, ~0U, 2, 0, 0, 1},
      .names = NAMES "absent",
      .counter = 7,
      .sections = {{0},
                   make_section(SHT_STRTAB, OFFSET(names), sizeof so.names),
                   make_section(SHT_DYNSYM, OFFSET(symbols), sizeof so.symbols)},
  };
  so.header.e_phoff = OFFSET(load);
  so.header.e_phnum = 2;
  return so;
}

struct shared_object make_code_object(uint32_t flags) {
  struct shared_object so = make_shared_object(MACHINE_AMDGPU);
  so.header.e_ident[EI_OSABI] = 64;
  so.header.e_ident[EI_ABIVERSION] = 4;
  so.header.e_flags = flags;
  return so;
}

struct cubin make_cubin(unsigned abi_version, uint32_t flags) {
  struct cubin c = {
      .header =
          make_header(ET_EXEC, MACHINE_CUDA, offsetof(struct cubin, sections), CUBIN_SECTIONS),
      .names = NAMES ".nv.compat",
      .symbols = {{0},
                  {NAME_COUNTER, ELF64_ST_INFO(STB_LOCAL, STT_OBJECT), 0, CUBIN_DATA, 4, 4},
                  {NAME_ZEROS, ELF64_ST_INFO(STB_LOCAL, STT_OBJECT), 0, CUBIN_BSS, 0, SHARED_BSS},
                  {NAME_KERNEL, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, CUBIN_DATA, 0, 4}},
      .data = {0, 7},
      /* The first record only looks as if it held the `a` suffix. The last one does. */
      .compat = {4, 11, 8, 0, 2, 9, 1, 0, 2, 9, 1, 0, 2, 9, 0, 0},
      .sections = {{0},
                   make_section(SHT_STRTAB, offsetof(struct cubin, names), sizeof c.names),
                   make_section(SHT_SYMTAB, offsetof(struct cubin, symbols), sizeof c.symbols),
                   make_section(SHT_PROGBITS, offsetof(struct cubin, data), sizeof c.data),
                   make_section(SHT_NOBITS, offsetof(struct cubin, data), LT_MIB),
                   make_section(SHT_LOPROC + 0x86, offsetof(struct cubin, compat),
                                sizeof c.compat)},
  };
  c.sections[CUBIN_COMPAT].sh_name = NAME_LAST;
  c.header.e_ident[EI_OSABI] = abi_version < 8 ? 0x33 : 0x41;
  c.header.e_ident[EI_ABIVERSION] = (unsigned char)abi_version;
  c.header.e_flags = flags;
  return c;
}

struct blob make_plain_cubin(unsigned sm) {
  struct cubin cubin = make_cubin(8, 0x06000004 | sm << 8);
  return BLOB(cubin);
}

struct blob make_ptx(const char *target) {
  char text[256];
  snprintf(text, sizeof text,
           ".version 8.8\n.target %s\n.address_size 64\n.visible .entry kernel() {\n  ret;\n}\n",
           target);
  return blob_of_text(text);
}

struct bit_writer {
  struct blob blob;
  size_t at;
};

static void put_bits(struct bit_writer *w, unsigned width, uint64_t value) {
  for (unsigned i = 0; i < width; i++, w->at++)
    w->blob.data[w->at / 8] |= (value >> i & 1) << w->at % 8;
}

static void put_operand(struct bit_writer *w, size_t value) {
  for (; value >= 32; value >>= 5)
    put_bits(w, 6, (value & 31) | 32);
  put_bits(w, 6, value);
}

/* Inside blocks, items are three bits wide. */
static void put_record(struct bit_writer *w, unsigned code, const void *operands, size_t count) {
  put_bits(w, 3, 3);
  put_operand(w, code);
  put_operand(w, count);
  for (size_t i = 0; i < count; i++)
    put_operand(w, ((const unsigned char *)operands)[i]);
}

static size_t open_block(struct bit_writer *w, unsigned outer_width, unsigned id) {
  put_bits(w, outer_width, 1);
  put_bits(w, 8, id);
  put_bits(w, 4, 3);
  w->at = lt_align_up(w->at, 32) + 32;
  return w->at / 8;
}

static void close_block(struct bit_writer *w, size_t start) {
  w->at = lt_align_up(w->at + 3, 32);
  w->blob.size = w->at / 8;
  set(&w->blob, start - 4, 4, (w->blob.size - start) / 4);
}

struct blob make_bitcode(const char *triple, const char *processor) {
  struct bit_writer w = {blob_of_text("BC\xc0\xde"), 32};
  size_t module = open_block(&w, 2, 8);
  put_record(&w, 1, "\2", 1);
  if (processor) {
    struct blob group = blob_of("\1\0\4target-cpu", 14);
    blob_append(&group, processor, strlen(processor) + 1);
    size_t groups = open_block(&w, 3, 10);
    put_record(&w, 3, group.data, group.size);
    close_block(&w, groups);
  }
  if (triple)
    put_record(&w, 2, triple, strlen(triple));
  close_block(&w, module);
  close_block(&w, open_block(&w, 2, 23));
  return w.blob;
}

/* Both compressed formats can store bytes as they are, which takes no library. */
static struct blob pack(uint64_t flags, struct blob plain) {
  struct blob packed = {0};
  if (flags & FATBIN_ZSTD) {
    put(&packed, 4, 0xfd2fb528);
    put(&packed, 1, 0xa0); /* one segment, whose size follows */
    put(&packed, 4, plain.size);
    put(&packed, 3, plain.size << 3 | 1); /* the last block, raw */
  } else if (flags & FATBIN_LZ4) {
    put(&packed, 1, 0xf0); /* 15 literals, and as many more as the next bytes add up to */
    size_t more = plain.size - 15;
    for (; more >= 255; more -= 255)
      put(&packed, 1, 255);
    put(&packed, 1, more);
  }
  blob_append(&packed, plain.data, plain.size);
  return packed;
}

struct blob make_fatbin(void) {
  struct blob fatbin = {0};
  put(&fatbin, 8, 0x00100001ba55ed50);
  put(&fatbin, 8, 0);
  return fatbin;
}

void fatbin_add(struct blob *fatbin, unsigned kind, unsigned sm, uint64_t flags,
                struct blob contents) {
  struct blob payload = pack(flags, contents), header = {.size = 80};
  bool packed = flags & (FATBIN_LZ4 | FATBIN_ZSTD);
  set(&header, 16, 4, packed ? payload.size : 0);
  set(&header, 56, 8, packed ? contents.size : 0);
  payload.size = lt_align_up(payload.size, 8);
  set(&header, 0, 2, kind);
  set(&header, 4, 4, header.size);
  set(&header, 8, 8, payload.size);
  set(&header, 28, 4, sm);
  set(&header, 40, 8, flags);
  blob_append(fatbin, header.data, header.size);
  blob_append(fatbin, payload.data, payload.size);
  set(fatbin, 8, 8, fatbin->size - FIRST_MEMBER);
}

static void add_string(struct blob *wrapper, unsigned version, size_t record, const char *key,
                       const char *value) {
  set(wrapper, record, 8, wrapper->size);
  blob_append(wrapper, key, strlen(key) + 1);
  set(wrapper, record + 8, 8, wrapper->size);
  /* Version 2 has a length, so it can do without the NUL. */
  blob_append(wrapper, value, strlen(value) + (version == 1));
  if (version == 2)
    set(wrapper, record + 16, 8, strlen(value));
}

struct blob make_wrapper(unsigned version, const struct entry *entries, size_t count) {
  struct blob wrapper = {.size = FIRST_ENTRY + count * ENTRY_SIZE};
  size_t stride = version == 1 ? 16 : 24;
  for (size_t i = 0; i < count; i++) {
    size_t entry = FIRST_ENTRY + i * ENTRY_SIZE, records = wrapper.size;
    wrapper.size += 2 * stride;
    add_string(&wrapper, version, records, "arch", entries[i].arch);
    add_string(&wrapper, version, records + stride, "triple", entries[i].triple);
    set(&wrapper, entry, 2, entries[i].kind);
    set(&wrapper, entry + 8, 8, records);
    set(&wrapper, entry + 16, 8, 2);
    set(&wrapper, entry + 24, 8, wrapper.size);
    set(&wrapper, entry + 32, 8, entries[i].image.size);
    blob_append(&wrapper, entries[i].image.data, entries[i].image.size);
  }
  set(&wrapper, 0, 4, 0xad10ff10);
  set(&wrapper, 4, 4, version);
  set(&wrapper, 8, 8, wrapper.size);
  set(&wrapper, 16, 8, FIRST_ENTRY);
  set(&wrapper, 24, 8, version == 1 ? ENTRY_SIZE : count);
  return wrapper;
}
