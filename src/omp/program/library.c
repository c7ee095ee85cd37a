/* Reads a library's descriptor: its table of kernels and variables, and its images. */
#include "omp/program/library.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "core/device/warmup.h"
#include "core/program/program.h"

/* Whether the table has clang 19's layout. Its length cannot tell. The newer layout starts with
 * zero, but so does clang 19's entry for a `requires` directive. */
static bool has_old_entries(const struct tgt_descriptor *descriptor) {
  const struct tgt_entry_19 *first = (const struct tgt_entry_19 *)descriptor->entries_begin;
  return first->host ||
         (first->size == 0 && first->flags == TGT_ENTRY_REQUIRES && first->data < TGT_REQUIRES_END);
}

static struct tgt_entry_20 entry_at(const char *at, bool is_old) {
  if (!is_old)
    return *(const struct tgt_entry_20 *)at;
  const struct tgt_entry_19 *old = (const struct tgt_entry_19 *)at;
  return (struct tgt_entry_20){.language = TGT_LANGUAGE_OPENMP,
                               .flags = old->flags,
                               .host = old->host,
                               .name = old->name,
                               .size = old->size,
                               .data = old->data};
}

static enum omp_entry_kind kind_of(const struct tgt_entry_20 *entry) {
  if (entry->flags & TGT_ENTRY_VTABLE)
    return OMP_VIRTUAL_TABLE;
  if (entry->flags & TGT_ENTRY_INDIRECT)
    return OMP_INDIRECT_FUNCTION;
  if (entry->flags & LT_ENTRY_HOST_FUNCTION)
    return OMP_HOST_FUNCTION;
  return entry->size ? OMP_VARIABLE : OMP_KERNEL;
}

static lt_status read_entries(struct omp_library *library) {
  const struct tgt_descriptor *descriptor = library->descriptor;
  if (descriptor->entries_end - descriptor->entries_begin < (ptrdiff_t)sizeof(struct tgt_entry_19))
    return NULL;
  bool is_old = has_old_entries(descriptor);
  size_t stride = is_old ? sizeof(struct tgt_entry_19) : sizeof(struct tgt_entry_20);
  size_t count = (size_t)(descriptor->entries_end - descriptor->entries_begin) / stride;
  library->entries = malloc((count + 1) * sizeof *library->entries);
  if (!library->entries)
    return &lt_no_host_memory;

  for (size_t i = 0; i < count; i++) {
    struct tgt_entry_20 entry = entry_at(descriptor->entries_begin + i * stride, is_old);
    if (entry.language != TGT_LANGUAGE_OPENMP)
      continue;
    if (entry.flags & TGT_ENTRY_REQUIRES) {
      library->requirements |= (uint32_t)entry.data;
    } else if (entry.host) {
      library->entries[library->entry_count++] =
          (struct omp_entry){.host = entry.host,
                             .name = entry.name,
                             .size = entry.size,
                             .kind = kind_of(&entry),
                             .is_link = entry.flags & TGT_ENTRY_LINK,
                             .library = library};
      library->has_variables |= kind_of(&entry) == OMP_VARIABLE;
    }
  }
  return NULL;
}

static lt_status add_images(struct lt_bundle *all, const struct lt_bundle *more) {
  struct lt_image *images = realloc(all->images, (all->count + more->count) * sizeof *images);
  if (!images)
    return &lt_no_host_memory;
  memcpy(images + all->count, more->images, more->count * sizeof *images);
  *all = (struct lt_bundle){images, all->count + more->count};
  return NULL;
}

static lt_status read_images(struct omp_library *library) {
  const struct tgt_descriptor *descriptor = library->descriptor;
  for (int32_t i = 0; i < descriptor->image_count; i++) {
    const struct tgt_image *image = &descriptor->images[i];
    struct lt_bundle bundle;
    lt_status error = lt_bundle_parse(image->begin, (size_t)(image->end - image->begin), &bundle);
    if (error) { /* the others may still serve */
      lt_text_add(&library->unreadable, "\n  image %d of %d cannot be used: %s", i + 1,
                  descriptor->image_count, error->text);
      continue;
    }
    error = add_images(&library->bundle, &bundle);
    lt_bundle_free(&bundle);
    LT_TRY(error);
  }
  return NULL;
}

lt_status lt_omp_library_read(struct omp_library *library) {
  LT_TRY(read_images(library));
  return read_entries(library);
}

bool lt_omp_entry_points_to_host(const struct omp_entry *entry) {
  return entry->library->requirements & TGT_REQUIRES_SHARED_MEMORY && entry->kind == OMP_VARIABLE &&
         strstr(entry->name, TGT_LINK_POINTER_SUFFIX);
}

void lt_omp_library_warm_up(const struct tgt_descriptor *descriptor) {
  struct omp_library library = {.descriptor = descriptor};
  uint64_t number = lt_settings_default_device();
  if (number <= UINT32_MAX && !read_images(&library))
    lt_warm_up(&library.bundle, (unsigned)number);
  lt_text_free(&library.unreadable);
  free(library.bundle.images);
}

void lt_omp_library_free(struct omp_library *library) {
  lt_text_free(&library->unreadable);
  free(library->bundle.images);
  free(library->entries);
  free(library);
}

const struct lt_image *lt_omp_library_image(const struct omp_library *library,
                                            const struct lt_device *device, struct lt_text *why) {
  const struct lt_image *image = lt_image_choose(&library->bundle, device, why);
  if (!library->bundle.count)
    lt_text_add(why, "there is no image to run");
  if (image && library->requirements & TGT_REQUIRES_REVERSE_OFFLOAD) {
    lt_text_add(why, "the program requires reverse_offload, which Lighter does not provide");
    return NULL;
  }
  if (image && library->requirements & TGT_REQUIRES_SHARED_MEMORY &&
      !device->info.reaches_host_memory) {
    lt_text_add(why, "the program requires unified_shared_memory, and this device cannot use the "
                     "host's pageable memory");
    if (device->info.target.xnack == LT_AMD_OFF)
      lt_text_add(why, " without HSA_XNACK=1");
    return NULL;
  }
  return image;
}
