/* Intercepts the registration of the program's images with the linker's --wrap, and reorders or
 * damages them as SUBJECT_IMAGES says. */
#include <elf.h>

#include "omp/common/abi.h"
#include "subject.h"

void __real___tgt_register_lib(const struct tgt_descriptor *descriptor);
void __real___tgt_unregister_lib(const struct tgt_descriptor *descriptor);

enum { MAX_IMAGES = 4 };
static struct tgt_image images[MAX_IMAGES];
static struct tgt_descriptor registered;

/* Returns a cubin's SM version, or 0 for any other image. */
static unsigned sm_of(const struct tgt_image *image) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)image->begin;
  if (header->e_machine != EM_CUDA)
    return 0;
  return header->e_flags >> (header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
}

/* In a program with both CPU and GPU images, only the GPU's image is damaged. */
static void damage(struct tgt_image *image, const char *how) {
  static const char garbage[] = "Four score bytes of prose, which no device is likely to run well.";
  if (registered.image_count > 1 && !sm_of(image))
    return;
  if (is_word(how, "truncated"))
    image->end -= (image->end - image->begin) / 2;
  if (is_word(how, "empty"))
    image->end = image->begin;
  if (is_word(how, "garbage")) {
    image->begin = garbage;
    image->end = garbage + sizeof garbage;
  }
}

/* clang records no entry for this requirement, so the table is copied and one is added. */
static void require_reverse_offload(void) {
#if __clang_major__ >= 20
  struct tgt_entry_20 entry = {.version = 1, .language = TGT_LANGUAGE_OPENMP};
#else
  struct tgt_entry_19 entry = {0};
#endif
  entry.flags = TGT_ENTRY_REQUIRES;
  entry.data = TGT_REQUIRES_REVERSE_OFFLOAD;
  size_t size = (size_t)(registered.entries_end - registered.entries_begin);
  char *entries = malloc(size + sizeof entry);
  CHECK(entries);
  memcpy(mempcpy(entries, registered.entries_begin, size), &entry, sizeof entry);
  registered.entries_begin = entries;
  registered.entries_end = entries + size + sizeof entry;
}

void __wrap___tgt_register_lib(const struct tgt_descriptor *descriptor) {
  const char *how = getenv("SUBJECT_IMAGES");
  int count = descriptor->image_count;
  CHECK(count <= MAX_IMAGES);
  registered = *descriptor;
  registered.images = images;
  for (int i = 0; i < count; i++) {
    images[i] = descriptor->images[is_word(how, "reversed") ? count - 1 - i : i];
    damage(&images[i], how);
  }
  if (is_word(how, "reverse_offload"))
    require_reverse_offload();
  __real___tgt_register_lib(&registered);
}

void __wrap___tgt_unregister_lib(const struct tgt_descriptor *descriptor) {
  (void)descriptor;
  __real___tgt_unregister_lib(&registered);
}

SCENARIO(list_images) {
  for (int i = 0; i < registered.image_count; i++)
    printf("%u\n", sm_of(&images[i]));
}
