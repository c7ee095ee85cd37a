/* Lists the device code in any file: a program, a library, an object, an archive or a bare image.
 *
 * As in image.h, the bytes are untrusted and any thread may call. */
#pragma once
#include "image/image.h"

#define LT_SIZE_UNKNOWN UINT64_MAX

/* Functions are listed only for a CPU image that has no kernels, since the Offload API can launch
 * them there. */
enum lt_listed_kind { LT_LISTED_KERNEL, LT_LISTED_FUNCTION, LT_LISTED_GLOBAL };

struct lt_listed_symbol {
  char *name;
  enum lt_listed_kind kind;
  uint64_t size; /* of a global */
};

struct lt_listed_image {
  struct lt_image image; /* zeros if it could not be identified */
  char *defect;          /* why it cannot be used, or null */
  char *member;          /* its name in the archive, or null */
  /* A part is one container or one piece of bare code, and a device needs one image from each. The
   * images of a part are adjacent. */
  size_t part;
  bool needs_linking;

  /* The symbols that the programmer declared, sorted by kind and then by name. Those that compilers
   * and runtimes add are left out. */
  struct lt_listed_symbol *symbols;
  size_t symbol_count;
};

/* How a program or library is linked to an offload runtime. */
struct lt_linkage {
  struct lt_name runtime; /* "libomptarget.so.22.1", or empty */
  bool has_rpath;         /* DT_RPATH, which is searched before LD_LIBRARY_PATH */
};

enum lt_file_kind {
  LT_FILE_IMAGE,
  LT_FILE_EXECUTABLE,
  LT_FILE_LIBRARY,
  LT_FILE_OBJECT,
  LT_FILE_ARCHIVE
};

struct lt_contents {
  enum lt_file_kind kind;
  struct lt_linkage linkage;
  bool is_plain_library; /* it has no kernels, and is listed as its own CPU image */
  bool requires_shared_memory, requires_reverse_offload; /* OpenMP's `requires` directive */
  struct lt_name passed_over; /* the first code that Lighter has no use for, or empty */
  struct lt_listed_image *images;
  size_t count;
};

/* Fails, leaving nothing to free, if the file as a whole is damaged or of another kind. A damaged
 * image inside it is listed with its defect. There may be no images. The result borrows the bytes,
 * and the caller frees it with lt_contents_free. */
lt_status lt_contents_read(const void *bytes, size_t size, struct lt_contents *out);
void lt_contents_free(struct lt_contents *contents);

/* Returns zeros for anything but an ELF file with a section table. */
struct lt_linkage lt_linkage_read(const void *bytes, size_t size);
