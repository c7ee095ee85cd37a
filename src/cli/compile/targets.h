/* A set of architectures to build for, of any vendors. */
#pragma once
#include "cli/compile/strings.h"
#include "core/vendors.h"

/* The name by which users ask for code for the host's own processors. */
#define HOST_TARGET_NAME "cpu"

struct target {
  const struct lt_vendor *vendor;
  struct lt_target architecture; /* only its family counts if the vendor is the host */
  const char *name;              /* as --offload-arch takes it */
};

/* Initialise this to {0}. It has no repeats, and is ordered by vendor and then by when a target was
 * added. A change makes a new array, so a copy of the struct is an independent set. */
struct targets {
  struct target *items;
  size_t count;
  const char *origin; /* the option or setting that named the targets; null if nothing did */
};

/* Both ignore an architecture whose family has no vendor. */
void targets_add(struct targets *targets, const struct lt_target *architecture);
void targets_remove(struct targets *targets, const struct lt_target *architecture);

/* Returns false for a null `vendor`. */
bool targets_have_vendor(const struct targets *targets, const struct lt_vendor *vendor);
bool targets_have_gpu(const struct targets *targets);

/* Returns the names of one vendor's targets, or of all if `vendor` is null. */
struct strings targets_names(const struct targets *targets, const struct lt_vendor *vendor);
/* Returns the same names with commas between them, such as "sm_90,cpu". */
const char *targets_join(const struct targets *targets, const struct lt_vendor *vendor);

/* Returns the -fopenmp-targets option that lists the triples of the targets' vendors. */
const char *targets_triples_option(const struct targets *targets);

/* Looks only at the first part of the triple, such as "nvptx64". Returns null if it is unknown. */
const struct lt_vendor *vendor_of_triple(const char *triple);
size_t vendor_count(void);
