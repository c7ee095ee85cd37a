/* Decides which of an image's symbols the programmer declared, whatever the image's format, and
 * adds those to its listing. */
#include "image/contents/internal.h"

#include "kernel/cpu_abi.h"

#define REGION_PREFIX "__omp_offloading_"

/* Compilers and device runtimes use only names that C reserves or cannot spell. */
static bool is_user_symbol(struct lt_bytes name) {
  static const char *const prefixes[] = {
      "__",   ".",    "$",   "llvm.", "_$_",         "anon_$_",       "_ZN4ompx",    "_ZTV",
      "_ZTI", "_ZTS", "lk_", "_QQ",   "_ZN7Fortran", "_ZZNK7Fortran", "_ZZN7Fortran"};
  for (size_t i = 0; i < LT_COUNT(prefixes); i++)
    if (lt_bytes_start_with(name, prefixes[i]))
      return false;
  /* flang's tables for derived types have an X in them, and a Fortran name has no capitals. */
  return name.size > 0 && !(lt_bytes_start_with(name, "_Q") && memchr(name.data, 'X', name.size));
}

static bool is_runtime_kernel(struct lt_bytes name) {
  return lt_bytes_start_with(name, "nvptx$device$") || lt_bytes_start_with(name, "amdgcn.device.");
}

lt_status lt_listing_add(struct lt_listing *listing, struct lt_bytes name, enum lt_listed_kind kind,
                         uint64_t size) {
  if (name.size > listing->name_budget)
    return LT_MALFORMED("the image's symbol names add up to more than %d times its size",
                        LT_MAX_NAME_SHARING);
  listing->name_budget -= name.size;
  /* Only in CPU code and bitcode is a kernel known by its name. A GPU's machine code and PTX mark
   * their kernels, and there a helper function may have a target region's prefix too. */
  struct lt_listed_image *image = listing->image;
  bool is_known_by_name =
      image->image.target.family == LT_FAMILY_CPU || image->image.format == LT_FORMAT_BITCODE;
  if (is_known_by_name && (kind == LT_LISTED_GLOBAL ? lt_bytes_skip(&name, LK_CPU_DESCRIPTOR_PREFIX)
                                                    : lt_bytes_start_with(name, REGION_PREFIX)))
    kind = LT_LISTED_KERNEL;
  if (kind == LT_LISTED_KERNEL ? is_runtime_kernel(name) : !is_user_symbol(name))
    return NULL;

  struct lt_listed_symbol *symbols =
      lt_array_grow(image->symbols, image->symbol_count, sizeof *symbols);
  if (!symbols)
    return &lt_no_host_memory;
  image->symbols = symbols;
  char *copy = strndup((const char *)name.data, name.size);
  if (!copy)
    return &lt_no_host_memory;
  symbols[image->symbol_count++] = (struct lt_listed_symbol){copy, kind, size};
  return NULL;
}
