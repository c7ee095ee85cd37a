/* Finds the functions and variables that an ELF image defines. The rules at the top of image.h hold
 * here too. */
#pragma once
#include "image/image.h"

struct lt_image_symbol {
  const char *name; /* inside the image */
  bool is_function;
  uint64_t value; /* in a shared object, the distance from the address it is loaded at */
  uint64_t size;
  const unsigned char *initial; /* its `size` bytes in the image, unaligned, or null */
};

/* Immutable once built. It borrows the image's bytes. */
struct lt_symbols {
  struct lt_image_symbol *all;
  size_t count;
  uint32_t *index; /* private */
  size_t index_size;
};

/* Reads a shared object's dynamic symbols, or all of a cubin's. An image that is not ELF has none.
 * `image` must not be compressed. The caller frees the result with lt_symbols_free. */
lt_status lt_symbols_read(const struct lt_image *image, struct lt_symbols *out);
void lt_symbols_free(struct lt_symbols *symbols);

/* A function that a shared object would otherwise take from the process's libraries. */
struct lt_import {
  const char *name;
  void (*function)(void);
};

/* Calls `visit` with each name that a shared object imports. Returns false, with no call, if the
 * image is compressed or is not valid ELF. */
bool lt_image_visit_imports(const struct lt_image *image,
                            void (*visit)(const char *name, void *data), void *data);

/* Rewrites a copy that lt_image_unpack made, so that the loader binds its uses of the name to the
 * function. Does nothing if the image does not import that name. */
lt_status lt_image_bind_import(const struct lt_image *image, const struct lt_import *import);

/* Finds how far from a shared object's load address it has a function or variable. That may be a
 * hidden one, as clang makes each function of device code. Returns false if there is none. */
bool lt_image_find_definition(const struct lt_image *image, const char *name, uint64_t *offset);

/* Returns null if there is no such symbol. Takes constant time. */
const struct lt_image_symbol *lt_symbols_find(const struct lt_symbols *symbols, const char *name);
