/* Builds the images of large.h, one at a time, in a static buffer. */
#include "image/large.h"

#include <stdio.h>

#include "image/synthetic.h"
#include "support/test.h"

static _Alignas(8) unsigned char bytes[8 * LT_MIB];
static size_t size;

/* Appends the bytes, and returns where they were put. */
static void *add(const void *data, size_t length) {
  assert_true(length <= sizeof bytes - size);
  size += length;
  return memcpy(bytes + size - length, data, length);
}

static void *start(const void *data, size_t length) {
  size = 0;
  return add(data, length);
}

static void repeat(size_t count, const void *data, size_t length) {
  while (count--)
    add(data, length);
}

static LT_PRINTF(1, 2) void print(const char *format, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  add(text, (size_t)vsnprintf(text, sizeof text, format, arguments));
  va_end(arguments);
}

static struct lt_bytes finish(void) { return (struct lt_bytes){bytes, size}; }

static struct cubin *start_cubin(void) {
  struct blob cubin = make_plain_cubin(90);
  return start(cubin.data, cubin.size);
}

/* Gives the cubin `count` copies of one of its symbols, whose names are `stride` bytes apart, and a
 * string table that goes on to the end. */
static void replace_symbols(struct cubin *cubin, size_t model, size_t count, size_t stride) {
  Elf64_Shdr *symbols = &cubin->sections[CUBIN_SYMBOLS], *names = &cubin->sections[CUBIN_NAMES];
  symbols->sh_offset = size;
  symbols->sh_size = count * sizeof(Elf64_Sym);
  for (size_t i = 0; i < count; i++) {
    Elf64_Sym *symbol = add(&cubin->symbols[model], sizeof *symbol);
    symbol->st_name = (uint32_t)(sizeof cubin->names + i * stride);
  }
  names->sh_offset = size;
  add(cubin->names, sizeof cubin->names);
}

static struct lt_bytes finish_names(struct cubin *cubin) {
  cubin->sections[CUBIN_NAMES].sh_size = size - cubin->sections[CUBIN_NAMES].sh_offset;
  return finish();
}

struct lt_bytes cubin_of_symbols(size_t count) {
  struct cubin *cubin = start_cubin();
  replace_symbols(cubin, 3, count, sizeof "kernel000000");
  for (size_t i = 0; i < count; i++)
    print("kernel%06zu%c", i, 0);
  return finish_names(cubin);
}

struct lt_bytes cubin_of_one_long_name(size_t count) {
  struct cubin *cubin = start_cubin();
  replace_symbols(cubin, 1, count, 0);
  repeat(count, "x", 1);
  add("", 1);
  return finish_names(cubin);
}

struct lt_bytes cubin_of_sections(size_t count) {
  struct cubin *cubin = start_cubin();
  repeat(count, &cubin->sections[CUBIN_DATA], sizeof(Elf64_Shdr));
  cubin->header.e_shnum += count;
  return finish();
}

struct lt_bytes library_of_relocations(size_t count) {
  struct shared_object model = make_shared_object(EM_X86_64),
                       *library = start(&model, sizeof model);
  library->dynamic[TAG_RELA].d_un.d_ptr = SHARED_BASE + size;
  library->dynamic[TAG_RELASZ].d_un.d_val = count * sizeof model.relocation;
  repeat(count, &model.relocation, sizeof model.relocation);
  library->load.p_filesz = library->load.p_memsz = size;
  return finish();
}

struct lt_bytes library_of_false_starts(size_t count) {
  struct shared_object library = make_shared_object(EM_X86_64);
  start(&library, sizeof library);
  repeat(count, "\x10\xff\x10\xad\1\0\0\0\x50\xed\x55\xba\1\0\x10\0", 16);
  return finish();
}

struct lt_bytes code_object_of_kernels(size_t count) {
  struct shared_object model = make_code_object(0x53f), *object = start(&model, sizeof model);
  object->header.e_phoff = size;
  object->header.e_phnum = 3;
  add(&model.load, sizeof model.load);
  add(&model.dynamic_segment, sizeof model.dynamic_segment);
  Elf64_Phdr *notes = add(&(Elf64_Phdr){.p_type = PT_NOTE}, sizeof *notes);
  notes->p_offset = size;
  Elf64_Nhdr *note = add(&(Elf64_Nhdr){sizeof "AMDGPU", 0, 32}, sizeof *note);
  add("AMDGPU\0", 8);

  /* The note's contents are in MessagePack. */
  size_t contents = size;
  print("\x81\256amdhsa.kernels\xdc%c%c", (int)(count >> 8), (int)(count & 0xff));
  for (size_t i = 0; i < count; i++)
    print("\x82\xa7.symbol\xaak%06zu.kd\xb8.max_flat_workgroup_size\x40", i);
  note->n_descsz = (uint32_t)(size - contents);
  notes->p_filesz = size - notes->p_offset;
  return finish();
}

static void start_ptx(void) {
  struct blob ptx = make_ptx("sm_90");
  start(ptx.data, ptx.size);
}

struct lt_bytes ptx_of_kernels(size_t count) {
  start_ptx();
  for (size_t i = 0; i < count; i++)
    print("/* %zu */ .global .b32 v%06zu[2] = {1, 2};\n.entry k%06zu() { ret; }\n", i, i, i);
  return finish();
}

struct lt_bytes ptx_of_nested_braces(size_t count) {
  start_ptx();
  print(".entry deep()");
  repeat(count, "{", 1);
  repeat(count, "}", 1);
  return finish();
}

struct lt_bytes bitcode_of_blocks(size_t count) {
  enum { MAGIC = 4 };
  struct blob bitcode = make_bitcode("nvptx64-nvidia-cuda", "sm_90");
  start(bitcode.data, MAGIC);
  repeat(count, bitcode.data + MAGIC, bitcode.size - MAGIC);
  return finish();
}

static struct lt_bytes finish_fatbin(void) {
  memcpy(bytes + 8, &(uint64_t){size - FIRST_MEMBER}, 8);
  return finish();
}

struct lt_bytes fatbin_of_members(size_t count) {
  struct blob fatbin = make_fatbin();
  fatbin_add(&fatbin, FATBIN_CUBIN, 90, 0, make_plain_cubin(90));
  start(fatbin.data, FIRST_MEMBER);
  repeat(count, fatbin.data + FIRST_MEMBER, fatbin.size - FIRST_MEMBER);
  return finish_fatbin();
}

struct lt_bytes fatbin_of_spaces(size_t count, size_t unpacked) {
  enum { HEADER_END = FIRST_MEMBER + 80, BLOCK = 128 * LT_KIB, REPEATS = 2 };
  struct blob fatbin = make_fatbin();
  fatbin_add(&fatbin, FATBIN_PTX, 90, FATBIN_ZSTD, make_ptx("sm_90"));
  start(blob_with(fatbin, FIRST_MEMBER + 56, 8, unpacked).data, HEADER_END);
  add("\x28\xb5\x2f\xfd\0\x38", 6); /* a frame with a window of one block */
  for (size_t left = unpacked, length; left > 0; left -= length) {
    length = lt_min(left, BLOCK);
    add(&(uint32_t){(uint32_t)(length << 3 | REPEATS | (length == left)) | ' ' << 24}, 4);
  }
  memcpy(bytes + FIRST_MEMBER + 8, &(uint64_t){size - HEADER_END}, 8);
  memcpy(bytes + FIRST_MEMBER + 16, &(uint32_t){(uint32_t)(size - HEADER_END)}, 4);
  repeat(count - 1, bytes + FIRST_MEMBER, size - FIRST_MEMBER);
  return finish_fatbin();
}

struct lt_bytes row_of_wrappers(size_t count) {
  struct entry entry = {WRAPPED_OBJECT, "nvptx64-nvidia-cuda", "sm_90", make_plain_cubin(90)};
  struct blob wrapper = make_wrapper(1, &entry, 1);
  start("", 0);
  repeat(count, wrapper.data, wrapper.size);
  return finish();
}

struct lt_bytes archive_of_members(size_t count) {
  struct blob cubin = make_plain_cubin(90);
  start("!<arch>\n", 8);
  for (size_t i = 0; i < count; i++) {
    print("%06zu%-42s%-10zu`\n", i, ".o/", cubin.size);
    add(cubin.data, cubin.size);
  }
  return finish();
}
