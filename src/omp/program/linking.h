/* Links a CPU image with the images of other libraries. Any thread may call, with no lock held.
 *
 * Device code may use a `declare target` variable or function that another shared library defines.
 * The dynamic loader would bind it to the host's, so the kernel would use the host's variables. */
#pragma once
#include "base/list.h"
#include "base/once.h"
#include "omp/program/library.h"

/* A symbol that one image imports and another defines. */
struct omp_link {
  char *name;
  struct omp_linkage *provider;
  uint64_t offset; /* in the provider's image */
};

/* A module's part in linking. The module sets the first group of fields. */
struct omp_linkage {
  const struct omp_library *library;
  const struct lt_device *device;
  const struct lt_image *image;

  /* From lt_omp_linkage_resolve. */
  struct omp_link *links;
  size_t link_count;

  struct lt_list entry;
  struct lt_once sought;
};

/* Offers the image's symbols to other images, until it is removed. Neither reads the image. */
void lt_omp_linkage_add(struct omp_linkage *linkage);
void lt_omp_linkage_remove(struct omp_linkage *linkage);

/* Fills in the links, and loads no image. Fails if a chain of them leads back to this one. */
lt_status lt_omp_linkage_resolve(struct omp_linkage *linkage);
