/* Device images: finds out what some untrusted bytes are, and what they were compiled for.
 *
 * Nothing here reads outside the bytes given or needs them aligned. Nothing keeps state, so any
 * thread may call at any time. Malformed bytes fail with LT_ERR_INVALID_BINARY and the cause. After
 * any failure, outputs are unchanged and there is nothing to free.
 *
 * To add a family or a format, add its enumerator below. In src/image, code that depends on either
 * switches over it without a `default`, so -Wswitch then lists what has to be written. Only the
 * functions that turn bytes or text into an enumerator are not listed:
 *   lt_image_parse (identify.c)         a format, from its first bytes; its reader goes in formats/
 *   lt_elf_family (formats/elf_file.h)  a family whose images are ELF, from the machine number
 *   lt_target_parse (names.c)           a target, from its name
 *   lt_target_from_triple (names.c)     a family, from the triple in bitcode or an
 * offload wrapper */
#pragma once
#include "base/error.h"
#include "base/text.h"

/* The kind of processor that an image is for. Each has one row in core/vendors.c. The values are
 * also bit numbers, in sets of families. */
enum lt_family { LT_FAMILY_UNKNOWN, LT_FAMILY_CPU, LT_FAMILY_NVIDIA, LT_FAMILY_AMD };

enum lt_format { LT_FORMAT_ELF, LT_FORMAT_PTX, LT_FORMAT_BITCODE };
enum lt_compression { LT_COMPRESSION_NONE, LT_COMPRESSION_LZ4, LT_COMPRESSION_ZSTD };

/* The suffix of an NVIDIA target: none, `a` (that GPU alone) or `f` (its family). */
enum lt_sm_variant { LT_SM_PLAIN, LT_SM_SPECIFIC, LT_SM_FAMILY };

/* The state of xnack or sramecc, numbered as in an AMDGPU ELF header. */
enum lt_amd_feature { LT_AMD_UNSUPPORTED, LT_AMD_ANY, LT_AMD_OFF, LT_AMD_ON };

/* What an image was compiled for, or what a device is. */
struct lt_target {
  enum lt_family family;
  /* CPU: the ELF machine (EM_X86_64). NVIDIA: the SM number (90). AMD: the processor's number in an
   * ELF header (0x3f for gfx90a). 0 for bitcode that names none. */
  uint32_t processor;
  enum lt_sm_variant variant;
  enum lt_amd_feature xnack, sramecc;
};

/* One piece of code for one target. */
struct lt_image {
  enum lt_format format;
  struct lt_target target;
  const unsigned char *bytes; /* inside the bytes that were parsed */
  size_t size;
  enum lt_compression compression;
  size_t unpacked_size; /* equal to size if not compressed */
};

/* The images in a file: one for bare code, any number for a fatbin or an offload wrapper. */
struct lt_bundle {
  struct lt_image *images;
  size_t count;
};

/* Identifies the bytes and checks every offset in them that a loader would follow; a compressed
 * member is checked when it is unpacked. On success there is at least one image. Opens no library.
 * The bundle borrows the bytes. */
LT_API lt_status lt_bundle_parse(const void *bytes, size_t size, struct lt_bundle *out);
LT_API void lt_bundle_free(struct lt_bundle *bundle);

/* Returns the set of families that a bundle has code for, as the bits 1 << family. */
LT_API unsigned lt_bundle_families(const struct lt_bundle *bundle);

/* Makes a copy that a driver can be given: decompressed (opening libzstd or liblz4 if need be),
 * checked, aligned as by malloc and followed by a NUL; PTX also loses a byte-order mark. The caller
 * frees out->bytes. */
lt_status lt_image_unpack(const struct lt_image *image, struct lt_image *out);

/* Opens the libraries that unpacking may need, so that any which is refused gets its warning. */
void lt_image_open_decompressors(void);

/* Returns how well an image suits a device. Larger is better, and any value above LT_FIT_NONE runs.
 * Exact machine code beats compatible or generic code, which beats PTX, which beats bitcode; within
 * each, the closer target wins. Reads no image bytes. On LT_FIT_NONE, appends to `why` (which may
 * be null) a clause such as "sm_80 machine code runs only on sm_8x". */
enum { LT_FIT_NONE = 0 };
unsigned lt_image_fit(const struct lt_image *image, const struct lt_target *device,
                      struct lt_text *why);

/* Short names for messages. */
struct lt_name {
  char text[64];
};
/* "x86_64", "sm_90a", "gfx90a:xnack+" */
LT_API struct lt_name lt_target_name(const struct lt_target *target);
/* "x86_64 ELF", "sm_90a cubin", "sm_80 PTX", "gfx90a:xnack+ code object", "sm_90 bitcode" */
LT_API struct lt_name lt_image_name(const struct lt_image *image);

/* Reads a name as lt_target_name writes it, or an HSA ISA name
 * ("amdgcn-amd-amdhsa--gfx90a:xnack-"). A feature that is not named is LT_AMD_UNSUPPORTED. Returns
 * false if the processor is unknown. */
LT_API bool lt_target_parse(const char *name, struct lt_target *out);
