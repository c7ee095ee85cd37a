/* Describes a file, its images and its symbols in the terms that both output formats use. */
#include "cli/inspect/describe.h"

#include "cli/common/util.h"

struct lt_demangled inspect_readable(const char *symbol) {
  struct lt_demangled readable = lt_demangle(symbol);
  readable.name = cli_check_alloc(readable.name);
  return readable;
}

const char *inspect_file_kind(const struct lt_contents *contents) {
  static const char *const kinds[] = {[LT_FILE_IMAGE] = "image",
                                      [LT_FILE_EXECUTABLE] = "executable",
                                      [LT_FILE_LIBRARY] = "library",
                                      [LT_FILE_OBJECT] = "object",
                                      [LT_FILE_ARCHIVE] = "archive"};
  return kinds[contents->kind];
}

const char *inspect_compression(const struct lt_image *image) {
  static const char *const names[] = {
      [LT_COMPRESSION_NONE] = NULL, [LT_COMPRESSION_LZ4] = "lz4", [LT_COMPRESSION_ZSTD] = "zstd"};
  return names[image->compression];
}

const char *inspect_format(const struct lt_image *image) {
  switch (image->format) {
  case LT_FORMAT_PTX:
    return "ptx";
  case LT_FORMAT_BITCODE:
    return "bitcode";
  case LT_FORMAT_ELF:
    break;
  }
  const struct lt_vendor *vendor = lt_vendor_of(image->target.family);
  return vendor ? vendor->image_suffix : "elf";
}

struct cli_problem inspect_problem(const struct lt_contents *contents,
                                   struct lt_platform *platform) {
  for (size_t i = 0; i < contents->count; i++)
    if (contents->images[i].image.target.family == platform->vendor->family)
      return cli_platform_problem(platform);
  return (struct cli_problem){0};
}
