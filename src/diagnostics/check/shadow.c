/* Implements shadows, each as one allocation that holds its bitmaps and a full copy of the
 * mapping's bytes. The searches read the host's and the device's memory a chunk at a time. */
#include "diagnostics/check/shadow.h"

#include <stdlib.h>
#include <string.h>

/* A quiet NaN both as a float and as a double, which arithmetic passes on unchanged. */
static const uint32_t poison = 0x7ffbadad;

enum {
  CHUNK = 1 << 20,
  VECTOR_ALIGNMENT = 16,
  MAX_PADDED_STRUCT = 128,
  MAX_PADDED_LONE_STRUCT = 32
};

/* The check's lock protects these. */
static unsigned char on_host[CHUNK], on_device[CHUNK];

/* NOLINTBEGIN(bugprone-macro-parentheses): the macro declares `at` and `size` */
#define EACH_CHUNK(at, size, range)                                                       \
  for (size_t at = (range).begin, size; ((size) = lt_min((range).end - (at), CHUNK)) > 0; \
       (at) += (size))
/* NOLINTEND(bugprone-macro-parentheses) */

static void fill_with_poison(const struct lt_buffer *buffer) {
  uintptr_t begin = buffer->range.begin & ~(uintptr_t)3, end = lt_align_up(buffer->range.end, 4);
  struct lt_queue *queue;
  if (!lt_queue_borrow(buffer->device, &queue))
    lt_queue_finish(queue, lt_queue_fill(queue, (void *)begin, &poison, 4, end - begin));
}

struct lt_shadow *lt_shadow_create(struct lt_mapping *mapping, struct lt_device *device,
                                   size_t guard, struct lt_variable origin) {
  size_t size = mapping->host.end - mapping->host.begin, words = lt_divide_up(size, 64);
  struct lt_shadow *shadow = calloc(1, sizeof *shadow + 2 * words * sizeof(uint64_t) + size);
  if (!shadow)
    return NULL;
  uintptr_t address = (uintptr_t)mapping->device;
  shadow->buffer = (struct lt_buffer){{address, address + size},
                                      device,
                                      guard ? LT_BUFFER_MAPPING : LT_BUFFER_PERMANENT,
                                      guard,
                                      .origin = origin};
  shadow->host = mapping->host.begin;
  shadow->copied = (uint64_t *)(shadow + 1);
  shadow->dirty = shadow->copied + words;
  shadow->last_copy = (unsigned char *)(shadow->dirty + words);
  if (guard)
    fill_with_poison(&shadow->buffer);
  lt_buffer_add(&shadow->buffer);
  return mapping->shadow = shadow;
}

void lt_shadow_destroy(struct lt_shadow *shadow) {
  lt_buffer_remove(&shadow->buffer);
  free(shadow->pointees);
  free(shadow);
}

struct lt_shadow *lt_shadow_at(uintptr_t address) {
  struct lt_buffer *buffer = lt_buffer_at(address);
  return buffer && buffer->kind != LT_BUFFER_ALLOCATION
             ? LT_CONTAINER(buffer, struct lt_shadow, buffer)
             : NULL;
}

struct lt_shadow *lt_shadow_of_item(const struct lt_construct *construct,
                                    const struct lt_map_item *item) {
  struct lt_mapping *mapping = item->role == LT_ROLE_PRIVATE ? item->private_copy : item->mapping;
  if (!mapping || mapping->shadow || !mapping->is_permanent)
    return mapping ? mapping->shadow : NULL;
  return lt_shadow_create(mapping, construct->device->core, 0,
                          lt_variable_of_item(construct, item));
}

struct lt_range lt_shadow_item_range(const struct lt_shadow *shadow,
                                     const struct lt_map_item *item) {
  size_t size = lt_buffer_size(&shadow->buffer);
  uintptr_t begin = (uintptr_t)item->begin;
  if (!item->size)
    return (struct lt_range){0, size};
  return (struct lt_range){lt_max(begin, shadow->host) - shadow->host,
                           lt_min(begin + item->size - shadow->host, size)};
}

void lt_bitmap_set(uint64_t *bits, struct lt_range range, bool value) {
  for (size_t at = range.begin, count; at < range.end; at += count) {
    count = lt_min(range.end - at, 64 - at % 64);
    uint64_t mask = UINT64_MAX >> (64 - count) << at % 64;
    bits[at / 64] = value ? bits[at / 64] | mask : bits[at / 64] & ~mask;
  }
}

static void add_found(struct lt_found_bytes *found, size_t at, size_t count) {
  if (!found->count)
    found->first = at;
  found->count += count;
}

static bool is_poison(const struct lt_shadow *shadow, size_t at, unsigned char byte) {
  return byte == ((const unsigned char *)&poison)[(shadow->buffer.range.begin + at) % 4];
}

static bool is_poisoned_word(const char *address) {
  uint32_t word;
  memcpy(&word, address, sizeof word);
  return word == poison;
}

/* Whether a hole, which is a run of poisoned words in the range, should be reported. Padding is
 * shorter than 8 bytes, and ends at a multiple of 8. In a range above CHUNK, a lone word is also
 * let pass because it may equal the poison by chance. */
static bool is_more_than_padding(const struct lt_shadow *shadow, struct lt_range hole,
                                 struct lt_range range, bool is_only_hole, bool is_array) {
  size_t size = hole.end - hole.begin;
  if (size >= 8 || hole.begin == range.begin)
    return true;
  if (hole.end == range.end && is_only_hole && is_array)
    return true;
  return (shadow->buffer.range.begin + hole.end) % 8 && range.end - range.begin <= CHUNK;
}

/* Whether the holes could be the padding at the ends of small structs: of one struct that a section
 * makes look like an array, or of any number that are aligned for vectors. */
static bool is_tail_padding(struct lt_range range, struct lt_range first,
                            struct lt_found_bytes all) {
  size_t period = first.end - range.begin, size = first.end - first.begin;
  size_t whole = range.end - range.begin;
  if (period > (period == whole ? MAX_PADDED_LONE_STRUCT : MAX_PADDED_STRUCT) || 2 * size >= period)
    return false;
  return whole % period == 0 && all.count == whole / period * size &&
         period % (size < 8 ? 8 : VECTOR_ALIGNMENT) == 0;
}

struct lt_found_bytes lt_shadow_find_unwritten(const struct lt_shadow *shadow,
                                               struct lt_range range, bool is_array,
                                               bool *may_be_padding) {
  const char *host = (const char *)shadow->host;
  struct lt_found_bytes found = {0};
  struct lt_range first = {0};
  size_t holes = 0, at = range.begin + -(shadow->buffer.range.begin + range.begin) % 4;
  for (size_t start = at; start + 4 <= range.end; start = at += 4) {
    while (at + 4 <= range.end && is_poisoned_word(host + at) && !lt_bitmap_get(shadow->copied, at))
      at += 4;
    if (at > start &&
        is_more_than_padding(shadow, (struct lt_range){start, at}, range, !holes++, is_array))
      add_found(&found, start, at - start);
    if (found.count && !first.end)
      first = (struct lt_range){start, at};
  }
  *may_be_padding = found.count && is_tail_padding(range, first, found);
  return found;
}

void lt_shadow_record_copy(struct lt_shadow *shadow, struct lt_range range) {
  memcpy(shadow->last_copy + range.begin, (const char *)shadow->host + range.begin,
         range.end - range.begin);
  lt_bitmap_set(shadow->copied, range, true);
  if (shadow->may_be_dirty)
    lt_bitmap_set(shadow->dirty, range, false);
}

/* It tests whole words, so it may also see bits just outside the range. */
static bool has_any(const uint64_t *bits, size_t at, size_t size) {
  for (size_t word = at / 64; word <= (at + size - 1) / 64; word++)
    if (bits[word])
      return true;
  return false;
}

struct lt_found_bytes lt_shadow_find_stale(const struct lt_shadow *shadow, struct lt_range range) {
  struct lt_found_bytes found = {0};
  EACH_CHUNK (at, size, range) {
    const unsigned char *last_copy = shadow->last_copy + at;
    if (!has_any(shadow->copied, at, size) ||
        !lt_host_try_read(on_host, (const char *)shadow->host + at, size) ||
        !memcmp(on_host, last_copy, size) || !lt_buffer_read(&shadow->buffer, at, on_device, size))
      continue;
    for (size_t i = 0; i < size; i++)
      if (on_host[i] != last_copy[i] && on_host[i] != on_device[i] &&
          lt_bitmap_get(shadow->copied, at + i))
        add_found(&found, at + i, 1);
  }
  return found;
}

struct lt_found_bytes lt_shadow_find_unsent_global(const struct lt_shadow *shadow,
                                                   struct lt_range range) {
  struct lt_found_bytes found = {0};
  EACH_CHUNK (at, size, range) {
    if (!lt_host_try_read(on_host, (const char *)shadow->host + at, size) ||
        !lt_buffer_read(&shadow->buffer, at, on_device, size) || !memcmp(on_host, on_device, size))
      continue;
    for (size_t i = 0; i < size; i++)
      if (on_host[i] && !on_device[i] && !lt_bitmap_get(shadow->copied, at + i))
        add_found(&found, at + i, 1);
  }
  return found;
}

static bool has_all(const uint64_t *bits, size_t at, size_t size) {
  for (size_t end = at + size; at < end;) {
    bool is_whole_word = at % 64 == 0 && end - at >= 64;
    if (is_whole_word ? bits[at / 64] != UINT64_MAX : !lt_bitmap_get(bits, at))
      return false;
    at += is_whole_word ? 64 : 1;
  }
  return true;
}

struct lt_found_bytes lt_shadow_find_unsent(const struct lt_shadow *shadow, struct lt_range range) {
  struct lt_found_bytes found = {0}, none = {0};
  EACH_CHUNK (at, size, range) {
    if (has_all(shadow->copied, at, size))
      continue;
    if (!lt_buffer_read(&shadow->buffer, at, on_device, size))
      return none;
    for (size_t i = 0; i < size; i++) {
      if (lt_bitmap_get(shadow->copied, at + i))
        continue;
      if (!is_poison(shadow, at + i, on_device[i]))
        return none;
      add_found(&found, at + i, 1);
    }
  }
  bool could_be_padding = found.count < 8 && found.count < range.end - range.begin;
  return could_be_padding || found.count < 4 ? none : found;
}

bool lt_shadow_mark_dirty(struct lt_shadow *shadow, struct lt_range range, const void *before) {
  bool any = false;
  EACH_CHUNK (at, size, range) {
    if (!lt_host_try_read(on_host, (const char *)before + (at - range.begin), size) ||
        !lt_buffer_read(&shadow->buffer, at, on_device, size) || !memcmp(on_host, on_device, size))
      continue;
    for (size_t i = 0; i < size; i++) {
      bool is_untouched = lt_bitmap_get(shadow->copied, at + i)
                              ? on_device[i] == shadow->last_copy[at + i]
                              : is_poison(shadow, at + i, on_device[i]);
      bool is_dirty = on_device[i] != on_host[i] && !is_untouched;
      shadow->dirty[(at + i) / 64] |= (uint64_t)is_dirty << (at + i) % 64;
      any |= is_dirty;
    }
  }
  shadow->may_be_dirty |= any;
  return any;
}

struct lt_found_bytes lt_shadow_find_dirty(const struct lt_shadow *shadow) {
  struct lt_found_bytes found = {0};
  size_t words = shadow->may_be_dirty ? lt_divide_up(lt_buffer_size(&shadow->buffer), 64) : 0;
  for (size_t word = 0; word < words; word++)
    if (shadow->dirty[word])
      add_found(&found, 64 * word + (size_t)__builtin_ctzll(shadow->dirty[word]),
                (size_t)__builtin_popcountll(shadow->dirty[word]));
  return found;
}
