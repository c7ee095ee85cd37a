/* Reads the fields and blocks of an LLVM bitstream. Private to src/image. */
#pragma once
#include "image/bytes.h"

enum { OUTERMOST_WIDTH = 2 };
enum { BLOCK_MODULE = 8, BLOCK_ATTRIBUTE_GROUPS = 10, BLOCK_STRING_TABLE = 23 };
enum { ITEM_END, ITEM_BLOCK, ITEM_ABBREVIATION, ITEM_PLAIN_RECORD, FIRST_ABBREVIATED_ITEM };

/* A position in a bitstream. Once `failed` is set, every read returns 0. */
struct bits {
  struct lt_bytes bytes;
  size_t at; /* in bits */
  bool failed;
};

struct block {
  uint64_t id, item_width;
  size_t start, size; /* in bytes; not yet checked */
};

static inline uint64_t read_fixed(struct bits *bits, uint64_t width) {
  if (width > 32 || bits->at + width > bits->bytes.size * 8)
    bits->failed = true;
  uint64_t value = 0;
  for (unsigned i = 0; i < width && !bits->failed; i++, bits->at++)
    value |= (uint64_t)(bits->bytes.data[bits->at / 8] >> bits->at % 8 & 1) << i;
  return value;
}

/* The top bit of each piece says whether another follows. */
static inline uint64_t read_variable(struct bits *bits, unsigned width) {
  uint64_t value = 0, more = (uint64_t)1 << (width - 1);
  for (unsigned shift = 0; shift < 64; shift += width - 1) {
    uint64_t piece = read_fixed(bits, width);
    value |= (piece & (more - 1)) << shift;
    if (!(piece & more))
      return value;
  }
  bits->failed = true;
  return 0;
}

/* Reads what follows ITEM_BLOCK, and moves past the block. */
static inline struct block read_block(struct bits *bits) {
  struct block block;
  block.id = read_variable(bits, 8);
  block.item_width = read_variable(bits, 4);
  bits->at = lt_align_up(bits->at, 32);
  block.size = read_fixed(bits, 32) * 4;
  block.start = bits->at / 8;
  bits->at += block.size * 8;
  return block;
}

static inline struct bits enter_block(const struct bits *outer, const struct block *block) {
  if (outer->failed || !lt_bytes_hold(outer->bytes, block->start, block->size))
    return (struct bits){.failed = true};
  return (struct bits){.bytes = lt_bytes_slice(outer->bytes, block->start, block->size)};
}
