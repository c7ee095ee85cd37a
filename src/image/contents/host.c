/* Finds the device code that compilers embed in the host's ELF files, and the offload runtime that
 * such a file is linked to. */
#include "image/contents/internal.h"

/* The layouts of an offload entry, which describes a kernel or a variable: up to clang 19, and from
 * clang 20 on. */
static const struct entry_layout {
  size_t size, flags, data;
} old_entry = {32, 24, 28}, new_entry = {56, 12, 40};
enum { NEW_ENTRY_VERSION = 8, ENTRY_IS_REQUIRES = 0x10 };
enum { REQUIRES_REVERSE_OFFLOAD = 0x2, REQUIRES_SHARED_MEMORY = 0x8 };

static void read_requirements(struct lt_contents *contents, struct lt_bytes table) {
  bool is_new = table.size > 0 && table.size % new_entry.size == 0 && lt_bytes_u64(table, 0) == 0 &&
                lt_bytes_u16(table, NEW_ENTRY_VERSION) == 1;
  const struct entry_layout *entry = is_new ? &new_entry : &old_entry;
  for (size_t at = 0; lt_bytes_hold(table, at, entry->size); at += entry->size) {
    if (lt_bytes_u32(table, at + entry->flags) != ENTRY_IS_REQUIRES)
      continue;
    uint32_t requirements = lt_bytes_u32(table, at + entry->data);
    contents->requires_shared_memory |= (requirements & REQUIRES_SHARED_MEMORY) != 0;
    contents->requires_reverse_offload |= (requirements & REQUIRES_REVERSE_OFFLOAD) != 0;
  }
}

/* Both containers have a size at the same offset. A wrapper's includes its header, and a fatbin's
 * does not. */
enum { CONTAINER_VERSION = 4, FATBIN_HEADER_SIZE = 6, CONTAINER_SIZE = 8, CONTAINER_START = 16 };

/* Returns the size of the fatbin or wrapper that starts here, or 0 if no complete one does. */
static size_t container_size(struct lt_bytes bytes) {
  bool is_fatbin = lt_bytes_start_with(bytes, LT_MAGIC_FATBIN);
  if ((!is_fatbin && !lt_bytes_start_with(bytes, LT_MAGIC_WRAPPER)) || bytes.size < CONTAINER_START)
    return 0;
  size_t header = is_fatbin ? lt_bytes_u16(bytes, FATBIN_HEADER_SIZE) : 0;
  uint64_t size = lt_bytes_u64(bytes, CONTAINER_SIZE);
  unsigned version = lt_bytes_u16(bytes, CONTAINER_VERSION);
  bool is_plausible = (version == 1 || version == 2) && size >= CONTAINER_START;
  return is_plausible && lt_bytes_hold(bytes, header, size) ? header + size : 0;
}

/* nvcc's linker puts a fatbin for each source file in a row. */
static lt_status read_fatbins(struct lt_file_reader *reader, struct lt_bytes bytes) {
  for (size_t at = 0; at < bytes.size;) {
    if (bytes.data[at] == 0) {
      at++;
      continue;
    }
    size_t size = container_size(lt_bytes_from(bytes, at));
    size = size ? size : bytes.size - at;
    LT_TRY(lt_file_reader_add_part(reader, lt_bytes_slice(bytes, at, size)));
    at += size;
  }
  return NULL;
}

/* Searches for containers by their magic numbers, in a file that has lost its section table or that
 * embeds them as ordinary data. Wrappers in a row are one part. */
static lt_status search(struct lt_file_reader *reader, struct lt_bytes bytes) {
  enum { ALIGNMENT = 8 };
  for (size_t at = 0; at < bytes.size; at++) {
    bool is_wrapper = bytes.data[at] == (unsigned char)LT_MAGIC_WRAPPER[0];
    if (!is_wrapper && bytes.data[at] != (unsigned char)LT_MAGIC_FATBIN[0])
      continue;
    size_t end = at + container_size(lt_bytes_from(bytes, at));
    if (end == at)
      continue;
    for (size_t next, size; is_wrapper && (next = lt_align_up(end, ALIGNMENT)) < bytes.size &&
                            bytes.data[next] == bytes.data[at] &&
                            (size = container_size(lt_bytes_from(bytes, next)));)
      end = next + size;
    LT_TRY(lt_file_reader_add_part(reader, lt_bytes_slice(bytes, at, end - at)));
    at = end - 1;
  }
  return NULL;
}

static lt_status read_section(struct lt_file_reader *reader, const char *name,
                              struct lt_bytes bytes) {
  static const char bundle_prefix[] = "__CLANG_OFFLOAD_BUNDLE__";
  if (!strcmp(name, ".llvm.offloading"))
    return lt_file_reader_add_part(reader, bytes);
  if (!strcmp(name, ".nv_fatbin") || (reader->needs_linking && !strcmp(name, "__nv_relfatbin")))
    return read_fatbins(reader, bytes);
  if (!strcmp(name, "omp_offloading_entries") || !strcmp(name, "llvm_offload_entries"))
    read_requirements(&reader->contents, bytes);
  else if (!strcmp(name, ".hip_fatbin") || !strncmp(name, bundle_prefix, strlen(bundle_prefix)))
    lt_collector_skip(&reader->collector, "an offload bundle, as for HIP");
  else if (!strcmp(name, ".gnu.offload_funcs"))
    lt_collector_skip(&reader->collector, "GCC's kind of offload code");
  return NULL;
}

lt_status lt_host_file_read(struct lt_file_reader *reader, const struct lt_elf *elf) {
  reader->is_embedded = true;
  size_t before = reader->contents.count, unclaimed = elf->file.size;
  for (size_t i = 0; elf->section_names.size && i < elf->section_count; i++) {
    Elf64_Shdr section = lt_elf_section(elf, i);
    struct lt_bytes bytes = lt_elf_section_contents(elf, &section);
    if (bytes.size > unclaimed)
      return LT_ELF_CORRUPT("section %zu overlaps earlier ones", i);
    unclaimed -= bytes.size;
    if (bytes.size)
      LT_TRY(read_section(reader, (const char *)elf->section_names.data + section.sh_name, bytes));
  }
  return reader->contents.count == before ? search(reader, elf->file) : NULL;
}

enum lt_file_kind lt_host_file_kind(const struct lt_elf *elf) {
  if (elf->header.e_type == ET_REL)
    return LT_FILE_OBJECT;
  for (size_t i = 0; i < elf->segment_count; i++)
    if (lt_elf_segment(elf, i).p_type == PT_INTERP)
      return LT_FILE_EXECUTABLE;
  return elf->header.e_type == ET_DYN ? LT_FILE_LIBRARY : LT_FILE_EXECUTABLE;
}

static void read_needed(struct lt_bytes name, struct lt_linkage *linkage) {
  name.size = strnlen((const char *)name.data, lt_min(name.size, sizeof linkage->runtime));
  if (lt_bytes_start_with(name, "libomptarget.so") ||
      (lt_bytes_start_with(name, "libLLVMOffload.so") && !linkage->runtime.text[0]))
    linkage->runtime = lt_name_quote(name);
}

static struct lt_linkage read_dynamic(struct lt_bytes entries, struct lt_bytes strings) {
  struct lt_linkage linkage = {0};
  bool has_runpath = false;
  for (size_t at = 0; lt_bytes_hold(entries, at, sizeof(Elf64_Dyn)); at += sizeof(Elf64_Dyn)) {
    Elf64_Dyn entry;
    memcpy(&entry, entries.data + at, sizeof entry);
    if (entry.d_tag == DT_NULL)
      break;
    linkage.has_rpath |= entry.d_tag == DT_RPATH;
    has_runpath |= entry.d_tag == DT_RUNPATH;
    if (entry.d_tag == DT_NEEDED && entry.d_un.d_val < strings.size)
      read_needed(lt_bytes_from(strings, entry.d_un.d_val), &linkage);
  }
  linkage.has_rpath &= !has_runpath;
  return linkage;
}

struct lt_linkage lt_linkage_read(const void *bytes, size_t size) {
  struct lt_bytes file = {bytes, size};
  struct lt_elf elf;
  if (!lt_bytes_start_with(file, LT_MAGIC_ELF) || lt_elf_open_any(file, &elf))
    return (struct lt_linkage){0};
  for (size_t i = 0; i < elf.section_count; i++) {
    Elf64_Shdr section = lt_elf_section(&elf, i), strings = lt_elf_section(&elf, section.sh_link);
    if (section.sh_type == SHT_DYNAMIC)
      return read_dynamic(lt_elf_section_contents(&elf, &section),
                          lt_elf_section_contents(&elf, &strings));
  }
  return (struct lt_linkage){0};
}
