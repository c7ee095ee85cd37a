/* Adds the images of one part of a file to its contents, each with its symbols or its defect. */
#include "image/contents/internal.h"

static char *copy_text(struct lt_bytes text) { return strndup((const char *)text.data, text.size); }

static lt_status add_image(struct lt_file_reader *reader, const struct lt_image *image,
                           lt_status defect) {
  struct lt_contents *contents = &reader->contents;
  struct lt_listed_image *images = lt_array_grow(contents->images, contents->count, sizeof *images);
  if (!images)
    return &lt_no_host_memory;
  contents->images = images;
  /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it is full only at a power of two */
  struct lt_listed_image *listed = &images[contents->count++];
  *listed = (struct lt_listed_image){
      .image = *image, .part = reader->part, .needs_linking = reader->needs_linking};
  if (!defect)
    defect = lt_listing_make(listed, !reader->is_embedded);
  listed->defect = defect ? strdup(defect->text) : NULL;
  listed->member = reader->member.size ? copy_text(reader->member) : NULL;
  bool is_whole = (listed->defect || !defect) && (listed->member || !reader->member.size);
  return is_whole ? NULL : &lt_no_host_memory;
}

lt_status lt_file_reader_add_defect(struct lt_file_reader *reader, lt_status defect) {
  return add_image(reader, &(struct lt_image){0}, defect);
}

/* The device code in an object file is itself not yet linked, so the loader's checks are
 * left out. */
static lt_status identify(const struct lt_file_reader *reader, struct lt_bytes bytes,
                          const struct lt_target *label, struct lt_image *out) {
  if (!reader->needs_linking || !lt_bytes_start_with(bytes, LT_MAGIC_ELF))
    return lt_image_parse(bytes, label, out);
  struct lt_elf elf;
  LT_TRY(lt_elf_open_any(bytes, &elf));
  return lt_elf_identify(&elf, out);
}

/* Moves the images that a fatbin has added straight to the collector. */
static lt_status add_collected(struct lt_file_reader *reader) {
  struct lt_bundle *bundle = &reader->collector.bundle;
  size_t count = bundle->count;
  bundle->count = 0;
  for (size_t i = 0; i < count; i++)
    LT_TRY(add_image(reader, &bundle->images[i], NULL));
  return NULL;
}

static lt_status add_code(struct lt_collector *collector, struct lt_bytes bytes,
                          const struct lt_target *label) {
  struct lt_file_reader *reader = LT_CONTAINER(collector, struct lt_file_reader, collector);
  LT_TRY(add_collected(reader));
  struct lt_image image = {0};
  lt_status defect = identify(reader, bytes, label, &image);
  return add_image(reader, &image, defect);
}

lt_status lt_file_reader_add_part(struct lt_file_reader *reader, struct lt_bytes bytes) {
  reader->collector.visit_code = add_code;
  reader->collector.members = 0;
  reader->collector.unpacked_size = 0;
  lt_status defect = lt_collector_parse(&reader->collector, bytes, NULL);
  LT_TRY(add_collected(reader));
  if (defect)
    LT_TRY(lt_file_reader_add_defect(reader, defect));
  reader->part++;
  return NULL;
}
