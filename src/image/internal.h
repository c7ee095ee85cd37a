/* What the readers of the single formats share. Private to this folder. */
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

lt_status lt_image_check_size(size_t size);

/* Bare code. */

static inline struct lt_image lt_image_make(enum lt_format format, struct lt_target target,
                                            struct lt_bytes bytes) {
  return (struct lt_image){format, target, bytes.data, bytes.size, LT_COMPRESSION_NONE, bytes.size};
}

lt_status lt_elf_parse(struct lt_bytes bytes, struct lt_image *out);

/* Whether the first thing after any comments is `.version`. */
bool lt_ptx_recognize(struct lt_bytes bytes);
/* The image leaves out a byte-order mark and final NULs. */
lt_status lt_ptx_parse(struct lt_bytes bytes, struct lt_image *out);
/* Calls `visit` with each word, string and mark of PTX that lt_ptx_parse accepted. */
lt_status lt_ptx_scan(struct lt_bytes bytes, lt_status (*visit)(struct lt_bytes token, void *data),
                      void *data);

/* `label` is what a container says the target is, and fills in what the module does not say. */
lt_status lt_bitcode_parse(struct lt_bytes bytes, const struct lt_target *label,
                           struct lt_image *out);

/* Picks the reader by the first bytes. `label` is as for bitcode, and may be null. */
lt_status lt_image_parse(struct lt_bytes bytes, const struct lt_target *label,
                         struct lt_image *out);

/* Checks `bytes`, the plain contents of a fatbin member, and that they are what its header,
 * `member`, announced. */
lt_status lt_fatbin_check_member(const struct lt_image *member, struct lt_bytes bytes,
                                 struct lt_image *out);

/* Containers. */

/* A bundle while it is being gathered. */
struct lt_collector {
  struct lt_bundle bundle;
  size_t unpacked_size;
  unsigned members, depth;
  struct lt_name passed_over; /* the first member that Lighter has no use for */

  /* If set, it gets each piece of bare code, in place of lt_image_parse and lt_collector_add. */
  lt_status (*take)(struct lt_collector *collector, struct lt_bytes bytes,
                    const struct lt_target *label);
};

/* Adds whatever the bytes hold. `label` is as for lt_image_parse. */
lt_status lt_collector_parse(struct lt_collector *collector, struct lt_bytes bytes,
                             const struct lt_target *label);
lt_status lt_collector_add(struct lt_collector *collector, const struct lt_image *image);
/* Containers call this before each member. */
lt_status lt_collector_count(struct lt_collector *collector);
LT_PRINTF(2, 3)
void lt_collector_pass_over(struct lt_collector *collector, const char *format, ...);

lt_status lt_fatbin_parse(struct lt_collector *collector, struct lt_bytes bytes);
lt_status lt_wrapper_parse(struct lt_collector *collector, struct lt_bytes bytes);

/* Targets. */

/* "sm_90a" or "compute_90". */
bool lt_sm_parse(struct lt_bytes name, struct lt_target *out);
/* "gfx90a:xnack+". */
bool lt_amdgpu_parse(struct lt_bytes name, struct lt_target *out);
/* Null if the number is not one that we know. */
const char *lt_amdgpu_name(uint32_t processor);
/* The generic target that covers a processor, or 0. */
uint32_t lt_amdgpu_generic(uint32_t processor);

/* The family is unknown if the triple is. A processor name that is not understood is ignored. */
struct lt_target lt_target_from_triple(struct lt_bytes triple, struct lt_bytes processor);

/* The start of untrusted text, made safe to print. */
struct lt_name lt_name_quote(struct lt_bytes text);
