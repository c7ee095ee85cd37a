/* Declares what the files of this folder share. After a failure, the reader's contents may hold
 * images, which lt_contents_read frees. */
#pragma once
#include "base/array.h"
#include "image/contents/contents.h"
#include "image/formats/elf_file.h"

#include <stdlib.h>

/* The state of reading one file. The fields from `member` on apply to the images that are added
 * next. */
struct lt_file_reader {
  struct lt_contents contents;
  struct lt_collector collector;
  struct lt_bytes member;
  size_t part;
  bool needs_linking, is_embedded;
};

/* Adds the images of a container or of bare code as one part. Damage becomes an image's defect. */
lt_status lt_file_reader_add_part(struct lt_file_reader *reader, struct lt_bytes bytes);

/* Adds an image that could not be identified, with the reason. */
lt_status lt_file_reader_add_defect(struct lt_file_reader *reader, lt_status defect);

/* Adds the device code that is embedded in an ELF file for the host. */
lt_status lt_host_file_read(struct lt_file_reader *reader, const struct lt_elf *elf);
enum lt_file_kind lt_host_file_kind(const struct lt_elf *elf);

#define LT_MAGIC_ARCHIVE "!<arch>\n"
#define LT_MAGIC_THIN_ARCHIVE "!<thin>\n"
/* Calls `visit` for each member, with reader->member set to its name. A thin archive's members are
 * empty. */
lt_status lt_archive_read(struct lt_file_reader *reader, struct lt_bytes bytes,
                          lt_status (*visit)(struct lt_file_reader *reader,
                                             struct lt_bytes member));

/* An image's symbols while they are being listed. */
struct lt_listing {
  struct lt_listed_image *image;
  size_t name_budget; /* in bytes; names that overlap would multiply the work */
};

/* Fills in image->symbols, which the caller frees even after a failure. */
lt_status lt_listing_make(struct lt_listed_image *image, bool wants_functions);

/* Adds a symbol, unless a compiler or a runtime made it. */
lt_status lt_listing_add(struct lt_listing *listing, struct lt_bytes name, enum lt_listed_kind kind,
                         uint64_t size);

lt_status lt_elf_list(struct lt_listing *listing, struct lt_bytes bytes);
lt_status lt_ptx_list(struct lt_listing *listing, struct lt_bytes bytes);
lt_status lt_bitcode_list(struct lt_listing *listing, struct lt_bytes bytes);
