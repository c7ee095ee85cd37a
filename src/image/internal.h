/* Declares the readers of the single formats, and what they share. Private to src/image. The rules
 * at the top of image.h hold here too, except that a collector may hold images after a failure. */
#pragma once
#include "image/bytes.h"
#include "image/image.h"
#include "image/limits.h"

#define LT_MAGIC_ELF "\177ELF"
#define LT_MAGIC_FATBIN "\x50\xed\x55\xba"
#define LT_MAGIC_FATBIN_HANDLE "\xb1\x43\x62\x46"
#define LT_MAGIC_WRAPPER "\x10\xff\x10\xad"
#define LT_MAGIC_SPIRV "\x03\x02\x23\x07"
#define LT_MAGIC_BITCODE "BC\xc0\xde"
#define LT_MAGIC_WRAPPED_BITCODE "\xde\xc0\x17\x0b"

/* Fails if `size` exceeds LT_MAX_IMAGE_SIZE. */
lt_status lt_image_check_size(size_t size);

/* Bare code: one image that is in no container. Each reader's image borrows the bytes. */

static inline struct lt_image lt_image_make(enum lt_format format, struct lt_target target,
                                            struct lt_bytes bytes) {
  return (struct lt_image){format, target, bytes.data, bytes.size, LT_COMPRESSION_NONE, bytes.size};
}

lt_status lt_elf_parse(struct lt_bytes bytes, struct lt_image *out);

/* Whether the first thing after any comments is `.version`. */
bool lt_ptx_recognize(struct lt_bytes bytes);
/* The image excludes a byte-order mark and any final NULs. */
lt_status lt_ptx_parse(struct lt_bytes bytes, struct lt_image *out);
/* Calls `visit` with each token of PTX that lt_ptx_parse accepted. */
lt_status lt_ptx_scan(struct lt_bytes bytes, lt_status (*visit)(struct lt_bytes token, void *data),
                      void *data);

/* `label` is the target that a container states for the bytes, or null. It supplies what the module
 * itself does not say. */
lt_status lt_bitcode_parse(struct lt_bytes bytes, const struct lt_target *label,
                           struct lt_image *out);

/* Picks the reader by the first bytes. `label` is as for lt_bitcode_parse. */
lt_status lt_image_parse(struct lt_bytes bytes, const struct lt_target *label,
                         struct lt_image *out);

/* Checks `bytes`, the plain contents of a fatbin member, and that they are what its header,
 * `member`, announced. */
lt_status lt_fatbin_check_member(const struct lt_image *member, struct lt_bytes bytes,
                                 struct lt_image *out);

/* Containers. */

/* A bundle while it is being gathered. It starts as zeros, and its owner frees `bundle`. */
struct lt_collector {
  struct lt_bundle bundle;
  size_t unpacked_size;
  unsigned members, depth;
  struct lt_name first_skipped; /* the first member that Lighter has no use for */

  /* If set, this is called for each piece of bare code, in place of lt_image_parse and
   * lt_collector_add. A fatbin's members are still added directly. */
  lt_status (*visit_code)(struct lt_collector *collector, struct lt_bytes bytes,
                          const struct lt_target *label);
};

/* Adds the images in the bytes, which are bare code or a container. `label` is as for
 * lt_image_parse. */
lt_status lt_collector_parse(struct lt_collector *collector, struct lt_bytes bytes,
                             const struct lt_target *label);
lt_status lt_collector_add(struct lt_collector *collector, const struct lt_image *image);
/* Containers call this before each member. It fails beyond LT_MAX_MEMBERS. */
lt_status lt_collector_count_member(struct lt_collector *collector);
/* Notes a member that Lighter has no use for. Only the first description is kept. */
LT_PRINTF(2, 3)
void lt_collector_skip(struct lt_collector *collector, const char *format, ...);

lt_status lt_fatbin_parse(struct lt_collector *collector, struct lt_bytes bytes);
/* A wrapper's entry may itself be a container, so each is handed to `parse_entry`. */
typedef lt_status lt_entry_parser(struct lt_collector *collector, struct lt_bytes bytes,
                                  const struct lt_target *label);
lt_status lt_wrapper_parse(struct lt_collector *collector, struct lt_bytes bytes,
                           lt_entry_parser *parse_entry);

/* Targets. */

/* Parses "sm_90a" or "compute_90". */
bool lt_sm_parse(struct lt_bytes name, struct lt_target *out);
/* Parses "gfx90a:xnack+". */
bool lt_amdgpu_parse(struct lt_bytes name, struct lt_target *out);
/* Returns null for a processor that Lighter does not know. */
const char *lt_amdgpu_name(uint32_t processor);
/* Returns the generic target that covers a processor, or 0. */
uint32_t lt_amdgpu_generic(uint32_t processor);

/* The family is unknown if the triple is. A processor name that is not understood is ignored. */
struct lt_target lt_target_from_triple(struct lt_bytes triple, struct lt_bytes processor);

/* Returns the start of untrusted text, made safe to print. */
struct lt_name lt_name_quote(struct lt_bytes text);
