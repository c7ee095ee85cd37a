/* Private to this folder. */
#pragma once
#include "base/array.h"
#include "image/contents/contents.h"
#include "image/formats/elf_file.h"

#include <stdlib.h>

/* A file while it is being read. The last fields apply to the images that are added next. */
struct lt_reading {
  struct lt_contents contents;
  struct lt_collector collector;
  struct lt_bytes member;
  size_t part;
  bool needs_linking, is_embedded;
};

/* Adds the images of a container or of bare code as one part. Damage becomes an image's defect. */
lt_status lt_reading_add_part(struct lt_reading *reading, struct lt_bytes bytes);

/* Adds what the host's ELF file has embedded. */
lt_status lt_host_read(struct lt_reading *reading, const struct lt_elf *elf);
enum lt_file_kind lt_host_kind(const struct lt_elf *elf);

#define LT_MAGIC_ARCHIVE "!<arch>\n"
#define LT_MAGIC_THIN_ARCHIVE "!<thin>\n"
/* Calls `visit` for each member, with reading->member set to its name. A thin archive's members are
 * empty. */
lt_status lt_archive_read(struct lt_reading *reading, struct lt_bytes bytes,
                          lt_status (*visit)(struct lt_reading *reading, struct lt_bytes member));

/* An image's symbols while they are being listed. */
struct lt_listing {
  struct lt_listed_image *image;
  size_t name_budget; /* names that share bytes would multiply the work */
};

/* Fills in image->symbols. */
lt_status lt_listing_make(struct lt_listed_image *image, bool wants_functions);

/* Passes over a name that is not the programmer's. */
lt_status lt_listing_add(struct lt_listing *listing, struct lt_bytes name, enum lt_listed_kind kind,
                         uint64_t size);

lt_status lt_elf_list(struct lt_listing *listing, struct lt_bytes bytes);
lt_status lt_ptx_list(struct lt_listing *listing, struct lt_bytes bytes);
lt_status lt_bitcode_list(struct lt_listing *listing, struct lt_bytes bytes);
