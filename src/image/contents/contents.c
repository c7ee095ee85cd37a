/* Tells the kinds of file apart, and gathers their images. */
#include "image/contents/internal.h"

static char *copy_text(struct lt_bytes text) { return strndup((const char *)text.data, text.size); }

static lt_status add_image(struct lt_reading *reading, const struct lt_image *image,
                           lt_status defect) {
  struct lt_contents *contents = &reading->contents;
  struct lt_listed_image *images = lt_make_room(contents->images, contents->count, sizeof *images);
  if (!images)
    return &lt_no_host_memory;
  contents->images = images;
  struct lt_listed_image *listed = &images[contents->count++];
  *listed = (struct lt_listed_image){
      .image = *image, .part = reading->part, .needs_linking = reading->needs_linking};
  if (!defect)
    defect = lt_listing_make(listed, !reading->is_embedded);
  listed->defect = defect ? strdup(defect->text) : NULL;
  listed->member = reading->member.size ? copy_text(reading->member) : NULL;
  bool is_whole = (listed->defect || !defect) && (listed->member || !reading->member.size);
  return is_whole ? NULL : &lt_no_host_memory;
}

static lt_status add_defect(struct lt_reading *reading, lt_status defect) {
  return add_image(reading, &(struct lt_image){0}, defect);
}

/* An object's device code is itself an object, which no loader would take. */
static lt_status identify(const struct lt_reading *reading, struct lt_bytes bytes,
                          const struct lt_target *label, struct lt_image *out) {
  if (!reading->needs_linking || !lt_bytes_start_with(bytes, LT_MAGIC_ELF))
    return lt_image_parse(bytes, label, out);
  struct lt_elf elf;
  LT_TRY(lt_elf_open_any(bytes, &elf));
  return lt_elf_identify(&elf, out);
}

/* A fatbin gives its members to the collector itself. */
static lt_status add_collected(struct lt_reading *reading) {
  struct lt_bundle *bundle = &reading->collector.bundle;
  size_t count = bundle->count;
  bundle->count = 0;
  for (size_t i = 0; i < count; i++)
    LT_TRY(add_image(reading, &bundle->images[i], NULL));
  return NULL;
}

static lt_status take(struct lt_collector *collector, struct lt_bytes bytes,
                      const struct lt_target *label) {
  struct lt_reading *reading = LT_CONTAINER(collector, struct lt_reading, collector);
  LT_TRY(add_collected(reading));
  struct lt_image image = {0};
  lt_status defect = identify(reading, bytes, label, &image);
  return add_image(reading, &image, defect);
}

lt_status lt_reading_add_part(struct lt_reading *reading, struct lt_bytes bytes) {
  reading->collector.members = 0;
  reading->collector.unpacked_size = 0;
  lt_status defect = lt_collector_parse(&reading->collector, bytes, NULL);
  LT_TRY(add_collected(reading));
  if (defect)
    LT_TRY(add_defect(reading, defect));
  reading->part++;
  return NULL;
}

static bool is_for_host(const struct lt_elf *elf) {
  return !lt_elf_is_cubin(elf) && elf->header.e_machine != LT_EM_AMDGPU;
}

static bool is_bitcode(struct lt_bytes bytes) {
  return lt_bytes_start_with(bytes, LT_MAGIC_BITCODE);
}

static bool is_gpu_bitcode(struct lt_bytes bytes) {
  struct lt_image image;
  return is_bitcode(bytes) && !lt_image_parse(bytes, NULL, &image) &&
         image.target.family != LT_FAMILY_CPU;
}

/* With -flto, the host's object is bitcode, and has the device's in a constant of this name. */
static bool is_lto_object(struct lt_bytes bytes) {
  static const char sign[] = "llvm.embedded.object";
  return is_bitcode(bytes) && memmem(bytes.data, bytes.size, sign, strlen(sign));
}

static lt_status refuse_lto_object(void) {
  return LT_MALFORMED("it is an object for link-time optimisation, whose device code cannot be "
                      "seen; inspect what it is linked into");
}

static lt_status read_member(struct lt_reading *reading, struct lt_bytes bytes) {
  reading->needs_linking = true;
  if (is_lto_object(bytes))
    return add_defect(reading, refuse_lto_object());
  if (is_gpu_bitcode(bytes))
    return lt_reading_add_part(reading, bytes);
  if (!lt_bytes_start_with(bytes, LT_MAGIC_ELF))
    return NULL;
  struct lt_elf elf;
  lt_status defect = lt_elf_open_any(bytes, &elf);
  if (defect)
    return add_defect(reading, defect);
  return is_for_host(&elf) ? lt_host_read(reading, &elf) : lt_reading_add_part(reading, bytes);
}

static lt_status read_elf(struct lt_reading *reading, struct lt_bytes bytes) {
  struct lt_contents *contents = &reading->contents;
  struct lt_elf elf;
  LT_TRY(lt_elf_open_any(bytes, &elf));
  reading->needs_linking = elf.header.e_type == ET_REL;
  if (!is_for_host(&elf))
    return lt_reading_add_part(reading, bytes);
  contents->kind = lt_host_kind(&elf);
  contents->linkage = lt_linkage_read(bytes.data, bytes.size);
  LT_TRY(lt_host_read(reading, &elf));
  if (contents->kind != LT_FILE_LIBRARY || contents->count || contents->linkage.runtime.text[0] ||
      reading->collector.passed_over.text[0])
    return NULL;

  /* A library with nothing embedded can still be the CPU device's image. */
  reading->is_embedded = false;
  LT_TRY(lt_reading_add_part(reading, bytes));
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

/* Files that people are likely to try, and what they should know. */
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

static lt_status read_file(struct lt_reading *reading, struct lt_bytes bytes) {
  struct lt_contents *contents = &reading->contents;
  LT_TRY(lt_image_check_size(bytes.size));
  LT_TRY(recognize_foreign(bytes));
  if (lt_bytes_start_with(bytes, LT_MAGIC_ARCHIVE)) {
    contents->kind = LT_FILE_ARCHIVE;
    return lt_archive_read(reading, bytes, read_member);
  }
  LT_TRY(lt_bytes_start_with(bytes, LT_MAGIC_ELF) ? read_elf(reading, bytes)
                                                  : lt_reading_add_part(reading, bytes));
  if (contents->kind == LT_FILE_IMAGE && contents->count == 1 && contents->images[0].defect)
    return LT_MALFORMED("%s", contents->images[0].defect);
  return NULL;
}

lt_status lt_contents_read(const void *bytes, size_t size, struct lt_contents *out) {
  struct lt_reading reading = {.collector.take = take};
  lt_status error = read_file(&reading, (struct lt_bytes){bytes, size});
  reading.contents.passed_over = reading.collector.passed_over;
  lt_bundle_free(&reading.collector.bundle);
  if (error)
    lt_contents_free(&reading.contents);
  else
    *out = reading.contents;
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
