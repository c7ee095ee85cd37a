/* Lists an image's symbols with the reader for its format, then sorts them and removes duplicates.
 */
#include "image/contents/internal.h"

static int compare_symbols(const void *left, const void *right) {
  const struct lt_listed_symbol *a = left, *b = right;
  return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

static void sort_and_prune(struct lt_listed_image *image, bool wants_functions) {
  struct lt_listed_symbol *symbols = image->symbols;
  if (!symbols)
    return;
  qsort(symbols, image->symbol_count, sizeof *symbols, compare_symbols);
  wants_functions &=
      image->image.target.family == LT_FAMILY_CPU && symbols[0].kind != LT_LISTED_KERNEL;
  size_t kept = 0;
  for (size_t i = 0; i < image->symbol_count; i++)
    if ((symbols[i].kind == LT_LISTED_FUNCTION && !wants_functions) ||
        (kept > 0 && compare_symbols(&symbols[kept - 1], &symbols[i]) == 0))
      free(symbols[i].name);
    else
      symbols[kept++] = symbols[i];
  image->symbol_count = kept;
}

static lt_status list_symbols(struct lt_listing *listing, const struct lt_image *image) {
  struct lt_bytes bytes = {image->bytes, image->size};
  switch (image->format) {
  case LT_FORMAT_ELF:
    return lt_elf_list(listing, bytes);
  case LT_FORMAT_PTX:
    return lt_ptx_list(listing, bytes);
  case LT_FORMAT_BITCODE:
    return lt_bitcode_list(listing, bytes);
  }
  return NULL;
}

lt_status lt_listing_make(struct lt_listed_image *image, bool wants_functions) {
  struct lt_image plain = image->image;
  bool is_packed = plain.compression != LT_COMPRESSION_NONE;
  if (is_packed)
    LT_TRY(lt_image_unpack(&image->image, &plain));
  struct lt_listing listing = {image, plain.size * LT_MAX_NAME_SHARING};
  lt_status error = list_symbols(&listing, &plain);
  if (is_packed)
    free((void *)plain.bytes);
  sort_and_prune(image, wants_functions);
  return error;
}
