/* Recognises the format of bare code by its first bytes, and calls that format's reader. A new
 * format is added to lt_image_parse, and to the list of accepted formats in the message
 * above it. */
#include "image/internal.h"

#include <stdio.h>

static lt_status fail_unknown(struct lt_bytes bytes) {
  enum { SHOWN = 8 };
  if (bytes.size == 0)
    return LT_MALFORMED("the image is empty");
  if (lt_bytes_start_with(bytes, LT_MAGIC_FATBIN_HANDLE))
    return LT_MALFORMED("the image is the CUDA runtime's handle (0x466243b1), which only points to "
                        "a fatbin; pass the fatbin itself");
  char start[SHOWN * 3 + 1];
  for (size_t i = 0; i < lt_min(bytes.size, SHOWN); i++)
    snprintf(start + i * 3, sizeof start - i * 3, " %02x", bytes.data[i]);
  return LT_MALFORMED("the image, of size %zu, starts with%s and is in no known format; accepted "
                      "are ELF (x86-64, AArch64, cubin, AMDGPU), fatbin, PTX, LLVM's offload "
                      "wrapper and LLVM bitcode",
                      bytes.size, start);
}

lt_status lt_image_check_size(size_t size) {
  if (size > LT_MAX_IMAGE_SIZE)
    return LT_MALFORMED("the image has %zu bytes, and the limit is %zu", size, LT_MAX_IMAGE_SIZE);
  return NULL;
}

lt_status lt_image_parse(struct lt_bytes bytes, const struct lt_target *label,
                         struct lt_image *out) {
  if (lt_bytes_start_with(bytes, LT_MAGIC_ELF))
    return lt_elf_parse(bytes, out);
  if (lt_bytes_start_with(bytes, LT_MAGIC_BITCODE) ||
      lt_bytes_start_with(bytes, LT_MAGIC_WRAPPED_BITCODE))
    return lt_bitcode_parse(bytes, label, out);
  if (lt_ptx_recognize(bytes))
    return lt_ptx_parse(bytes, out);
  return fail_unknown(bytes);
}
