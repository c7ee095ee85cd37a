/* How clang and flang describe a construct's map clauses. No other folder uses these bits: items.c
 * translates them for the mapping engine, and Lighter's compiler passes call the functions below.
 */
#pragma once
#include "omp/common/abi.h"

enum {
  TGT_MAP_TO = 0x1,
  TGT_MAP_FROM = 0x2,
  TGT_MAP_ALWAYS = 0x4,
  TGT_MAP_DELETE = 0x8,
  TGT_MAP_POINTEE = 0x10, /* PTR_AND_OBJ: the base is the address of a pointer to the item */
  TGT_MAP_PARAMETER = 0x20,
  TGT_MAP_RETURN = 0x40,
  TGT_MAP_PRIVATE = 0x80,
  TGT_MAP_LITERAL = 0x100,
  TGT_MAP_IMPLICIT = 0x200,
  TGT_MAP_CLOSE = 0x400,
  TGT_MAP_PRESENT = 0x1000,
  TGT_MAP_HOLD = 0x2000,
  TGT_MAP_ATTACH = 0x4000,
  TGT_MAP_NULL_IF_ABSENT = 0x8000,
};
#define TGT_MAP_STRIDED ((uint64_t)1 << 44)
#define TGT_MAP_PARENT(type) ((int32_t)((type) >> 48) - 1) /* an argument's index, or -1 */

/* A strided item's `begin` points to `size` of these, outermost first and the element last. */
struct tgt_dimension {
  uint64_t offset, count, stride;
};

/* Lighter's passes make a strided item's base its first element. The first record's offset is then
 * this plus the number of dimensions, and the other offsets mean nothing. */
#define TGT_STARTS_AT_BASE ((uint64_t)0x4c74 << 48)

/* A construct's map clauses, as parallel arrays. A name is ";expression;file;line;column;;". The
 * last two arrays, and any of their elements, may be null. */
struct tgt_maps {
  int32_t count;
  void **bases, **begins;
  int64_t *sizes, *types;
  const char **names;
  tgt_mapper *mappers;
};

static inline bool tgt_map_copies(uint64_t type) { return type & (TGT_MAP_TO | TGT_MAP_FROM); }
static inline bool tgt_map_attaches(uint64_t type) { return type & TGT_MAP_ATTACH; }
static inline bool tgt_map_is_strided(uint64_t type) { return type & TGT_MAP_STRIDED; }

/* Whether the item is data that a member of a struct points or refers to. */
static inline bool tgt_map_is_members_pointee(uint64_t type) {
  return (type & (TGT_MAP_POINTEE | TGT_MAP_LITERAL)) == TGT_MAP_POINTEE &&
         TGT_MAP_PARENT(type) >= 0;
}

static inline uint64_t tgt_map_close_bit(uint64_t type) { return type & TGT_MAP_CLOSE; }
