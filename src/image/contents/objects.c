/* Finds the targets of an object's device code from the labels of its offload wrappers, without
 * reading that code. */
#include "image/contents/objects.h"

#include <ctype.h>
#include <limits.h>

#include "image/contents/internal.h"

static const char device_section[] = ".llvm.offloading";

struct scan {
  struct lt_file_reader reader;
  struct lt_object object;
  void (*visit)(const struct lt_object *object, void *data);
  void *data;
  bool is_thin;
};

/* Returns the bytes from the first occurrence of `text` on, or none. */
static struct lt_bytes find(struct lt_bytes bytes, const char *text) {
  const unsigned char *at = bytes.size ? memmem(bytes.data, bytes.size, text, strlen(text)) : NULL;
  return at ? lt_bytes_from(bytes, (size_t)(at - bytes.data)) : (struct lt_bytes){0};
}

static lt_status add_label(struct lt_collector *collector, struct lt_bytes bytes,
                           const struct lt_target *label) {
  (void)bytes;
  struct lt_object *object = &LT_CONTAINER(collector, struct scan, reader.collector)->object;
  if (label && (label->processor || label->family == LT_FAMILY_CPU) &&
      object->target_count < LT_COUNT(object->targets))
    object->targets[object->target_count++] = *label;
  return NULL;
}

static void read_labels(struct scan *scan, struct lt_bytes wrappers) {
  scan->reader.collector = (struct lt_collector){.visit_code = add_label};
  (void)lt_wrapper_parse(&scan->reader.collector, wrappers, lt_collector_parse);
  lt_bundle_free(&scan->reader.collector.bundle);
}

static const char *section_name(const struct lt_elf *elf, const Elf64_Shdr *section) {
  return elf->section_names.size ? (const char *)elf->section_names.data + section->sh_name : "";
}

static void read_elf_labels(struct scan *scan, struct lt_bytes bytes) {
  struct lt_elf elf;
  if (lt_elf_open_any(bytes, &elf) || elf.header.e_type != ET_REL)
    return;
  for (size_t i = 0; i < elf.section_count && !scan->object.target_count; i++) {
    Elf64_Shdr section = lt_elf_section(&elf, i);
    if (!strcmp(section_name(&elf, &section), device_section))
      read_labels(scan, lt_elf_section_contents(&elf, &section));
  }
}

/* Bitcode holds the wrappers as an array of 8-bit fields, which may start at any bit. */
static void read_bitcode_labels(struct scan *scan, struct lt_bytes bytes) {
  unsigned char *shifted = find(bytes, "llvm.embedded.object").size ? malloc(bytes.size) : NULL;
  for (unsigned shift = 0; shifted && shift < CHAR_BIT && !scan->object.target_count; shift++) {
    for (size_t i = 0; i + 1 < bytes.size; i++)
      shifted[i] = (unsigned char)(lt_bytes_u16(bytes, i) >> shift);
    read_labels(scan, find((struct lt_bytes){shifted, bytes.size - 1}, LT_MAGIC_WRAPPER));
  }
  free(shifted);
}

/* A kernel's name starts with the device and inode of its source: __omp_offloading_fe00_a821_. */
static struct lt_name read_kernel_prefix(struct lt_bytes bytes) {
  static const char start[] = "__omp_offloading_";
  enum { LONGEST = 40 };
  for (; (bytes = find(bytes, start)).size; bytes = lt_bytes_from(bytes, 1)) {
    size_t at = strlen(start), end = lt_min(bytes.size, LONGEST), fields = 0;
    for (; at < end && fields < 2 && (isxdigit(bytes.data[at]) || bytes.data[at] == '_'); at++)
      fields += bytes.data[at] == '_';
    struct lt_name prefix = {""};
    memcpy(prefix.text, bytes.data, at);
    if (fields == 2)
      return prefix;
  }
  return (struct lt_name){""};
}

static lt_status read_object(struct lt_file_reader *reader, struct lt_bytes bytes) {
  struct scan *scan = LT_CONTAINER(reader, struct scan, reader);
  char member[NAME_MAX + 1] = "";
  scan->object = (struct lt_object){.is_elsewhere = scan->is_thin};
  if (reader->member.size)
    scan->object.member = memcpy(member, reader->member.data, reader->member.size);
  if (lt_bytes_start_with(bytes, LT_MAGIC_ELF))
    read_elf_labels(scan, bytes);
  else if (lt_bytes_start_with(bytes, LT_MAGIC_BITCODE))
    read_bitcode_labels(scan, bytes);
  if (scan->object.target_count)
    scan->object.kernel_prefix = read_kernel_prefix(bytes);
  if (scan->object.target_count || scan->is_thin)
    scan->visit(&scan->object, scan->data);
  scan->object.member = NULL;
  return NULL;
}

void lt_objects_visit(const void *bytes, size_t size,
                      void (*visit)(const struct lt_object *object, void *data), void *data) {
  struct lt_bytes file = {bytes, size};
  struct scan scan = {
      .visit = visit, .data = data, .is_thin = lt_bytes_start_with(file, LT_MAGIC_THIN_ARCHIVE)};
  if (scan.is_thin || lt_bytes_start_with(file, LT_MAGIC_ARCHIVE))
    (void)lt_archive_read(&scan.reader, file, read_object);
  else
    (void)read_object(&scan.reader, file);
}

bool lt_program_has_kernels(const void *bytes, size_t size, const char *kernel_prefix) {
  struct lt_bytes file = {bytes, size};
  struct lt_elf elf;
  if (!lt_bytes_start_with(file, LT_MAGIC_ELF) || lt_elf_open_any(file, &elf))
    return false;
  for (size_t i = 0; i < elf.section_count; i++) {
    Elf64_Shdr section = lt_elf_section(&elf, i);
    if (strcmp(section_name(&elf, &section), device_section) != 0 &&
        find(lt_elf_section_contents(&elf, &section), kernel_prefix).size)
      return true;
  }
  return false;
}
