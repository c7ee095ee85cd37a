/* Finds out what kind of file the bytes are, and has the reader for that kind gather its images. */
#include "image/contents/internal.h"

static bool is_for_host(const struct lt_elf *elf) { return lt_elf_family(elf) == LT_FAMILY_CPU; }

static bool is_bitcode(struct lt_bytes bytes) {
  return lt_bytes_start_with(bytes, LT_MAGIC_BITCODE);
}

static bool is_gpu_bitcode(struct lt_bytes bytes) {
  struct lt_image image;
  return is_bitcode(bytes) && !lt_image_parse(bytes, NULL, &image) &&
         image.target.family != LT_FAMILY_CPU;
}

/* With -flto, the host's object is bitcode, and holds the device code in a constant of
 * this name. */
static bool is_lto_object(struct lt_bytes bytes) {
  static const char name[] = "llvm.embedded.object";
  return is_bitcode(bytes) && memmem(bytes.data, bytes.size, name, strlen(name));
}

static lt_status refuse_lto_object(void) {
  return LT_MALFORMED("it is an object for link-time optimisation, whose device code cannot be "
                      "seen; inspect what it is linked into");
}

static lt_status read_member(struct lt_file_reader *reader, struct lt_bytes bytes) {
  reader->needs_linking = true;
  if (is_lto_object(bytes))
    return lt_file_reader_add_defect(reader, refuse_lto_object());
  if (is_gpu_bitcode(bytes))
    return lt_file_reader_add_part(reader, bytes);
  if (!lt_bytes_start_with(bytes, LT_MAGIC_ELF))
    return NULL;
  struct lt_elf elf;
  lt_status defect = lt_elf_open_any(bytes, &elf);
  if (defect)
    return lt_file_reader_add_defect(reader, defect);
  return is_for_host(&elf) ? lt_host_file_read(reader, &elf)
                           : lt_file_reader_add_part(reader, bytes);
}

static lt_status read_elf(struct lt_file_reader *reader, struct lt_bytes bytes) {
  struct lt_contents *contents = &reader->contents;
  struct lt_elf elf;
  LT_TRY(lt_elf_open_any(bytes, &elf));
  reader->needs_linking = elf.header.e_type == ET_REL;
  if (!is_for_host(&elf))
    return lt_file_reader_add_part(reader, bytes);
  contents->kind = lt_host_file_kind(&elf);
  contents->linkage = lt_linkage_read(bytes.data, bytes.size);
  LT_TRY(lt_host_file_read(reader, &elf));
  if (contents->kind != LT_FILE_LIBRARY || contents->count || contents->linkage.runtime.text[0] ||
      reader->collector.first_skipped.text[0])
    return NULL;

  /* A library with nothing embedded can still be the CPU device's image. */
  reader->is_embedded = false;
  LT_TRY(lt_file_reader_add_part(reader, bytes));
  const struct lt_listed_image *image = contents->images;
  if (image && image->symbol_count && image->symbols[0].kind == LT_LISTED_KERNEL)
    contents->kind = LT_FILE_IMAGE;
  contents->is_plain_library = contents->kind == LT_FILE_LIBRARY;
  return NULL;
}

static bool is_text(struct lt_bytes bytes) {
  for (size_t i = 0; i < lt_min(bytes.size, LT_KIB); i++)
    if (bytes.data[i] < ' ' && (bytes.data[i] < '\t' || bytes.data[i] > '\r'))
      return false;
  return !lt_bytes_start_with(bytes, LT_MAGIC_ARCHIVE) && !lt_bytes_start_with(bytes, LT_MAGIC_ELF);
}

/* Refuses other kinds of file that people are likely to try, and says what to do with each. */
static lt_status recognize_foreign(struct lt_bytes bytes) {
  static const char *const kinds[][2] = {
      {"#!", "a script; inspect the program that it runs"},
      {LT_MAGIC_THIN_ARCHIVE, "a thin archive, which only names its members; inspect those"},
      {"\x1f\x8b", "compressed with gzip; unpack it first"},
      {"MZ", "for Windows"},
      {"\xcf\xfa\xed\xfe", "for macOS"},
      {LT_MAGIC_SPIRV, "SPIR-V, which Lighter does not run"},
      {"__CLANG_OFFLOAD_BUNDLE__", "a bundle for HIP; unpack it with clang-offload-bundler"},
      {"CCOB", "a compressed bundle for HIP; unpack it with clang-offload-bundler"},
      {"\xff\xfe", "text in UTF-16; PTX has to be ASCII or UTF-8"},
      {"\xfe\xff", "text in UTF-16; PTX has to be ASCII or UTF-8"},
  };
  if (bytes.size == 0)
    return LT_MALFORMED("it is empty");
  for (size_t i = 0; i < LT_COUNT(kinds); i++)
    if (lt_bytes_start_with(bytes, kinds[i][0]))
      return LT_MALFORMED("it is %s", kinds[i][1]);
  if (is_text(bytes) && !lt_ptx_recognize(bytes))
    return LT_MALFORMED(
        "it is text, but not PTX, which starts with .version; compile source first");
  return is_lto_object(bytes) ? refuse_lto_object() : NULL;
}

static lt_status read_file(struct lt_file_reader *reader, struct lt_bytes bytes) {
  struct lt_contents *contents = &reader->contents;
  LT_TRY(lt_image_check_size(bytes.size));
  LT_TRY(recognize_foreign(bytes));
  if (lt_bytes_start_with(bytes, LT_MAGIC_ARCHIVE)) {
    contents->kind = LT_FILE_ARCHIVE;
    return lt_archive_read(reader, bytes, read_member);
  }
  LT_TRY(lt_bytes_start_with(bytes, LT_MAGIC_ELF) ? read_elf(reader, bytes)
                                                  : lt_file_reader_add_part(reader, bytes));
  if (contents->kind == LT_FILE_IMAGE && contents->count == 1 && contents->images[0].defect)
    return LT_MALFORMED("%s", contents->images[0].defect);
  return NULL;
}

lt_status lt_contents_read(const void *bytes, size_t size, struct lt_contents *out) {
  struct lt_file_reader reader = {0};
  lt_status error = read_file(&reader, (struct lt_bytes){bytes, size});
  reader.contents.passed_over = reader.collector.first_skipped;
  lt_bundle_free(&reader.collector.bundle);
  if (error)
    lt_contents_free(&reader.contents);
  else
    *out = reader.contents;
  return error;
}

void lt_contents_free(struct lt_contents *contents) {
  for (size_t i = 0; i < contents->count; i++) {
    struct lt_listed_image *image = &contents->images[i];
    for (size_t s = 0; s < image->symbol_count; s++)
      free(image->symbols[s].name);
    free(image->symbols);
    free(image->defect);
    free(image->member);
  }
  free(contents->images);
  *contents = (struct lt_contents){0};
}
