#include "image/contents/objects.h"

#include <ctype.h>
#include <limits.h>

#include "image/contents/internal.h"

static const char device_section[] = ".llvm.offloading";

struct scan {
  struct lt_reading reading;
  struct lt_object object;
  void (*visit)(const struct lt_object *object, void *data);
  void *data;
  bool is_thin;
};

/* The bytes from the first place where they hold `text`. Empty if there is none. */
static struct lt_bytes find(struct lt_bytes bytes, const char *text) {
  const unsigned char *at = bytes.size ? memmem(bytes.data, bytes.size, text, strlen(text)) : NULL;
  return at ? lt_bytes_from(bytes, (size_t)(at - bytes.data)) : (struct lt_bytes){0};
}

static lt_status take_label(struct lt_collector *collector, struct lt_bytes bytes,
                            const struct lt_target *label) {
  (void)bytes;
  struct lt_object *object = &LT_CONTAINER(collector, struct scan, reading.collector)->object;
  if (label && (label->processor || label->family == LT_FAMILY_CPU) &&
      object->target_count < LT_COUNT(object->targets))
    object->targets[object->target_count++] = *label;
  return NULL;
}

static void read_labels(struct scan *scan, struct lt_bytes wrappers) {
  scan->reading.collector = (struct lt_collector){.take = take_label};
  (void)lt_wrapper_parse(&scan->reading.collector, wrappers);
  lt_bundle_free(&scan->reading.collector.bundle);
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

static lt_status read_object(struct lt_reading *reading, struct lt_bytes bytes) {
  struct scan *scan = LT_CONTAINER(reading, struct scan, reading);
  char member[NAME_MAX + 1] = "";
  scan->object = (struct lt_object){.is_elsewhere = scan->is_thin};
  if (reading->member.size)
    scan->object.member = memcpy(member, reading->member.data, reading->member.size);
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
    (void)lt_archive_read(&scan.reading, file, read_object);
  else
    (void)read_object(&scan.reading, file);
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
